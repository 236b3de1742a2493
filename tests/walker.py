"""Using the window at random."""

import os
import random
import signal

import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
)

from real_models import SMOL, T5
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.theme import TEXT_SIZES

SCALE = int(os.environ.get("WORDLATHE_STRESS", "1"))
TEXTS = [
    "Hello there.",
    "translate English to German: Good day.",
    "猫 🦊 مرحبا",
    "<b>x</b> <|im_end|>",
    "a\nb",
    " ",
]
SCHEMA = '{"type": "object", "properties": {"ok": {"type": "boolean"}}}'
# These reach beyond the test: to other computers, to an account, or to models that other tests share.
FORBIDDEN = ("Allow", "Sign", "Change", "Use the default", "Get", "Download")
ON_A_PAGE = {"click": 30, "menu": 5, "type": 10, "key": 8, "fill_in": 4, "choose": 6, "select": 6}
ANYWHERE = ON_A_PAGE | {
    "send": 16,
    "search": 2,
    "switch_page": 10,
    "drag": 8,
    "option": 4,
    "history": 6,
    "settings": 1,
    "switch_model": 1,
    "kill_runner": 1,
}


class Walker:
    def __init__(self, app, seed, folder=None, left_alone=("models",)):
        """File dialogs open what is in `folder`, and save there. A page `left_alone` is only visited."""
        self.app, self.window, self.draw = app, app.window, random.Random(seed)
        self.folder, self.left_alone, self.forbidden = folder, left_alone, FORBIDDEN
        self.typed = [*TEXTS, "1, 2", "{prompt}", "3"]

    def visible(self, kind, within):
        return [each for each in within.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def on_page(self, kind):
        if dialog := QApplication.activeModalWidget():
            return self.visible(kind, dialog)
        return [] if self.window.stack.key in self.left_alone else self.visible(kind, self.window.stack.page)

    def click(self):
        buttons = [
            button
            for button in self.on_page(QAbstractButton)
            if not (menu_of(button) or button.accessibleName().startswith(self.forbidden))
        ]
        if buttons:
            self.draw.choice(buttons).click()

    def menu(self):
        if menus := [*filter(None, map(menu_of, self.on_page(QAbstractButton)))]:
            (menu := self.draw.choice(menus)).aboutToShow.emit()
            if actions := [each for each in menu.actions() if each.isEnabled() and each.text()]:
                self.draw.choice(actions).trigger()

    def type(self):
        fields = [each for each in self.on_page(QPlainTextEdit) if not each.isReadOnly()]
        if fields:
            (field := self.draw.choice(fields)).setFocus()
            field.insertPlainText(self.draw.choice(TEXTS))

    def send(self):
        self.type()
        if isinstance(QApplication.focusWidget(), QPlainTextEdit):
            self.app.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)

    def fill_in(self):
        fields = [each for each in self.on_page(QLineEdit) if not each.isReadOnly()]
        if fields := [each for each in fields if each.parent().accessibleName() != "Port"]:
            self.draw.choice(fields).setText(self.draw.choice(self.typed))

    def choose(self):
        if choosers := [each for each in self.on_page(QComboBox) + self.on_page(QTabBar) if each.count()]:
            chooser = self.draw.choice(choosers)
            at = self.draw.randrange(chooser.count())
            if isinstance(chooser, QTabBar):
                chooser.setCurrentIndex(at)
            elif "/" not in chooser.itemText(at):  # Not a model, which could be a large one.
                chooser.setCurrentIndex(at)
                chooser.activated.emit(at)

    def select(self):
        if views := [each for each in self.on_page(QAbstractItemView) if not isinstance(each, QHeaderView)]:
            view = self.draw.choice(views)
            point = QPoint(self.draw.randrange(300), self.draw.randrange(80))
            self.app.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)

    def search(self):
        self.window.sidebar.history.search.setText(self.draw.choice(["", "", "e", "hello", "猫"]))

    def key(self):
        self.app.press(self.draw.choice([Qt.Key.Key_Escape, Qt.Key.Key_Left, Qt.Key.Key_Backspace]))

    def switch_page(self):
        self.window.stack.go(self.draw.choice([*(entry.key for entry in PAGES), "chat", "write"]))

    def drag(self):
        for slider in self.visible(QSlider, self.window.panel)[: 1 + self.draw.randrange(3)]:
            slider.setValue(self.draw.randint(slider.minimum(), slider.maximum()))

    def option(self):
        name, values = self.draw.choice(
            [
                ("beam_size", [1, 1, 2]),
                ("num_hypotheses", [1, 1, 2]),
                ("stop", [[], ["e"]]),
                ("json_schema", ["", "", SCHEMA]),
                ("choices", [[], [], ["yes", "no"]]),
            ]
        )
        self.app.set(**{name: self.draw.choice(values)})

    def history(self):
        sidebar, listings = self.window.sidebar.history, self.window.sidebar.history.listings
        if listings and self.draw.random() < 0.7:
            sidebar.list.setCurrentRow(self.draw.randrange(len(listings)))
            pin, *_, delete = sidebar.list.actions()
            if action := self.draw.choice([pin, delete, delete, None, None, None, None]):
                action.trigger()
            else:
                sidebar.list.itemClicked.emit(sidebar.list.currentItem())
        else:
            self.window.stack.new_document()

    def switch_model(self):
        self.app.workbench.models.load(self.draw.choice([SMOL, SMOL, T5]))

    def kill_runner(self):
        if (
            (pool := self.app.workbench.models.engine.pool)
            and (pid := pool.main.pid)
            and psutil.pid_exists(pid)
        ):
            os.kill(pid, signal.SIGKILL)

    def settings(self):
        self.window.text_size.choose(self.draw.choice([100, 100, *TEXT_SIZES]))
        self.window.show_settings()

    def pick_a_file(self, chooser):
        if self.folder and chooser.fileMode() != QFileDialog.FileMode.Directory:
            if chooser.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                path = str(self.folder / f"saved.{chooser.defaultSuffix()}")
            else:
                path = str(self.draw.choice(sorted(self.folder.iterdir())))
            chooser.fileSelected.emit(path)
            chooser.filesSelected.emit([path])

    def act(self, weights):
        getattr(self, self.draw.choices(list(weights), weights.values())[0])()
        self.app.qtbot.wait(self.draw.choice([0, 5, 20, 100]))

    def step(self, weights=ANYWHERE):
        self.act(weights)
        while covering := QApplication.activeModalWidget() or QApplication.activePopupWidget():
            if isinstance(covering, QFileDialog):
                self.pick_a_file(covering)
            elif covering.isModal() and self.draw.random() < 0.75:
                self.act(ON_A_PAGE)
                continue
            covering.close()
            self.window.activateWindow()


def menu_of(button):
    return getattr(button, "menu", lambda: None)()

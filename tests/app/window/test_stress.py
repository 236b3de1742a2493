"""Rough use. WORDLATHE_STRESS=20 multiplies every length by 20."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
)

from real_models import FLOAT32, GREEDY, INT8, SMOL, T5
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_engine import finish
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Presets

SCALE = int(os.environ.get("WORDLATHE_STRESS", "1"))
TEXTS = [
    "Hello there.",
    "translate English to German: Good day.",
    "猫 🦊 مرحبا",
    "<b>x</b> <|im_end|>",
    "a\nb",
    " ",
]
# Only visited: their buttons download, delete and open a port.
LEFT_ALONE = ("models", "server")
BUSY_PAGES = [entry.key for entry in PAGES if entry.key not in LEFT_ALONE]


class Walker:
    def __init__(self, app, seed):
        self.app, self.window, self.draw = app, app.window, random.Random(seed)

    def visible(self, kind, within):
        return [each for each in within.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def on_page(self, kind):
        return [] if self.window.stack.key in LEFT_ALONE else self.visible(kind, self.window.stack.page)

    def click(self):
        buttons = [
            button
            for button in self.on_page(QAbstractButton)
            if not (
                getattr(button, "menu", lambda: None)()
                or button.accessibleName().startswith(("Get", "Download"))
            )
        ]
        if buttons:
            self.draw.choice(buttons).click()

    def type(self):
        fields = [each for each in self.on_page(QPlainTextEdit) if not each.isReadOnly()]
        if fields:
            (field := self.draw.choice(fields)).setFocus()
            field.insertPlainText(self.draw.choice(TEXTS))

    def send(self):
        self.type()
        if self.window.stack.key not in LEFT_ALONE:
            self.app.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)

    def fill_in(self):
        if fields := [each for each in self.on_page(QLineEdit) if not each.isReadOnly()]:
            self.draw.choice(fields).setText(self.draw.choice([*TEXTS, "1, 2", "{prompt}", "3"]))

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
        self.window.stack.go(self.draw.choice([*BUSY_PAGES, "chat", "write", *LEFT_ALONE]))

    def drag(self):
        for slider in self.visible(QSlider, self.window.panel)[: 1 + self.draw.randrange(3)]:
            slider.setValue(self.draw.randint(slider.minimum(), slider.maximum()))

    def option(self):
        name, values = self.draw.choice(
            [("beam_size", [1, 1, 2]), ("num_hypotheses", [1, 1, 2]), ("stop", [[], ["e"]])]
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

    def step(self):
        weights = {
            "click": 30,
            "type": 10,
            "send": 16,
            "key": 10,
            "fill_in": 4,
            "choose": 6,
            "select": 6,
            "search": 2,
            "switch_page": 10,
            "drag": 8,
            "option": 4,
            "history": 6,
            "switch_model": 1,
            "kill_runner": 1,
        }
        getattr(self, self.draw.choices(list(weights), weights.values())[0])()
        self.app.qtbot.wait(self.draw.choice([0, 5, 30, 150]))
        while covering := QApplication.activeModalWidget() or QApplication.activePopupWidget():
            covering.close()
            self.window.activateWindow()


@pytest.mark.timeout(600 * SCALE)
def test_a_random_walk_breaks_nothing(stocked_home, library, open_window, capfd, monkeypatch):
    for model in (SMOL, T5):
        finish(library.prepare(model))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    kept = set(library.folder.iterdir())
    for seed in range(SCALE):
        app = open_window()
        app.load(SMOL, INT8)
        app.workbench.options.adopt({"max_length": 6})
        walker = Walker(app, seed)
        for _ in range(250):
            walker.step()
        app.window.close()
    assert "Traceback" not in capfd.readouterr().err
    assert set(library.folder.iterdir()) == kept

    app = open_window()
    page = app.go("write")
    app.load(SMOL, FLOAT32)
    app.workbench.options.adopt(GREEDY | {"max_length": 1})
    page.take_text("The capital of France is")
    page.go()
    app.settle()
    assert page.editor.text().endswith(" Paris")


@pytest.mark.timeout(600 * SCALE)
def test_two_windows_lose_no_setting_and_revive_no_entry(stocked_home, open_window, capfd):
    draw, deleted, glossaries = random.Random(2), set(), {}
    walkers = [Walker(open_window(), seed) for seed in (1, 2)]
    for walker in walkers:
        walker.app.workbench.history.deleting.connect(deleted.add)
    for step in range(120 * SCALE):
        walker = draw.choice(walkers)
        preferences = walker.app.workbench.preferences
        walker.window.activateWindow()
        QApplication.processEvents()
        draw.choice(
            [walker.type, walker.type, walker.history, walker.history, walker.switch_page, walker.drag]
        )()
        if draw.random() < 0.2:
            glossaries |= (new := {f"en x{step}": "a = b"})
            preferences.set("glossaries", preferences.get("glossaries", {}) | new)
        if isinstance(page := walker.window.stack.page, DocumentPage):
            page.leave()
        walker.app.qtbot.wait(draw.choice([0, 20]))
    for walker in walkers:
        walker.window.close()
    with History() as history:
        kept = {history.read(entry.id).document.id for entry in history.find("", -1)}
    assert deleted and kept and not kept & deleted
    assert open_window().workbench.preferences.get("glossaries", {}) == glossaries
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.timeout(600 * SCALE)
def test_memory_stays_level_over_many_generations_and_model_switches(app):
    page, me, sizes = app.go("write"), psutil.Process(), []
    others = set(me.children()) - {psutil.Process(app.workbench.models.engine.pool.main.pid)}
    app.set(max_length=2)
    for switch in range(1 + 3 * SCALE):
        app.load(T5 if switch % 2 else SMOL, INT8)
        for _ in range(9):
            page.take_text("translate English to German: Good day.")
            page.go()
            app.settle()
        sizes.append(me.memory_info().rss / 1e6)
        assert len(set(me.children()) - others) == 1
    assert max(sizes[len(sizes) // 2 :]) < max(sizes[: len(sizes) // 2]) + 60


WRITER = """
import itertools, json
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Preset, Presets

history, parts = History(), [Part("user", "whole " * 500), Part("user", "end")]
for n in itertools.count():
    history.save(kept := Contents(Document("chat", "kept"), parts))
    print(kept.document.id, flush=True)
    history.save(doomed := Contents(Document("chat", "doomed"), kept.parts))
    history.rename(doomed.document.id, "renamed")
    history.delete(doomed.document.id)
    Presets().save(Preset("Mine", {"stop": ["x" * 5000], "seed": n}))
    Presets().set_default("some/model", "Mine")
"""


def test_a_kill_during_any_write_leaves_whole_files():
    draw = random.Random(1)
    for _ in range(4 * SCALE):
        with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True) as writer:
            saved = [writer.stdout.readline().strip() for _ in range(2)]
            time.sleep(draw.uniform(0, 0.05))
            writer.kill()
            saved += writer.stdout.read().split()
        with History() as history:
            assert all(len(history.read(id).parts) == 2 for id in saved)
            assert len(history.find("whole end", -1)) == len(history.find("", -1))
        assert Presets().all()[1] == [] and Presets().default_for("some/model").options["stop"] == [
            "x" * 5000
        ]


def test_a_full_disk_is_reported_and_what_was_unsaved_is_saved_later(app):
    page = app.go("write")
    limits, previous = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))  # No file may grow.
    try:
        page.take_text("Written while the disk was full.")
        page.save()
        app.settle()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, previous)
    assert "has room" in app.window.notices.general.message.text()
    with History() as history:
        app.until(lambda: history.find("disk was full"))


def test_a_data_folder_that_cannot_be_written_still_lets_a_model_run(
    library, open_window, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()  # Unlike a read-only folder, this stops root too.
    monkeypatch.setenv("WORDLATHE_HOME", str(tmp_path / "file" / "home"))
    app = open_window()
    app.workbench.models.engine.library = library
    app.load(SMOL, FLOAT32)
    app.set(max_length=1, **GREEDY)
    page = app.go("write")
    page.take_text("The capital of France is")
    page.go()
    app.settle()
    assert page.editor.text().endswith(" Paris") and "writable" in app.window.notices.general.message.text()

"""The main window. It only places the parts and passes messages between them."""

from dataclasses import replace

from PySide6.QtCore import QByteArray, QEvent, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QPalette, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QMainWindow, QSplitter

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.menus import build_menus
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.pages.stack import PageStack
from wordlathe_app.desktop.setups import Setups
from wordlathe_app.desktop.tab_order import move_focus
from wordlathe_app.desktop.text_size import TextSize
from wordlathe_app.desktop.theme import theme
from wordlathe_app.desktop.warm_up import warm_up
from wordlathe_app.desktop.widgets.basics import ElidedLabel, M, column, frame, shortcut
from wordlathe_app.desktop.widgets.header import Header
from wordlathe_app.desktop.widgets.notices import Notices
from wordlathe_app.desktop.widgets.options_panel import OptionsPanel
from wordlathe_app.desktop.widgets.sidebar import Sidebar
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.options import Situation

_FIRST_SIZE = QSize(1280, 800)
_WARM_UP_AFTER_MS = 400


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        theme()  # First, since a window hands down the font that it was made with.
        super().__init__()
        self.setWindowTitle("Wordlathe")
        self.workbench = workbench = Workbench(self)
        theme().choose(workbench.preferences.get("theme", "system"))
        self.text_size = TextSize(workbench)
        self._situation: Situation | None = None
        self.stack = PageStack(workbench)
        self._setups = Setups(workbench, self.stack)
        self.sidebar = Sidebar(workbench, self.stack.new_document)
        self.header = Header(workbench)
        self.notices = Notices(workbench)
        self.panel = OptionsPanel(workbench)
        self.status = ElidedLabel(role="small")
        self.status.setContentsMargins(M, 0, M, 0)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().setSizeGripEnabled(False)

        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        middle = frame(column(self.header, self.notices, self.stack, spacing=0, grow=self.stack))
        for part in (self.sidebar, middle, self.panel):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self.setCentralWidget(self._splitter)
        for at in (1, 2):
            self._splitter.handle(at).setAutoFillBackground(True)
            self._splitter.handle(at).setBackgroundRole(QPalette.ColorRole.Mid)
        build_menus(self, parts=self)
        theme().style(self.menuBar(), self.sidebar, self.header, self.notices, self.panel, self.statusBar())
        shortcut("Esc", self, lambda: self.stack.page.stop())

        workbench.status.connect(self.status.setText)
        workbench.page_wanted.connect(self.stack.go)
        workbench.lens_wanted.connect(lambda *shown: self.stack.go("write", resume=False).take_run(*shown))
        workbench.prompt_sent.connect(
            lambda prompt: self.stack.go("compare", resume=False).take_prompt(prompt)
        )
        workbench.option_wanted.connect(self._reveal_option)
        workbench.settings_wanted.connect(self.show_settings)
        self._setups.missing.connect(self.notices.offer_model)
        self.stack.changed.connect(self._follow_page)
        self.sidebar.history.chosen.connect(self.stack.open_document)
        self.sidebar.history.deleted.connect(self.notices.offer_undo)
        self._restore_layout()
        self.header.options_toggle.toggled.connect(self._show_options)
        QTimer.singleShot(0, self, self._resume)
        QTimer.singleShot(_WARM_UP_AFTER_MS, self, lambda: workbench.bridge.start(Job("light", warm_up)))

    def search_options(self) -> None:
        self.header.options_toggle.setChecked(True)
        self.panel.search.setFocus()

    def show_settings(self) -> None:
        from wordlathe_app.desktop.settings_dialog import show_settings

        show_settings(self, self.workbench, self.text_size)

    def showEvent(self, event: QShowEvent) -> None:
        # The native window sees input before any widget does, and no other events, so the filter is cheap.
        self.windowHandle().installEventFilter(self.text_size)
        super().showEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward) or super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt leaves Enter to a dialog's buttons, and people expect it to work on any."""
        focused = self.focusWidget()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(focused, QAbstractButton):
            focused.animateClick()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._catch_up()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        for page in self.stack.pages.values():
            page.leave()
        layout = self.workbench.layout
        layout.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        layout.set("columns", bytes(self._splitter.saveState().toHex().data()).decode())
        self.hide()
        self.workbench.close()
        event.accept()

    def _restore_layout(self) -> None:
        layout = self.workbench.layout
        if not self.restoreGeometry(QByteArray.fromHex(layout.get("geometry", "").encode("ascii", "ignore"))):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize()))
            if self.size() != _FIRST_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        if not self._splitter.restoreState(
            QByteArray.fromHex(layout.get("columns", "").encode("ascii", "ignore"))
        ):
            self._splitter.setSizes([210, 770, 300])
        self.stack.go(layout.get("page", ""))

    def _resume(self) -> None:
        """What can wait until the window is on screen. None of it uses the network."""
        self.sidebar.history.refresh()
        self.workbench.models.refresh()
        self._setups.start()

    def _catch_up(self) -> None:
        """With what commands and other windows have done."""
        self.sidebar.history.refresh()
        self.workbench.history.look_for_deletions(self.stack.documents)
        self.workbench.preferences.sync()

    def _follow_page(self) -> None:
        page, loaded = self.stack.page, self.workbench.models.loaded
        has_options = page.uses_options and not self.stack.is_welcoming
        self.sidebar.buttons[self.stack.key].setChecked(True)
        self.sidebar.history.mark_open(page.document.id if isinstance(page, DocumentPage) else "")
        self.header.show_context(page.context_used)
        self.header.options_toggle.setVisible(has_options)
        is_open = self.workbench.layout.get(self._options_setting(), page.shows_options)
        with QSignalBlocker(self.header.options_toggle):
            self.header.options_toggle.setChecked(is_open)
        self.panel.setVisible(has_options and is_open)
        situation = (
            loaded.situation(page.runs_batches) if loaded else Situation(several_prompts=page.runs_batches)
        )
        situation = replace(situation, open_ended=page.is_open_ended)
        if situation != self._situation:
            self._situation = situation
            self.workbench.options.set_situation(situation)

    def _options_setting(self) -> str:
        return "options_shown" if self.stack.page.shows_options else f"{self.stack.key}_options_shown"

    def _show_options(self, is_open: bool) -> None:
        self.workbench.layout.set(self._options_setting(), is_open)
        self._follow_page()

    def _reveal_option(self, name: str) -> None:
        self.header.options_toggle.setChecked(True)
        self.panel.reveal(name)

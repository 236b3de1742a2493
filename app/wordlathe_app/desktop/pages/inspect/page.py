"""The Inspect page: the text, and the view that is looking at it."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabBar

from wordlathe_app.desktop.pages.inspect.marked_edit import MarkedEdit
from wordlathe_app.desktop.pages.inspect.phrases_view import PhrasesView
from wordlathe_app.desktop.pages.inspect.score_view import ScoreView
from wordlathe_app.desktop.pages.inspect.tokenizer_pane import TokenizerPane
from wordlathe_app.desktop.pages.inspect.tokens_view import TokensView
from wordlathe_app.desktop.pages.inspect.view import InspectView
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, L, M, button, column, named, row, shortcut
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.files import read_text
from wordlathe_engine.history import Contents, Part, title_from
from wordlathe_engine.records import convert
from wordlathe_engine.text import MAX_CHARACTERS

EXAMPLE = (
    "The ferry left the harbour at dawn, and by noon the island was a grey line behind us. "
    "My grandmother poured the tea, buttered a slice of saxophone "
    "and told us about her first winter in New York City."
)
_INVITATION = "Type or paste a text, open a file, or send one here from another page."
_SIDE_WIDTH = 450
_TYPING_MS = 120


class InspectPage(DocumentPage):
    kind = "inspect"
    needs_model = False
    uses_options = False

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.editor = editor = MarkedEdit("Text to inspect", _INVITATION)
        self._pane = pane = TokenizerPane(self, editor)
        self.score = ScoreView(self, editor)
        self.tokens = TokensView(self, editor, pane)
        self.phrases = PhrasesView(self, editor, pane)
        self._views: dict[str, InspectView] = {
            "Score": self.score,
            "Tokens": self.tokens,
            "Phrases": self.phrases,
        }
        self.opener = FileOpener(workbench.bridge)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self.switch = named(QTabBar(), "View")
        for title, view in self._views.items():
            self.switch.addTab(title)
            view.side.setFixedWidth(_SIDE_WIDTH)
        self.example = button("Try an example", lambda: self._bring(EXAMPLE), "flat", "play")
        open_file = button(
            "Open a file…", lambda: ask_file(self, "Open a text", "", self.open_file), "flat", "file"
        )

        views, text = self._views.values(), column(pane.header, editor, grow=editor)
        middle = row(text, self.tokens.twin, *(view.side for view in views), spacing=L, grow=text)
        middle.setStretchFactor(self.tokens.twin, 1)
        top = row(self.switch, STRETCH, self.example, self.tokens.compare, open_file)
        below = (view.below for view in views)
        self.setLayout(
            column(
                top,
                self.opener,
                self.phrases.lists.opener,
                self.banner,
                middle,
                *below,
                spacing=M,
                margins=(L, XS, L, M),
                grow=middle,
            )
        )
        self.setFocusProxy(editor)

        shortcut("Ctrl+Return", self, lambda: self.view.go())
        editor.refused.connect(self.show_error)
        editor.textChanged.connect(self._follow_typing)
        self._typing.timeout.connect(lambda: self.view.refresh())
        self.switch.setCurrentIndex(workbench.layout.get("inspect_view", 0))
        self.switch.currentChanged.connect(self._show_view)
        workbench.models.changed.connect(self._follow_model)
        self._show_view()

    @property
    def view(self) -> InspectView:
        return self._views[self.switch.tabText(self.switch.currentIndex())]

    def take_text(self, text: str) -> None:
        self.open()
        self._bring(text)

    def open_file(self, path: Path) -> None:
        def show(text: str) -> None:
            self.open()
            self.editor.setPlainText(text)

        self.opener.open(
            lambda decoding: read_text(path, MAX_CHARACTERS, decoding), show, self.editor.setPlainText
        )

    def stop(self) -> None:
        for view in self._views.values():
            view.stop()

    def leave(self) -> None:
        super().leave()
        self.phrases.lists.flush()

    def is_blank(self) -> bool:
        return self.editor.document().isEmpty() and self.score.candidates.document().isEmpty()

    def describe(self) -> tuple[str, dict[str, Any]]:
        texts = {name: field.text() for name, field in self._fields().items()}
        self.touch(*(Part("text", text, id=name) for name, text in texts.items()))
        text, trial = texts["text"] or texts["candidates"], [part.id for part in self.tokens.trial.parts]
        is_settled = len(text) > 40 or "\n" in text.strip() or self.score.score or trial
        return title_from(text) if is_settled else "", {
            "trial": trial,
            "shown": [name for name in texts if texts[name]] + trial,
        }

    def show_contents(self, contents: Contents) -> None:
        trial = convert(contents.document.state.get("trial", []), list[str], "This saved inspection")
        self.opener.forget()
        parts = {part.id: part for part in contents.parts}
        for name, field in self._fields().items():
            field.setPlainText(parts[name].text if name in parts else "")
        self.tokens.trial.show_parts([parts[id] for id in trial if id in parts])

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_model()

    def _follow_model(self) -> None:
        if self.isVisible() and not self.workbench.models.wanted:
            for view in self._views.values():
                view.follow_model()

    def _fields(self) -> dict[str, TextEdit]:
        return {"context": self.score.context, "text": self.editor, "candidates": self.score.candidates}

    def _bring(self, text: str) -> None:
        """Scores it at once, where the model needs nothing more than the text."""
        self.editor.setPlainText(text)
        if self.view is self.score and (loaded := self.workbench.models.loaded) and loaded.is_decoder:
            self.score.run()

    def _follow_typing(self) -> None:
        for view in self._views.values():
            view.forget()
        self.example.setVisible(self.editor.document().isEmpty())
        self._typing.start()
        self.touch()

    def _show_view(self) -> None:
        self.workbench.layout.set("inspect_view", self.switch.currentIndex())
        for view in self._views.values():
            view.set_shown(view is self.view)
        self._pane.header.setVisible(self.view is not self.score)
        self.editor.show_marks(None)
        self.view.refresh()

"""One tokenizer's reading of the text: which tokenizer it is, its counts, and its colours in an editor."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QTextCharFormat
from PySide6.QtWidgets import QMenu

from wordlathe_app.desktop.pages.inspect.marked_edit import MarkedEdit, Marks, tinted
from wordlathe_app.desktop.pages.inspect.task import Task
from wordlathe_app.desktop.pages.inspect.view import is_same_model
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, button, column, frame, label, literal, row
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_text
from wordlathe_engine.inspection import Lexicon, Tokens, model_lexicon, open_lexicon
from wordlathe_engine.models import short_name
from wordlathe_engine.tasks import LoadedModel

_HUES = ("#5b7cfa", "#f2b01e", "#2bb673", "#c667e0", "#29b6d6")
_FILES = "Tokenizers (*.json *.model *.spm);;All files (*)"
_LONGEST_NAME = 26


class TokenizerPane(QObject):
    opened = Signal()
    """`lexicon` is new."""
    tokenized = Signal()
    """`tokens` is new."""

    def __init__(self, page: DocumentPage, editor: MarkedEdit, is_second: bool = False) -> None:
        super().__init__(page)
        self._page, self._models, self.editor = page, page.workbench.models, editor
        self.lexicon: Lexicon | None = None
        self.tokens: Tokens | None = None
        self.marks: Marks | None = None
        self.follows_model = not is_second
        self._followed: LoadedModel | None = None
        self._opening, self._tokenizing = Task(page, "library"), Task(page, "light")
        self.chooser = button("Second tokenizer" if is_second else "Tokenizer", role="menu")
        self.chooser.setMenu(menu := QMenu(self.chooser))
        menu.aboutToShow.connect(self._fill_menu)
        self.counts = label(role="small", wrap=True)
        top = row(label("Tokenizer", "muted"), self.chooser, STRETCH)
        self.header = frame(column(top, self.counts, spacing=XS))
        self._show_lexicon(None)

    def choose(self, reference: str) -> None:
        def show(lexicon: Lexicon) -> None:
            self.follows_model = False
            self._show_lexicon(lexicon)

        library = self._models.engine.library
        self._opening.start(lambda cancel: open_lexicon(reference, library, cancel), show)

    def follow_model(self) -> None:
        """Open the loaded model's tokenizer, if that is the one wanted and it is not open yet."""
        loaded, before = self._models.loaded, self._followed
        if self.follows_model and loaded and not (before and is_same_model(loaded, before)):
            self._followed = loaded
            self._opening.start(lambda _: model_lexicon(loaded.model, loaded.text), self._show_lexicon)

    def tokenize(self, text: str, strength: float | None = None) -> None:
        if lexicon := self.lexicon:

            def work(_: object) -> tuple[Tokens, str]:
                tokens = lexicon.tokenize(text, strength)
                return tokens, lexicon.describe_counts(tokens)

            self._tokenizing.start(work, lambda result: self._show_tokens(lexicon, *result))

    def forget(self) -> None:
        self._tokenizing.drop()
        self.tokens = self.marks = None

    def stop(self) -> None:
        if self._opening.is_running:
            self._opening.stop()
            self._followed = None

    def close(self) -> None:
        self._opening.drop()
        self._show_lexicon(None)

    def _use_loaded(self) -> None:
        self.follows_model, self._followed = True, None
        self.follow_model()

    def _fill_menu(self) -> None:
        menu, page = self.chooser.menu(), self._page
        menu.clear()
        menu.addAction("The loaded model", self._use_loaded).setEnabled(self._models.loaded is not None)
        for model in self._models.installed:
            menu.addAction(literal(short_name(model.name)), partial(self.choose, model.name))
        menu.addSeparator()
        explanation = "A Hugging Face id, such as openai-community/gpt2. Only its tokenizer is fetched."
        menu.addAction(
            "From Hugging Face…", lambda: ask_text(page, "Open a tokenizer", explanation, "Open", self.choose)
        )
        menu.addAction(
            "From a file…",
            lambda: ask_file(page, "Open a tokenizer", _FILES, lambda path: self.choose(str(path))),
        )

    def _show_lexicon(self, lexicon: Lexicon | None) -> None:
        self.lexicon = lexicon
        self.forget()
        name = "Choose a tokenizer"
        if lexicon:
            is_file = Path(lexicon.name).suffix in (".json", ".model", ".spm")
            name = "/".join(Path(lexicon.name).parts[-2:]) if is_file else short_name(lexicon.name)
        self.chooser.setText(literal(name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"))
        self.counts.setText(
            "" if lexicon else "Load a model, or open a tokenizer alone: it needs no weights."
        )
        self.opened.emit()

    def _show_tokens(self, lexicon: Lexicon, tokens: Tokens, counts: str) -> None:
        bounds = tokens.clusters()

        def style(at: int) -> QTextCharFormat:
            kinds = {lexicon.kinds[token] for token in tokens.ids[bounds[at] : bounds[at + 1]]}
            if "unknown" in kinds:
                return tinted(colour("danger"), 0.45, underline=True)
            return tinted(QColor(_HUES[at % len(_HUES)]), 0.3, underline="byte" in kinds)

        self.tokens = tokens
        self.marks = Marks(tokens.text, tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1], style)
        self.counts.setText(counts)
        self.tokenized.emit()

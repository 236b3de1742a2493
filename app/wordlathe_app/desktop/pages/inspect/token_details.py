"""Beside the text: one tokenizer's pieces, vocabulary, facts and merges."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QSlider, QWidget

from wordlathe_app.desktop.pages.inspect.table import LazyTable
from wordlathe_app.desktop.pages.inspect.task import Task
from wordlathe_app.desktop.pages.inspect.tokenizer_pane import TokenizerPane
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.theme import code_font, colour, theme
from wordlathe_app.desktop.widgets.basics import (
    XS,
    ElidedLabel,
    S,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
    scrolling,
    search_field,
    tabs,
)
from wordlathe_engine.inspection import LONGEST_WORD, PIECE_COLUMNS, Lexicon, MergeStep
from wordlathe_engine.models import short_name

_COLUMNS = dict(zip(map(str.capitalize, PIECE_COLUMNS), (62, 0, 0, 70, 78), strict=True))
_NORMALIZED_CHARACTERS = 300
_BELOW_TABS = (0, S, 0, 0)


class TokenDetails(QWidget):
    def __init__(self, page: DocumentPage, pane: TokenizerPane) -> None:
        super().__init__()
        self.pane = pane
        self._lexicon: Lexicon | None = None
        self._searching = Task(page, "light")
        self.subject = ElidedLabel(role="small")
        self.pieces = LazyTable("Pieces", _COLUMNS)
        self.query = named(
            search_field("A piece, an id or a kind"),
            "Search the vocabulary",
        )
        self.found = label(role="small")
        self.vocabulary = LazyTable("Vocabulary", _COLUMNS)
        self.facts = LazyTable("Facts", {"Fact": 190, "Value": 0})
        self.facts.horizontalHeader().hide()
        self.before, self.after = (label(wrap=True) for _ in range(2))
        self._normalization = label(role="small")
        self.merges = Merges()
        finder = column(row(self.query, self.found), self.vocabulary, margins=_BELOW_TABS)
        normalized = frame(
            column(
                self._normalization,
                self.before,
                label("After normalization", "small"),
                self.after,
                None,
                spacing=XS,
            )
        )
        for text in (self.before, self.after):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        pages: dict[str, QWidget] = {
            "Pieces": self.pieces,
            "Vocabulary": frame(finder),
            "Facts": self.facts,
            "Normalized": frame(column(scrolling(normalized), margins=_BELOW_TABS)),
            "Merges": self.merges,
        }
        self.tabs = tabs("Token details", pages)
        self.tabs.setStyleSheet("QTabBar::tab { padding: 8px; }")
        self.setLayout(column(self.subject, self.tabs, spacing=0, grow=self.tabs))
        self.query.textChanged.connect(self._search)
        self.pieces.chosen.connect(lambda at: self.choose(at, reveal=True))

    def show_pane(self, pane: TokenizerPane) -> None:
        self.pane, lexicon, tokens = pane, pane.lexicon, pane.tokens
        if lexicon is not self._lexicon:
            self._lexicon = lexicon
            self.subject.setText(short_name(lexicon.name) if lexicon else "")
            self.facts.show_list(lexicon.facts.rows() if lexicon else [])
            self.merges.use(lexicon)
            self._search()
        self._list(self.pieces, tokens.ids if tokens else [])
        text = tokens.text if tokens else ""
        part = (
            f", the first {_NORMALIZED_CHARACTERS} characters" if len(text) > _NORMALIZED_CHARACTERS else ""
        )
        self._normalization.setText(f"Before normalization{part}")
        text = text[:_NORMALIZED_CHARACTERS]
        self.before.setText(_visible(text))
        self.after.setText(_visible(lexicon.normalize(text)) if lexicon else "")

    def choose(self, at: int, reveal: bool = False) -> None:
        if tokens := self.pane.tokens:
            start, end = int(tokens.starts[at]), int(tokens.ends[at])
            self.pane.editor.highlight(start, end, reveal)
            self.pieces.follow(at)
            self.merges.word.setText(_word_around(tokens.text, start, end))

    def _search(self) -> None:
        def show(ids: list[int]) -> None:
            self._list(self.vocabulary, ids)
            self.found.setText(f"{len(ids):,} found")

        lexicon, query = self._lexicon, self.query.text()
        self._searching.start(lambda _: lexicon.search(query) if lexicon else [], show)

    def _list(self, table: LazyTable, ids: list[int]) -> None:
        lexicon = self._lexicon
        table.show_rows(len(ids), lambda at: lexicon.describe_piece(ids[at]) if lexicon else ())


class Merges(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._lexicon: Lexicon | None = None
        self.steps: list[MergeStep] = []
        self.word = named(
            QLineEdit(placeholderText="Type a word, or click one in the text", maxLength=LONGEST_WORD),
            "Word to merge",
        )
        self.step = named(QSlider(Qt.Orientation.Horizontal), "Merge step")
        self.step.setPageStep(1)
        self.position = label(role="small")
        self._symbols = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._symbols.setFont(code_font())
        self.explanation = label(role="muted", wrap=True)
        back = icon_button("left", "Previous merge", lambda: self.step.setValue(self.step.value() - 1))
        forward = icon_button("right", "Next merge", lambda: self.step.setValue(self.step.value() + 1))
        self._controls = frame(row(back, self.step, forward, self.position, grow=self.step))
        shown = scrolling(frame(column(self._symbols, self.explanation, None)))
        self.setLayout(column(self.word, self._controls, shown, margins=_BELOW_TABS, grow=shown))
        self.word.textChanged.connect(self._trace)
        self.step.valueChanged.connect(self._show_step)
        theme().changed.connect(self._show_step)

    def use(self, lexicon: Lexicon | None) -> None:
        self._lexicon = lexicon
        self._trace()

    def _trace(self) -> None:
        lexicon, word = self._lexicon, self.word.text()
        self.steps = lexicon.trace(word) if lexicon and lexicon.can_merge and word else []
        self.word.setEnabled(bool(lexicon and lexicon.can_merge))
        self._controls.setVisible(bool(self.steps))
        self.step.setRange(0, max(0, len(self.steps) - 1))
        self.step.setValue(0)
        self._show_step()

    def _show_step(self) -> None:
        if not self.steps:
            lexicon = self._lexicon
            self._symbols.clear()
            self.explanation.setText(
                f"This {lexicon.algorithm} tokenizer has no merges to show."
                if lexicon and not lexicon.can_merge
                else "BPE starts from single characters, and joins the best-scoring pair until none is left."
            )
            return
        step = self.steps[self.step.value()]
        plain = f"background: {colour('raised').name()}"
        new = f"background: {colour('accent').name()}; color: {colour('on_accent').name()}; font-weight: 600"
        chips = (
            f'<span style="{new if at in step.changed else plain}">&nbsp;{html.escape(symbol)}&nbsp;</span>'
            for at, symbol in enumerate(step.symbols)
        )
        self._symbols.setText(f'<p style="line-height: 140%">{" ".join(chips)}</p>')
        self.explanation.setText(step.explanation)
        self.position.setText(f"{self.step.value()} / {len(self.steps) - 1}")


def _visible(text: str) -> str:
    """With a place to wrap after each space."""
    return text.translate({0x20: "·\u200b", 0x2581: "▁\u200b", 0x0A: "↵\n", 0x09: "⇥"})


def _word_around(text: str, start: int, end: int) -> str:
    """With the space before it, which is part of its first token."""
    reach = LONGEST_WORD // 8
    first, last = start, end
    while (
        first > max(0, start - reach)
        and text[first : first + 1].isalpha()
        and (text[first - 1].isalpha() or text[first - 1] == " ")
    ):
        first -= 1
    while last < min(len(text), end + reach) and text[last].isalpha():
        last += 1
    return text[first:last].replace("\n", "")

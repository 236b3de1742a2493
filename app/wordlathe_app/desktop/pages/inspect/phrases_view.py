"""Phrases: where the user's listed phrases occur, banning them, and the phrase tree."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np
from PySide6.QtGui import QTextCharFormat

from wordlathe_app.desktop.pages.inspect.marked_edit import MarkedEdit, Marks, tinted
from wordlathe_app.desktop.pages.inspect.phrase_lists import PhraseLists
from wordlathe_app.desktop.pages.inspect.table import LazyTable
from wordlathe_app.desktop.pages.inspect.task import Task
from wordlathe_app.desktop.pages.inspect.tokenizer_pane import TokenizerPane
from wordlathe_app.desktop.pages.inspect.tree_panel import TreePanel
from wordlathe_app.desktop.pages.inspect.view import InspectView
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import S, button, column, frame, label, row, tabs
from wordlathe_app.desktop.widgets.text_edit import before_position, qt_length
from wordlathe_engine.errors import UsageError
from wordlathe_engine.inspection import PhraseTree, Span, align, group_words, sentences
from wordlathe_engine.options import MAX_LIST_ENTRIES
from wordlathe_engine.progress import Cancel, Work
from wordlathe_engine.text import Match, PhraseMatcher, Tokenizer, check_size, check_words, parse_phrases

_PATTERNS_BUILT_AT_ONCE = 20_000
_BANS = "suppress_sequences"


class PhrasesView(InspectView):
    def __init__(self, page: DocumentPage, editor: MarkedEdit, pane: TokenizerPane) -> None:
        super().__init__(page, editor)
        self._pane = pane
        self._marks: Marks | None = None
        self._sentence = 0
        self._matcher = lru_cache(maxsize=1)(_build_matcher)
        self._matching, self._grouping = Task(page, "light"), Task(page, "model")
        self.lists = PhraseLists(page)
        self.matches = LazyTable("Matches", {"Phrase": 0, "At token": 80, "Tokens": 65, "Entry": 70})
        self.summary = label(role="small", wrap=True)
        self.ban = button(
            "Ban this list", self._ban, tip="Keep the model from writing these phrases, on every page"
        )
        self.tabs = tabs(
            "Phrase details",
            {"List": frame(column(self.lists, margins=(0, S, 0, 0))), "Matches": self.matches},
        )
        self.side = frame(column(self.tabs, row(self.summary, self.ban, grow=self.summary), grow=self.tabs))
        self.below = self.tree = TreePanel(page)

        self.lists.changed.connect(self._rematch)
        self.matches.chosen.connect(self._reveal)
        self.tree.draw.clicked.connect(self.go)
        self.tree.stop.clicked.connect(self.stop)
        self.tree.stepped.connect(lambda step: self._draw(self._sentence + step))
        self._grouping.changed.connect(self._show_state)
        pane.opened.connect(self._rematch)
        self._show_state()

    def refresh(self) -> None:
        self._pane.follow_model()
        if self._marks:
            self.editor.show_marks(self._marks)
        elif lexicon := self._pane.lexicon:
            text, listed = self.editor.text(), self.lists.text
            self._matching.start(
                lambda _: self._match(lexicon.tokenizer, text, listed),
                lambda found: self._show_matches(*found),
            )
        else:
            self.summary.setText(
                "Phrases are matched by their tokens, so load a model or choose a tokenizer."
            )

    def forget(self) -> None:
        self._matching.drop()
        self._grouping.drop()
        self._marks = None
        self.tree.show_tree(None)
        self._show_state()

    def go(self) -> None:
        self._draw(None)

    def stop(self) -> None:
        self._grouping.stop()
        self._pane.stop()

    def follow_model(self) -> None:
        if self.is_shown:
            self._pane.follow_model()

    def _rematch(self) -> None:
        self._marks = None
        self._matching.drop()
        if self.is_shown:
            self.refresh()
        self._show_state()

    def _match(
        self, tokenizer: Tokenizer, text: str, listed: str
    ) -> tuple[PhraseMatcher, list[Match], Marks]:
        check_size(text)
        matcher, tokens = self._matcher(tokenizer, listed), align(tokenizer, text)
        found = matcher.find(tokens.ids)
        first, length, _ = np.array(found, np.int64).reshape(-1, 3).T
        starts, ends = tokens.starts[first], tokens.ends[first + length - 1]
        # A word's token begins with the space before it.
        starts += np.array([text[start : start + 1] == " " for start in starts.tolist()], np.int64)
        return matcher, found, Marks(text, starts, ends, _match_style)

    def _show_matches(self, matcher: PhraseMatcher, found: list[Match], marks: Marks) -> None:
        def cells(at: int) -> tuple[str, ...]:
            position, length, entry = found[at]
            return matcher.phrases[entry], f"{position:,}", str(length), f"{entry + 1:,}"

        self._marks = marks
        self.matches.show_rows(len(found), cells)
        counts = f"Phrases: {len(matcher.phrases):,} · matches: {len(found):,}\n" if matcher.phrases else ""
        self.summary.setText((counts + matcher.describe_unspellable()).strip())
        if self.is_shown:
            self.editor.show_marks(marks)

    def _reveal(self, at: int) -> None:
        if marks := self._marks:
            self.editor.highlight(int(marks.starts[at]), int(marks.ends[at]), reveal=True)

    def _ban(self) -> None:
        options, loaded = self.workbench.options, self.workbench.models.loaded
        before, phrases = list(options.generation.get(_BANS, [])), parse_phrases(self.lists.text)
        banned = list(dict.fromkeys(before + phrases))
        if len(banned) > MAX_LIST_ENTRIES:
            cause = f"That would ban {len(banned):,} phrases; the limit is {MAX_LIST_ENTRIES:,}."
            self.page.show_error(UsageError(cause, "Ban a shorter list."))
            return
        # The model cannot write these anyway, and a ban on one would stop every run.
        hopeless = (
            {phrases[entry] for entry in PhraseMatcher(loaded.text.target, phrases).unspellable}
            if loaded
            else set()
        )
        options.set({_BANS: [phrase for phrase in banned if phrase not in hopeless]})
        left_out = f" {len(hopeless):,} that this model cannot spell were left out." if hopeless else ""
        self.page.banner.show_notice(
            f"The list is now under Banned words in the options, for every page.{left_out}",
            "Undo",
            lambda: options.set({_BANS: before}),
        )

    def _draw(self, wanted: int | None) -> None:
        """With no number, the sentence at the cursor."""
        engine, text, listed = self.workbench.models.engine, self.editor.text(), self.lists.text
        position = self.editor.textCursor().position()

        def work(cancel: Cancel) -> Work[tuple[PhraseTree, int, list[Span]]]:
            check_words(text)
            loaded, pool = engine.ready()
            spans, number = sentences(text), wanted
            if number is None:
                cursor = len(before_position(text, position))
                number = max(0, bisect_right(spans, cursor, key=lambda span: span.start) - 1)
            sentence = " ".join(text[slice(*spans[number])].split())
            matcher = PhraseMatcher(
                loaded.text.source, [each for each in parse_phrases(listed) if each in sentence]
            )
            (tree,) = yield from group_words(loaded, pool, [sentence], matcher, cancel=cancel)
            return tree, number, spans

        def show(result: tuple[PhraseTree, int, list[Span]]) -> None:
            tree, self._sentence, spans = result
            self.tree.show_tree(tree, self._sentence, len(spans))
            if wanted is not None:
                cursor = self.editor.textCursor()
                cursor.setPosition(qt_length(text[: spans[wanted].start]))
                self.editor.setTextCursor(cursor)

        self.page.banner.hide()
        self._grouping.start(work, show)

    def _show_state(self) -> None:
        self.tree.stop.setVisible(self._grouping.is_running)
        self.tree.draw.setVisible(not self._grouping.is_running)
        self.tree.draw.setEnabled(not self.editor.document().isEmpty())
        self.ban.setEnabled(not self.lists.editor.document().isEmpty())


def _build_matcher(tokenizer: Tokenizer, listed: str) -> PhraseMatcher:
    return PhraseMatcher(tokenizer, parse_phrases(listed), _PATTERNS_BUILT_AT_ONCE)


def _match_style(_: int) -> QTextCharFormat:
    """Translucent, so that nested matches show darker."""
    return tinted(colour("accent"), 0.22, underline=True)

"""Score: a heat map of surprise, the most surprising words, and a ranking of wordings."""

import math

import numpy as np
from PySide6.QtGui import QTextCharFormat

from wordlathe_app.desktop.pages.inspect.marked_edit import MarkedEdit, Marks, tinted
from wordlathe_app.desktop.pages.inspect.table import LazyTable
from wordlathe_app.desktop.pages.inspect.task import Task
from wordlathe_app.desktop.pages.inspect.view import InspectView, is_same_model
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    S,
    button,
    column,
    frame,
    label,
    row,
    tabs,
)
from wordlathe_app.desktop.widgets.lens.bars import percent, token_name
from wordlathe_app.desktop.widgets.lens.overlay import surprise_tint
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_engine.inspection import Score, Scoring, Word, rank, score_text, shares
from wordlathe_engine.progress import Cancel, Work
from wordlathe_engine.text import readable

_BEFORE = "See how likely the model finds each word of your text."
_LEGEND = "A stronger tint is more surprising; listed words are underlined. Click a word for its chance."


class ScoreView(InspectView):
    def __init__(self, page: DocumentPage, editor: MarkedEdit) -> None:
        super().__init__(page, editor)
        self.score: Score | None = None
        self._words: list[Word] = []
        self._marks: Marks | None = None
        self._scoring, self._ranking = Task(page, "model"), Task(page, "model")

        self._context_title = label(role="small")
        self.context = TextEdit("Context or source")
        self.context.setFixedHeight(3 * self.context.fontMetrics().height())
        self.surprises = LazyTable(
            "Most surprising words", {"Word": 115, "Bits": 50, "The model expected": 0}
        )
        self.candidates = TextEdit("Wordings to rank", "One wording or translation on each line")
        self.candidates.setMaximumHeight(6 * self.candidates.fontMetrics().height())
        self.ranking = LazyTable("Ranking", {"Wording": 0, "Share": 65, "Perplexity": 85})
        self.rank_button = button("Rank", self.rank)
        explanation = label(
            "Share is of the whole line's probability, which favours short lines.", "small", wrap=True
        )
        actions = row(explanation, self.rank_button, grow=explanation)
        ranker = column(self.candidates, actions, self.ranking, margins=(0, S, 0, 0), grow=self.ranking)
        self.tabs = tabs("Score details", {"Most surprising": self.surprises, "Rank wordings": frame(ranker)})
        self.side = frame(column(self._context_title, self.context, self.tabs, spacing=XS, grow=self.tabs))

        self.figures = ElidedLabel(role="heading")
        self.detail = ElidedLabel(_BEFORE, "muted")
        self.score_button = button("Score", self.run, "primary", "play", "Ctrl+Enter")
        self.stop_button = button("Stop", self.stop, icon="stop", tip="Escape")
        texts = column(STRETCH, self.figures, self.detail, STRETCH, spacing=XS)
        self.below = frame(row(texts, self.stop_button, self.score_button, grow=texts))

        self.surprises.chosen.connect(self._choose_word)
        editor.pointed.connect(self._point)
        self.context.textChanged.connect(self._forget_all)
        self.candidates.textChanged.connect(self._forget_ranking)
        for field in (self.context, self.candidates):
            field.textChanged.connect(lambda: page.touch())
            field.refused.connect(page.show_error)
        for task in (self._scoring, self._ranking):
            task.changed.connect(self._show_state)
        self._loaded = self.workbench.models.loaded
        self._show_state()

    def go(self) -> None:
        self.rank() if self.candidates.hasFocus() else self.run()

    def run(self) -> None:
        engine, text, how = self.workbench.models.engine, self.editor.text(), Scoring(self.context.text())

        def work(cancel: Cancel) -> Work[tuple[Score, list[Word], str]]:
            score = yield from score_text(*engine.ready(), text, how, cancel)
            return score, score.most_surprising(), score.summary()

        self.page.banner.hide()
        self._scoring.start(work, lambda result: self._show_score(*result))

    def rank(self) -> None:
        engine, how = self.workbench.models.engine, Scoring(self.context.text())
        lines = [line.strip() for line in self.candidates.text().split("\n") if line.strip()]
        self.page.banner.hide()
        self._ranking.start(lambda cancel: rank(*engine.ready(), lines, how, cancel), self._show_ranking)

    def stop(self) -> None:
        self._scoring.stop()
        self._ranking.stop()

    def refresh(self) -> None:
        self.editor.show_marks(self._marks)

    def forget(self) -> None:
        self._scoring.drop()
        if self.score:
            self.score, self._marks, self._words = None, None, []
            self.surprises.show_list([])
            self.detail.setText(_BEFORE)
            if self.is_shown:
                self.refresh()
        self._show_state()

    def _forget_ranking(self) -> None:
        self._ranking.drop()
        self.ranking.show_list([])

    def _forget_all(self) -> None:
        self.forget()
        self._forget_ranking()

    def follow_model(self) -> None:
        loaded = self.workbench.models.loaded
        if self._loaded and not (loaded and is_same_model(loaded, self._loaded)):
            self._forget_all()
        self._loaded = loaded
        self._show_state()

    def _show_score(self, score: Score, words: list[Word], summary: str) -> None:
        tokens, bounds = score.tokens, score.tokens.clusters()
        starts, ends = tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1]
        log_probs = np.nan_to_num(np.add.reduceat(score.log_probs, bounds[:-1]))

        def style(at: int) -> QTextCharFormat:
            is_listed = any(word.start < ends[at] and starts[at] < word.end for word in words)
            return tinted(surprise_tint(float(log_probs[at])), underline=is_listed)

        self.score, self._words, self._marks = score, words, Marks(tokens.text, starts, ends, style)
        self.surprises.show_list(
            [
                (word.text, f"{word.bits:.1f}", _listed(score.instead(word.least_likely, word.start)))
                for word in words
            ]
        )
        self.figures.setText(summary)
        self.detail.setText(_LEGEND)
        self.workbench.status.emit(
            f"Scored by {score.model} in {score.compute_type.removesuffix('_float32')}"
        )
        self._tell([score])
        if self.is_shown:
            self.refresh()
        self._show_state()

    def _show_ranking(self, scores: list[Score]) -> None:
        pairs = zip(scores, shares(scores), strict=True)
        self.ranking.show_list(
            [(score.tokens.text, percent(share), f"{score.perplexity:,.1f}") for score, share in pairs]
        )
        self._tell(scores)

    def _tell(self, scores: list[Score]) -> None:
        if notices := list(dict.fromkeys(notice for score in scores for notice in score.notices)):
            self.page.banner.show_notice(" ".join(notices[:4]))

    def _choose_word(self, number: int) -> None:
        word = self._words[number]
        self.editor.highlight(word.start, word.end, reveal=True)
        self._describe(word.least_likely)

    def _point(self, character: int) -> None:
        if self.is_shown and self.score:
            tokens = self.score.tokens
            at = tokens.at(character)
            self.editor.highlight(int(tokens.starts[at]), int(tokens.ends[at]))
            self._describe(at)

    def _describe(self, at: int) -> None:
        assert self.score
        score, log_prob = self.score, float(self.score.log_probs[at])
        facts = [_isolated(_name(score, at))]
        if math.isnan(log_prob):
            facts.append("not scored" if at else "not scored, since nothing comes before it")
        else:
            facts.append(f"{percent(math.exp(log_prob))}, {abs(log_prob) / math.log(2):.1f} bits")
        if expected := score.instead(at):
            facts.append(f"the model expected {_listed(expected)}")
        self.detail.setText("   ".join(facts))

    def _show_state(self) -> None:
        loaded, is_running = (
            self.workbench.models.loaded,
            self._scoring.is_running or self._ranking.is_running,
        )
        takes_source = loaded and not loaded.is_decoder
        self._context_title.setText(
            "Source that the text answers" if takes_source else "What comes before (optional)"
        )
        self.context.setPlaceholderText(
            "The model's input, such as the text to translate"
            if takes_source
            else "Read by the model, not scored"
        )
        self.figures.setVisible(self.score is not None)
        self.stop_button.setVisible(is_running)
        self.score_button.setVisible(not is_running)
        self.score_button.setEnabled(not self.editor.document().isEmpty())
        self.rank_button.setEnabled(not is_running)


def _name(score: Score, at: int) -> str:
    """A token that is a part of a character is named by that character."""
    token = score.tokens.ids[at]
    if "\\x" in readable(score.tokenizer, token):
        return f"first token of {score.tokens.piece_of_text(at, at + 1).strip()}"
    return token_name(score.tokenizer, token)


def _listed(expected: list[tuple[str, float]]) -> str:
    names = (text.strip() or text.replace(" ", "·").replace("\n", "↵") for text, _ in expected)
    names = (name if name[:1].isalnum() else f"“{name}”" for name in names)
    return "   ".join(
        f"{_isolated(name)} {chance:.0%}" for name, (_, chance) in zip(names, expected, strict=True)
    )


def _isolated(text: str) -> str:
    """Right-to-left words must not reorder the figures around them."""
    return text if text.isascii() else f"\u2068{text}\u2069"

"""Asking the loaded model how a sentence's words group, with no training.

A span x after the left context L scores S + 0.33 T + 0.66 R. S is high when a pro-form such as "it" could
stand in for x: the model then expects much the same after both. T is the log-probability of a closing quote
after `the phrase "x`. R is 1 when x ends the sentence or comes before punctuation.

Exactly, S is the best over the pro-forms p of log Σᵥ √(P(v | L p) P(v | L x)) + 0.25 log P(p | L). For T5,
the next token is the first that it writes into a blank at the end of the text. The chart's boundaries are
merged first where a sentence end is least likely, leaning rightward, and at punctuation last.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wordlathe_engine.backends.likelihood import BLANK, Questions, answer
from wordlathe_engine.errors import UsageError
from wordlathe_engine.inspection.alignment import align
from wordlathe_engine.inspection.chart import Cell, Chart, best_shapes, build_chart
from wordlathe_engine.inspection.scoring import text_start
from wordlathe_engine.inspection.tree import PhraseTree
from wordlathe_engine.inspection.words import Span, is_punctuation, join_atoms, words
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import RemoteCall
from wordlathe_engine.runner.remote_calls import run_remote_calls
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.text.limits import check_words
from wordlathe_engine.text.phrases import PhraseMatcher
from wordlathe_engine.text.spelling import piece_bytes

GROUPING_WINDOW = 4
MAX_WORDS = 100
MAX_TOKENS = 400
MAX_SENTENCES = 500
_PRO_FORMS = ("it", "there", "did")
_PRO_FORM_WEIGHT, _QUOTE_WEIGHT, _END_WEIGHT = 0.25, 0.33, 0.66
_RIGHTWARD_LEAN = 2.0  # In nats a word. Chosen with the window on tests/data/gum-trees.ptb.
_BATCH_WORDS = 30


@dataclass
class _Sentence:
    text: str
    atoms: list[Span]
    chart: Chart = field(default_factory=dict)
    scores: dict[Cell, float] = field(default_factory=dict)

    def part(self, first: int, end: int) -> str:
        return self.text[self.atoms[first].start : self.atoms[end - 1].end] if end > first else ""

    def is_punctuation(self, atom: int) -> bool:
        return is_punctuation(self.part(atom, atom + 1))


class _Survey:
    """Gathers questions about the next token, each asked once."""

    def __init__(self, loaded: LoadedModel) -> None:
        self._tokenizer = loaded.text.source
        self._blank = [] if loaded.is_decoder else [self._tokenizer.ids[piece] for piece in (BLANK, "</s>")]
        self._start = text_start(self._tokenizer) if loaded.is_decoder else []
        self._prefixes: dict[tuple[int, ...], int] = {}
        self._chances: list[tuple[int, list[int]]] = []
        self._overlaps: list[tuple[int, int]] = []

    def encode(self, text: str) -> list[int]:
        return self._start + self._tokenizer.encode_literally(text)

    def chance(self, prefix: list[int], tokens: list[int]) -> int:
        """Returns the place that the answer will have."""
        self._chances.append((self._number(prefix), tokens))
        return len(self._chances) - 1

    def overlap(self, one: list[int], other: list[int]) -> int:
        self._overlaps.append((self._number(one), self._number(other)))
        return len(self._overlaps) - 1

    def remote_call(self) -> RemoteCall:
        return RemoteCall(
            answer, (Questions(list(self._prefixes), self._chances, self._overlaps), self._blank)
        )

    def _number(self, prefix: list[int]) -> int:
        return self._prefixes.setdefault(tuple(prefix), len(self._prefixes))


def group_words(
    loaded: LoadedModel,
    pool: Pool,
    sentences: Sequence[str],
    phrases: PhraseMatcher | None = None,
    window: int = GROUPING_WINDOW,
    cancel: Cancel | None = None,
) -> Work[list[PhraseTree]]:
    """A tree for each sentence. No split cuts a word, or one of the `phrases`."""
    _check(loaded, sentences, window)
    cancel = cancel or Cancel()
    prepared = [_prepare(loaded, sentence, phrases) for sentence in sentences]
    batches: list[list[_Sentence]] = [[]]
    for sentence in prepared:
        if batches[-1] and sum(len(each.atoms) for each in (*batches[-1], sentence)) > _BATCH_WORDS:
            batches.append([])
        batches[-1].append(sentence)
    stops, quotes = _tokens_starting(loaded, ".!?。"), _tokens_starting(loaded, '"')

    yield Progress("Reading the sentences")
    surveys = [_Survey(loaded) for _ in batches]
    for survey, batch in zip(surveys, batches, strict=True):
        for sentence in batch:
            for boundary in range(1, len(sentence.atoms)):
                survey.chance(survey.encode(sentence.part(0, boundary)), stops)
    for number, (chances, _) in run_remote_calls(pool, map(_Survey.remote_call, surveys), cancel):
        answers = iter(chances)
        for sentence in batches[number]:
            endings = {boundary: next(answers) for boundary in range(1, len(sentence.atoms))}
            sentence.chart = build_chart(len(sentence.atoms), window, _merge_order(sentence, endings))

    # A span's score does not depend on its children, so all are asked for at once, sharing their prefixes.
    yield Progress("Grouping", 0, len(batches) if len(batches) > 1 else 0)
    surveys = [_Survey(loaded) for _ in batches]
    asked = [
        [(each, cell, _ask(survey, each, cell, quotes)) for each in batch for cell in _in_doubt(each)]
        for survey, batch in zip(surveys, batches, strict=True)
    ]
    results = run_remote_calls(pool, map(_Survey.remote_call, surveys), cancel, is_long=len(batches) > 8)
    for done, (number, (chances, overlaps)) in enumerate(results, 1):
        for sentence, (start, end), (substitutes, quote) in asked[number]:
            fit = max(overlaps[alike] + _PRO_FORM_WEIGHT * chances[likely] for alike, likely in substitutes)
            ends_clause = end == len(sentence.atoms) or sentence.is_punctuation(end)
            sentence.scores[start, end] = fit + _QUOTE_WEIGHT * chances[quote] + _END_WEIGHT * ends_clause
        yield Progress("Grouping", done, len(batches))

    shapes = best_shapes(
        [sentence.chart for sentence in prepared],
        lambda cells: [prepared[number].scores.get(cell, 0.0) for number, cell in cells],
    )
    return [
        PhraseTree([sentence.text[start:end] for start, end in sentence.atoms], shape)
        for sentence, shape in zip(prepared, shapes, strict=True)
    ]


def _check(loaded: LoadedModel, sentences: Sequence[str], window: int) -> None:
    if not (loaded.is_decoder or BLANK in loaded.text.source.ids):
        raise UsageError(
            "A tree needs a model that can continue a text or fill a blank in it, and this one cannot.",
            "Choose a chat, writing or T5 model.",
        )
    if not 2 <= window <= MAX_WORDS:
        raise UsageError(f"The window must be from 2 to {MAX_WORDS} words, not {window}.")
    if len(sentences) > MAX_SENTENCES:
        raise UsageError(
            f"The text has {len(sentences):,} sentences; the limit is {MAX_SENTENCES}.", "Use a part of it."
        )
    for sentence in sentences or [""]:
        check_words(sentence)


def _prepare(loaded: LoadedModel, sentence: str, phrases: PhraseMatcher | None) -> _Sentence:
    text = " ".join(sentence.split())
    tokens = align(loaded.text.source, text)
    most_tokens = min(MAX_TOKENS, loaded.context_length - 8)
    if len(tokens.ids) > most_tokens or len(found := words(text)) > MAX_WORDS:
        raise UsageError(
            f"The sentence “{text[:30]}…” is too long: a tree takes up to {MAX_WORDS} words and marks, "
            f"and {most_tokens} tokens.",
            "Split it.",
        )
    listed = [
        Span(int(tokens.starts[position]), int(tokens.ends[position + length - 1]))
        for position, length, _ in (phrases.find(tokens.ids) if phrases else ())
    ]
    return _Sentence(text, join_atoms(found, listed))


def _tokens_starting(loaded: LoadedModel, marks: str) -> list[int]:
    starts = tuple(mark.encode() for mark in marks)
    return [
        token for token, spelled in enumerate(piece_bytes(loaded.text.target)) if spelled.startswith(starts)
    ]


def _merge_order(sentence: _Sentence, endings: dict[int, float]) -> list[int]:
    """First where a sentence is least likely to end, leaning to the right. Punctuation comes last."""

    def lateness(boundary: int) -> tuple[bool, float]:
        at_mark = sentence.is_punctuation(boundary - 1) or sentence.is_punctuation(boundary)
        return at_mark, endings[boundary] - _RIGHTWARD_LEAN * boundary

    return sorted(endings, key=lateness)


def _in_doubt(sentence: _Sentence) -> list[Cell]:
    """Single atoms and the whole sentence are in every tree."""
    return [(start, end) for start, end in sentence.chart if 1 < end - start < len(sentence.atoms)]


def _ask(
    survey: _Survey, sentence: _Sentence, cell: Cell, quotes: list[int]
) -> tuple[list[tuple[int, int]], int]:
    start, end = cell
    before, through = sentence.text[: sentence.atoms[start].start], survey.encode(sentence.part(0, end))
    substitutes = []
    for form in _PRO_FORMS:
        replaced = survey.encode(before + (form if start else form.capitalize()))
        substitutes.append((survey.overlap(replaced, through), survey.chance(replaced[:-1], replaced[-1:])))
    return substitutes, survey.chance(survey.encode(f'the phrase "{sentence.part(start, end)}'), quotes)

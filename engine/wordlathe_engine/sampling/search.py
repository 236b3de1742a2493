"""The decoding loops. Each is a coroutine that asks for logits, so that a back end can batch many."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from wordlathe_engine.errors import UsageError
from wordlathe_engine.models.model import Model
from wordlathe_engine.sampling.drafting import Drafter
from wordlathe_engine.sampling.request import Candidates, Choice, Hypothesis, TokenRequest
from wordlathe_engine.sampling.rules import Rules, draw, drawable, likeliest, log_total, random_bits
from wordlathe_engine.sampling.summary import summarise, with_barred

_MOST_FORCED = 15
_RULED_OUT = -1e10


class Ask(NamedTuple):
    """For the logits after each of the last `wanted` tokens of each sequence."""

    sequences: list[np.ndarray]
    wanted: int = 1


type Search = Generator[Ask, np.ndarray, list[Hypothesis]]


@dataclass
class ResultWriter:
    """Writes one result of a request, or with beams all of them."""

    model: Model
    request: TokenRequest
    result: int
    report: Callable[[Choice], object]
    spare_tokens: Callable[[bool], int]
    """How many further tokens the next step may check, given whether they are certain."""

    def __post_init__(self) -> None:
        self._decoding = self.request.decoding
        self._rules = Rules(self._decoding)
        self._number = self.request.sample * self._decoding.num_hypotheses + self.result

    def search(self) -> Search:
        request, decoding = self.request, self._decoding
        prompt, longest, shortest = np.array(request.ids, np.int64), request.max_length, request.min_length
        carry_on = self._search_beams if decoding.beam_size > 1 else self._sample
        if not decoding.return_alternatives:
            # As in CTranslate2, an echoed prompt counts as written, but for its first token.
            seen = max(0, len(request.echo) - 1)
            return (yield from carry_on(prompt, len(prompt) - seen, longest, shortest))
        (logits,) = yield Ask([prompt])
        self._rules.apply(logits, prompt[:0], may_end=False)
        first = int(likeliest(logits, self.result + 1)[-1])
        score, rest = float(logits[first]) - log_total(logits), Hypothesis([], 0)
        if longest > 1:
            rest, *_ = yield from carry_on(
                np.append(prompt, first), len(prompt) + 1, longest - 1, shortest - 1
            )
        return [Hypothesis([first, *rest.ids], score + (rest.score or 0))]

    def _sample(self, sequence: np.ndarray, history_start: int, longest: int, shortest: int) -> Search:
        decoding, start, total, drafter = self._decoding, len(sequence), 0.0, Drafter()
        constraint = None
        if decoding.grammar:
            from wordlathe_engine.sampling.constraint import Constraint

            written = sequence[start - self.request.continued :].tolist()
            constraint = Constraint(self.model, decoding.grammar, decoding.end_ids, written)
        has_ended = False
        while not has_ended:
            if constraint and constraint.is_finished:  # The end needs no step of the model.
                end = decoding.end_ids[0]
                self.report(
                    Choice(
                        end,
                        0.0,
                        Candidates([end], [0.0], 0.0, [], []) if decoding.return_logits_vocab else None,
                    )
                )
                sequence = np.append(sequence, end)
                break
            if (left := start + longest - len(sequence)) <= 0:
                break
            forced = constraint.forced()[: min(_MOST_FORCED, self.spare_tokens(True))] if constraint else []
            guessed = []
            if decoding.drafting and not forced and (spare := self.spare_tokens(False)):
                guessed = drafter.draft(sequence)[:spare]
            draft = (forced or guessed)[: left - 1]
            lines = yield Ask([np.concatenate([sequence, np.array(draft, np.int64)])], len(draft) + 1)
            before = len(sequence)
            for logits, drafted in zip_longest(lines, draft):
                allowed = constraint.allowed() if constraint else None
                choice = self._choose(
                    logits, sequence, history_start, len(sequence) - start >= shortest, allowed
                )
                self.report(choice)
                sequence, total = np.append(sequence, choice.token), total + (choice.log_prob or 0)
                if has_ended := choice.token in decoding.end_ids:
                    break
                if constraint:
                    constraint.push(choice.token)
                if choice.token != drafted or (constraint and constraint.is_finished):
                    break
            if guessed:
                drafter.note(len(sequence) - before - 1)
        return [self._hypothesis(sequence, start, history_start, total)]

    def _choose(
        self,
        logits: np.ndarray,
        sequence: np.ndarray,
        history_start: int,
        may_end: bool,
        allowed: np.ndarray | None,
    ) -> Choice:
        decoding, history = self._decoding, sequence[history_start:]
        plain = None if allowed is None else logits.copy()
        self._rules.apply(logits, history, may_end)
        free = logits
        if allowed is not None and plain is not None:
            logits = np.where(allowed, logits, -np.inf)
            if logits.max() == -np.inf:  # The format wins over bans, and over the minimum length.
                logits = np.where(allowed, plain, -np.inf)
        if not math.isfinite(logits.max()):
            raise _no_token(logits)
        token = draw(logits, decoding, self._number, len(sequence))
        candidates = None
        if decoding.return_logits_vocab:
            candidates = summarise(logits, {*history.tolist(), *(each for each, _ in decoding.biases)}, token)
            candidates = candidates if allowed is None else with_barred(candidates, free, allowed)
        return Choice(
            token, float(logits[token]) - log_total(logits) if decoding.is_scored else None, candidates
        )

    def _search_beams(self, prompt: np.ndarray, history_start: int, longest: int, shortest: int) -> Search:
        """CTranslate2's search, down to which beam replaces one that has ended."""
        decoding, width, ends = self._decoding, self._decoding.beam_size, self._decoding.end_ids
        wanted = 1 if decoding.return_alternatives else decoding.num_hypotheses
        beams, scores = [prompt], np.zeros(1, np.float32)
        ended: list[Hypothesis] = []
        has_best_ended = False
        for step in range(longest):
            table = yield Ask(beams)
            for logits, beam, score in zip(table, beams, scores, strict=True):
                self._rules.apply(logits, beam[history_start:], step >= shortest)
                if not math.isfinite(logits.max()):
                    raise _no_token(logits)
                logits += score - log_total(logits)
            picks = self._pick(table.ravel(), 2 * width, len(prompt) + step)
            parents, tokens = np.divmod(picks, table.shape[1])
            totals = np.maximum(table.ravel()[picks], _RULED_OUT)
            if step == 0 and history_start < len(
                prompt
            ):  # After an echo, only the best beam may end at once.
                early = np.isin(tokens, ends) & (np.arange(len(tokens)) > 0)
                tokens[early], totals[early] = 0, _RULED_OUT
            grown = [np.append(beams[parent], token) for parent, token in zip(parents, tokens, strict=True)]
            spare = (at for at in range(width, len(grown)) if tokens[at] not in ends)
            kept = list(range(min(width, len(grown))))
            for at in range(len(kept)):
                if tokens[at] in ends or step == longest - 1:
                    ended.append(self._hypothesis(grown[at], len(prompt), history_start, float(totals[at])))
                    has_best_ended |= at == 0
                    kept[at] = next(spare, at)
            enough = math.floor(width * decoding.patience + 0.5)
            if (
                (has_best_ended and len(ended) >= wanted)
                if decoding.length_penalty == 0
                else len(ended) >= enough
            ):
                break
            beams, scores = [grown[at] for at in kept], totals[kept]
        return sorted(ended, key=lambda each: -(each.score or 0))[:wanted]

    def _pick(self, scores: np.ndarray, count: int, position: int) -> np.ndarray:
        if self._decoding.is_greedy:
            return likeliest(scores, count)
        places, chances = drawable(scores, self._decoding)
        # Gumbel noise makes the largest few a draw without replacement. RandomState's stream is frozen.
        noise = np.random.RandomState(random_bits(self._decoding.seed, self._number, position) >> 32)
        return np.asarray(places[likeliest(np.log(chances + 1e-300) + noise.gumbel(size=len(places)), count)])

    def _hypothesis(self, sequence: np.ndarray, start: int, history_start: int, total: float) -> Hypothesis:
        score = total / (len(sequence) - history_start) ** self._decoding.length_penalty
        return Hypothesis(sequence[start:].tolist(), score)


def _no_token(logits: np.ndarray) -> Exception:
    if logits.max() == -np.inf:
        return UsageError("The options leave no token that may be written.", "Ban fewer, or allow repeats.")
    return FloatingPointError("the model gave results that are not numbers")

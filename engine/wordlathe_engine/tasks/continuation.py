"""What a model wrote after a prompt, token by token. It may have been written over several runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from wordlathe_engine.options import Values
from wordlathe_engine.sampling.request import Candidates
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.run import Run, StopReason
from wordlathe_engine.text.stream import StreamDecoder


@dataclass(frozen=True)
class Token:
    id: int
    start: int
    """Where it starts in the continuation's text."""
    log_prob: float | None = None
    candidates: Candidates | None = None
    options: Values | None = None
    run_start: int = 0
    """The index of its run's first token. The repetition penalty saw none before that."""
    attended: Sequence[tuple[int, float]] = ()
    """The source tokens it attended to most, with their weights."""


@dataclass(frozen=True)
class Continuation:
    text: str = ""
    tokens: tuple[Token, ...] = ()
    model: str = ""
    stop_reason: StopReason | None = None
    """None while it is being written, or if the app ended before it did."""
    score: float | None = None

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    def continued_by(self, model: str) -> list[int] | str:
        """What to pass as a request's `continued`: the ids where they spell the text, otherwise the text."""
        is_exact = self.tokens and model == self.model and self.stop_reason not in (None, "stop_string")
        return self.ids if is_exact else self.text

    def with_text(self, more: str) -> Continuation:
        return replace(self, text=self.text + more, stop_reason=None)

    def extended(self, run: Run, result: int) -> Continuation:
        """This continuation followed by a result of the run that continued it."""
        output = run.outputs[result]
        missing = [None] * len(output.new_ids)
        columns = (output.log_probs or missing, output.candidates or missing, output.attention or missing)
        steps, source = zip(output.new_ids, output.starts, *columns, strict=True), run.prompt_ids
        added = tuple(
            Token(
                id,
                len(self.text) + start,
                _log_prob(id, log_prob, candidates),
                candidates,
                run.options,
                len(self.tokens),
                _most_attended(source, attention),
            )
            for id, start, log_prob, candidates, attention in steps
        )
        # Text that was encoded afresh has no tokens of its own, and a continuation cannot have only some.
        whole = not self.text or not isinstance(self.continued_by(run.model), str)
        tokens = self.tokens + added if whole else ()
        return Continuation(self.text + output.new_text, tokens, run.model, output.stop_reason, output.score)

    def branched(self, index: int, choice: int, loaded: LoadedModel) -> Continuation:
        """The continuation as far as the token at `index`, with `choice` in that token's place."""
        old, kept = self.tokens[index], self.tokens[:index]
        if choice in loaded.text.end_ids:
            return Continuation(self.text[: old.start], kept, self.model, "end")
        tokenizer = loaded.text.target
        before = (tokenizer.encode("a") if loaded.is_decoder else []) + self.ids[:index]
        text = self.text[: old.start] + StreamDecoder(tokenizer, before).push(choice)
        new = replace(old, id=choice, log_prob=_log_prob(choice, None, old.candidates), attended=())
        return Continuation(text, (*kept, new), self.model, "cancelled")

    def details(self) -> dict[str, Any]:
        """What history keeps beside the text. Candidates stay in the run's own record."""
        tokens = [
            [token.id, token.start, token.log_prob and round(token.log_prob, 4)] for token in self.tokens
        ]
        return {"model": self.model, "stop_reason": self.stop_reason, "score": self.score, "tokens": tokens}


def _most_attended(source: list[int], weights: list[float] | None) -> list[tuple[int, float]]:
    return sorted(zip(source, weights, strict=False), key=lambda pair: -pair[1])[:3] if weights else []


def _log_prob(token: int, reported: float | None, candidates: Candidates | None) -> float | None:
    if candidates and token in candidates.ids:
        unbarred = math.log(max(1 - candidates.barred_share, 1e-12))
        return candidates.logits[candidates.ids.index(token)] - candidates.log_total + unbarred
    return reported

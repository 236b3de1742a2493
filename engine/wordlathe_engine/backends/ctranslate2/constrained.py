"""Formats on CTranslate2, which cannot be told what a step may choose.

It decodes greedily while our own loop chooses each token from its logits. Where the two differ, it starts
again from our token, which means reading the uncached part of the prompt again.
"""

from typing import Any, Protocol

import numpy as np

from wordlathe_engine.backends.ctranslate2.call import BatchCall, spell
from wordlathe_engine.backends.ctranslate2.storage import as_array
from wordlathe_engine.backends.interface import Channel, Step
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.model import Model
from wordlathe_engine.sampling.request import Choice, Hypothesis, TokenRequest
from wordlathe_engine.sampling.search import ResultWriter


class _Generator(Protocol):
    model: Model
    native: Any
    source: list[str]
    target: list[str]


def write_constrained(
    model: _Generator, call: BatchCall, request: TokenRequest, channel: Channel
) -> list[Hypothesis]:
    results = range(request.decoding.num_hypotheses)
    return [each for result in results for each in _Steering(model, call, request, result, channel).run()]


class _Steering:
    def __init__(
        self, model: _Generator, call: BatchCall, request: TokenRequest, result: int, channel: Channel
    ) -> None:
        self._model, self._call, self._result, self._channel = model, call, result, channel
        self._end = len(request.ids) + request.max_length
        self._search = ResultWriter(model.model, request, result, self._report, lambda _: 0).search()
        self._sequence: list[int] | None = None
        self._outcome: list[Hypothesis] | WordlatheError = []

    def run(self) -> list[Hypothesis]:
        self._resume(None)
        (static,) = spell([self._call.static_prompt], self._model.source)
        while self._sequence and not self._is_unwanted():
            self._model.native.generate_batch(
                spell([self._sequence[len(static) :]], self._model.source),
                static_prompt=static or None,
                cache_static_prompt=self._call.fills_cache,
                include_prompt_in_result=False,
                max_length=self._end - len(self._sequence),
                end_token=[],
                return_logits_vocab=True,
                callback=self._take,
            )
        if isinstance(self._outcome, WordlatheError):
            raise self._outcome
        return self._outcome

    def _take(self, step: Any) -> bool:
        """Whether the library has to stop."""
        self._resume(as_array(step.logits)[:, : len(self._model.target)].copy())
        return not self._sequence or self._sequence[-1] != step.token_id or self._is_unwanted()

    def _resume(self, logits: np.ndarray | None) -> None:
        self._sequence = None
        try:
            ask = next(self._search) if logits is None else self._search.send(logits)
            self._sequence = ask.sequences[0].tolist()
        except StopIteration as end:
            self._outcome = end.value
        except WordlatheError as error:  # It must not pass through the library.
            self._outcome = error

    def _report(self, choice: Choice) -> None:
        self._channel.send(Step(0, self._result, choice))
        self._channel.listen(wait=self._call.lockstep)

    def _is_unwanted(self) -> bool:
        return self._channel.is_stopped or (0, self._result) in self._channel.ended_results

"""Making one `Call` to CTranslate2. Runs in the runner."""

from collections.abc import Callable
from typing import Any

import ctranslate2

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.runner.devices import open_model
from wordlathe_engine.runner.protocol import Call, Candidates, Done, Hypothesis, Load, Step
from wordlathe_engine.text.vocabulary import read_vocabulary

OnStep = Callable[[Step | None], bool]


class NativeModel:
    def __init__(self, load: Load) -> None:
        folder = load.model.folder
        self._is_decoder = load.model.kind == "decoder"
        self._target = read_vocabulary(folder, "target")
        self._source = self._target if self._is_decoder else read_vocabulary(folder, "source")
        self._target_ids = {} if self._is_decoder else {piece: at for at, piece in enumerate(self._target)}
        self._bos = read_optional_object(folder / "config.json").get("bos_token", "<s>")
        self._native, self.loaded = open_model(load, self._target[-1])

    def run(self, call: Call, on_step: OnStep) -> Done:
        arguments = dict(call.arguments)
        if banned := arguments.get("suppress_sequences"):
            arguments["suppress_sequences"] = _spell(banned, self._target)
        if call.stream:
            arguments["callback"] = _StepReader(call, on_step)
        ctranslate2.set_random_seed(call.seed)
        try:
            return Done((self._generate if self._is_decoder else self._translate)(call, arguments))
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            raise _explain(error) from error
        finally:
            if call.fills_cache and not call.stream:
                ctranslate2.clear_cpu_allocator_cache()

    def _generate(self, call: Call, arguments: dict[str, Any]) -> list[list[Hypothesis]]:
        rows = _spell(call.rows, self._source)
        static_prompt = _spell([call.static_prompt], self._source)[0] or None
        results = self._native.generate_batch(rows, static_prompt=static_prompt, **arguments)
        echoes = arguments["include_prompt_in_result"]
        return [
            # An echoed prompt also gets its first token back, unless that is BOS.
            _hypotheses(
                result.sequences_ids, result.scores, [], call.hidden + (echoes and row[0] != self._bos)
            )
            for row, result in zip(rows, results, strict=True)
        ]

    def _translate(self, call: Call, arguments: dict[str, Any]) -> list[list[Hypothesis]]:
        prefixes = _spell([call.target_prefix] * len(call.rows), self._target) if call.target_prefix else None
        results = self._native.translate_batch(_spell(call.rows, self._source), prefixes, **arguments)
        return [
            _hypotheses(
                [[self._target_ids[piece] for piece in pieces] for pieces in result.hypotheses],
                result.scores,
                result.attention,
                call.hidden,
            )
            for result in results
        ]


class _StepReader:
    def __init__(self, call: Call, on_step: OnStep) -> None:
        self._hidden = call.hidden
        self._on_step = on_step
        self._wants_logits = call.arguments.get("return_logits_vocab")
        self._candidates: list[Candidates] = []

    def __call__(self, step: Any) -> bool:
        if step.step < self._hidden:
            return self._on_step(None)
        if self._wants_logits and not self._candidates:
            from wordlathe_engine.runner.candidates import top_candidates

            # The first row of a step brings the logits of every row that is still alive.
            self._candidates = top_candidates(step.logits)
        candidates = self._candidates.pop(0) if self._wants_logits else None
        return self._on_step(
            Step(step.batch_id, step.hypothesis_id, step.token_id, step.log_prob, candidates)
        )


def _spell(rows: list[list[int]], vocabulary: list[str]) -> list[list[str]]:
    return [[vocabulary[token] for token in row] for row in rows]


def _hypotheses(
    sequences: list[list[int]], scores: list[float], attention: list[list[list[float]]], skip: int
) -> list[Hypothesis]:
    return [
        Hypothesis(ids[skip:], scores[at] if scores else None, attention[at][skip:] if attention else None)
        for at, ids in enumerate(sequences)
    ]


def _explain(error: Exception) -> WordlatheError:
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in ("out of memory", "alloc")):
        return WordlatheError(
            "The model ran out of memory.",
            "Shorten the prompt, ask for fewer results, or choose a smaller model.",
        )
    return WordlatheError(f"CTranslate2 failed: {error}.", "Reset the options and try again.")

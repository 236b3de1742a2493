"""Making one `Call` to CTranslate2. Runs in the runner."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import ctranslate2

from wordlathe_engine.runner.devices import open_model
from wordlathe_engine.runner.protocol import Call, Candidates, Done, Hypothesis, Load, Step
from wordlathe_engine.text.vocabulary import read_bos, read_vocabulary

OnStep = Callable[[Step | None], bool]


class NativeModel:
    def __init__(self, load: Load) -> None:
        folder = load.model.folder
        self._is_decoder = load.model.kind == "decoder"
        self.target = read_vocabulary(folder, "target")
        self.source = self.target if self._is_decoder else read_vocabulary(folder, "source")
        self._target_ids = {} if self._is_decoder else {piece: at for at, piece in enumerate(self.target)}
        self._bos = read_bos(folder)
        self.native, self.loaded = open_model(load, self.target[-1])

    def run(self, call: Call, on_step: OnStep) -> Done:
        arguments = dict(call.arguments)
        if banned := arguments.get("suppress_sequences"):
            arguments["suppress_sequences"] = spell(banned, self.target)
        if call.stream:
            arguments["callback"] = _StepReader(call, on_step)
        ctranslate2.set_random_seed(call.seed)
        done = Done((self._generate if self._is_decoder else self._translate)(call, arguments))
        if call.fills_cache and not call.stream:
            ctranslate2.clear_cpu_allocator_cache()
        return done

    def _generate(self, call: Call, arguments: dict[str, Any]) -> list[list[Hypothesis]]:
        rows = spell(call.rows, self.source)
        static_prompt = spell([call.static_prompt], self.source)[0] or None
        results = self.native.generate_batch(rows, static_prompt=static_prompt, **arguments)
        echoes = arguments["include_prompt_in_result"]
        return [
            # An echoed prompt also gets its first token back, unless that is BOS.
            _hypotheses(
                result.sequences_ids, result.scores, [], call.hidden + (echoes and row[0] != self._bos)
            )
            for row, result in zip(rows, results, strict=True)
        ]

    def _translate(self, call: Call, arguments: dict[str, Any]) -> list[list[Hypothesis]]:
        prefixes = spell([call.target_prefix] * len(call.rows), self.target) if call.target_prefix else None
        results = self.native.translate_batch(spell(call.rows, self.source), prefixes, **arguments)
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
        self._logits: list[Any] = []
        self._written: dict[tuple[int, int], set[int]] = defaultdict(set)

    def __call__(self, step: Any) -> bool:
        written = self._written[step.batch_id, step.hypothesis_id]
        is_new = step.step >= self._hidden
        candidates = self._candidates(step, written) if is_new and self._wants_logits else None
        written.add(step.token_id)
        report = Step(step.batch_id, step.hypothesis_id, step.token_id, step.log_prob, candidates)
        return self._on_step(report if is_new else None)

    def _candidates(self, step: Any, written: set[int]) -> Candidates:
        from wordlathe_engine.runner.candidates import logit_rows, summarise

        # The first row of a step brings the logits of every row that is still alive.
        self._logits = self._logits or logit_rows(step.logits)
        return summarise(self._logits.pop(0), written, step.token_id)


def spell(rows: list[list[int]], vocabulary: list[str]) -> list[list[str]]:
    return [[vocabulary[token] for token in row] for row in rows]


def _hypotheses(
    sequences: list[list[int]], scores: list[float], attention: list[list[list[float]]], skip: int
) -> list[Hypothesis]:
    return [
        Hypothesis(ids[skip:], scores[at] if scores else None, attention[at][skip:] if attention else None)
        for at, ids in enumerate(sequences)
    ]

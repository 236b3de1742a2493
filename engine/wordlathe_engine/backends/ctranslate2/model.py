"""CTranslate2's half in the runner."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import ctranslate2

from wordlathe_engine.backends.ctranslate2.call import BatchCall, seed_for, spell
from wordlathe_engine.backends.ctranslate2.devices import open_model
from wordlathe_engine.backends.ctranslate2.faults import explain_run
from wordlathe_engine.backends.ctranslate2.storage import as_array
from wordlathe_engine.backends.interface import Channel, Done, Ended, Load, Step, TokenWindow
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.sampling.request import Candidates, Choice, Hypothesis
from wordlathe_engine.text.vocabulary import read_bos, read_vocabulary

_BATCH_TOKENS = 384


class CTranslate2Model:
    def __init__(self, load: Load) -> None:
        self.model, folder = load.model, load.model.folder
        self._is_decoder = load.model.kind == "decoder"
        self.target = read_vocabulary(folder, "target")
        self.source = self.target if self._is_decoder else read_vocabulary(folder, "source")
        self._target_ids = {} if self._is_decoder else {piece: at for at, piece in enumerate(self.target)}
        self._bos = read_bos(folder)
        self.native, self.loaded = open_model(load, self.target[-1])

    def start(self, call: BatchCall, channel: Channel) -> None:
        if call.constrained:
            from wordlathe_engine.backends.ctranslate2.constrained import write_constrained

            rows = [write_constrained(self, call, call.constrained, channel)]
        else:
            rows = self._run(call, channel)
        if call.fills_cache and not call.stream:
            ctranslate2.clear_cpu_allocator_cache()
        for number, hypotheses in enumerate(rows):
            channel.send(Ended(number, hypotheses))
        channel.send(Done())

    def advance(self) -> bool:
        return False

    def explain(self, error: Exception) -> WordlatheError:
        return explain_run(error)

    def read(self, passages: Sequence[TokenWindow]) -> Iterator[tuple[int, Any]]:
        waiting = sorted(range(len(passages)), key=lambda number: -len(passages[number].ids))
        while waiting:
            count = max(1, _BATCH_TOKENS // len(passages[waiting[0]].ids))
            batch, waiting = waiting[:count], waiting[count:]
            rows = [passages[number].ids for number in batch]
            tables = as_array(self.native.forward_batch(rows, return_log_probs=True))
            yield from (
                (number, table[list(passages[number].wanted)])
                for number, table in zip(batch, tables, strict=True)
            )

    def score(
        self, passages: Sequence[TokenWindow], source: list[int] | None
    ) -> Generator[None, None, list[list[float]]]:
        targets = spell([passage.ids for passage in passages], self.target)
        sides = [targets] if source is None else [spell([source] * len(targets), self.source), targets]
        # The default limit would cut the text without a word.
        results = self.native.score_batch(*sides, max_input_length=0)
        yield
        # A decoder has no score for its first token.
        shift = source is not None
        return [
            [log_probs[place + shift] for place in passage.wanted]
            for passage, log_probs in zip(passages, (result.log_probs for result in results), strict=True)
        ]

    def forced_logits(self, sources: list[list[int]], written: list[int]) -> list[list[Any]]:
        """For each source, a translator's logits before each token of `written`, and after the last."""
        results = self.native.translate_batch(
            spell(sources, self.source),
            spell([written] * len(sources), self.target),
            beam_size=1,
            min_decoding_length=0,
            max_decoding_length=len(written) + 1,
            max_input_length=0,
            return_end_token=True,
            return_logits_vocab=True,
        )
        return [[as_array(step).ravel().copy() for step in result.logits[0]] for result in results]

    def _run(self, call: BatchCall, channel: Channel) -> list[list[Hypothesis]]:
        arguments, wanted = dict(call.arguments), call.arguments.get("num_hypotheses", 1)
        if banned := arguments.get("suppress_sequences"):
            arguments["suppress_sequences"] = spell(banned, self.target)
        rows: list[list[Hypothesis]] = [[] for _ in call.rows]
        for first in range(0, wanted, at_once := call.results_at_once or wanted):
            if channel.is_stopped:
                break
            arguments["num_hypotheses"] = min(at_once, wanted - first)
            if call.stream:
                arguments["callback"] = _StepReader(call, channel, first)
            seed_library(seed_for(call.seed, first))
            found = (self._generate if self._is_decoder else self._translate)(call, arguments)
            for row, hypotheses in zip(rows, found, strict=True):
                row += hypotheses
        return rows

    def _generate(self, call: BatchCall, arguments: dict[str, Any]) -> list[list[Hypothesis]]:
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

    def _translate(self, call: BatchCall, arguments: dict[str, Any]) -> list[list[Hypothesis]]:
        prefixes = spell(call.prefixes, self.target) if call.target_prefix else None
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
    """Sends each step, and answers whether its row should end."""

    def __init__(self, call: BatchCall, channel: Channel, first_result: int) -> None:
        self._call, self._channel, self._first_result = call, channel, first_result
        self._logits: list[Any] = []
        self._written: dict[tuple[int, int], set[int]] = defaultdict(set)

    def __call__(self, step: Any) -> bool:
        channel, place = self._channel, (step.batch_id, self._first_result + step.hypothesis_id)
        if channel.is_stopped:
            return True
        if is_new := step.step >= self._call.hidden:
            wants_logits = self._call.arguments.get("return_logits_vocab")
            candidates = self._candidates(step, self._written[place]) if wants_logits else None
            channel.send(Step(*place, Choice(step.token_id, step.log_prob, candidates)))
        self._written[place].add(step.token_id)
        channel.listen(wait=is_new and self._call.lockstep)
        return channel.is_stopped or place in channel.ended_results

    def _candidates(self, step: Any, written: set[int]) -> Candidates:
        from wordlathe_engine.sampling.summary import summarise

        # The first row of a step brings the logits of every row that is still alive.
        self._logits = self._logits or list(as_array(step.logits).copy())
        return summarise(self._logits.pop(0), written, step.token_id)


def seed_library(seed: int) -> None:
    """It has one for the whole process."""
    ctranslate2.set_random_seed(seed)


def _hypotheses(
    sequences: list[list[int]], scores: list[float], attention: list[list[list[float]]], skip: int
) -> list[Hypothesis]:
    return [
        Hypothesis(ids[skip:], scores[at] if scores else None, attention[at][skip:] if attention else None)
        for at, ids in enumerate(sequences)
    ]

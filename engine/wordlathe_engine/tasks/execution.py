"""Running one call on one runner, and turning what comes back into events."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.protocol import Call, Done, Hypothesis, Step
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.events import Event, Finished, Text
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.output_builder import OutputBuilder
from wordlathe_engine.tasks.run import Run, StopReason, Timings


@dataclass(frozen=True)
class Row:
    """What a run needs to know about a row of the call, besides its ids."""

    index: int
    prompt: str
    notices: list[str]


class Execution:
    def __init__(
        self, loaded: LoadedModel, call: Call, rows: Sequence[Row], values: Values, started: float
    ) -> None:
        self._loaded = loaded
        self._call = call
        self._rows = rows
        self._values = values
        self._started = started
        self._first_step: float | None = None
        self._ended_rows: list[list[int]] = []
        self._builders = [self._new_builders(row, values["num_hypotheses"]) for row in range(len(rows))]

    def run(self, runner: Runner, cancel: Cancel) -> Generator[Event | None, None, None]:
        """Yields None while there is nothing new."""
        if cancel.is_set():
            yield from self._finish(None)
            return
        with closing(runner.run(self._call)) as messages:
            for message in messages:
                if cancel.is_set():
                    yield from self._finish(None)
                    return
                if isinstance(message, Done):
                    yield from self._finish(message)
                elif isinstance(message, Step):
                    yield self._take(message, runner)
                else:
                    yield None

    def _new_builders(self, row: int, count: int) -> list[OutputBuilder]:
        return [OutputBuilder(self._loaded, self._call, row, self._values) for _ in range(count)]

    def _take(self, step: Step, runner: Runner) -> Text | None:
        self._first_step = self._first_step or time.perf_counter()
        builder = self._builders[step.row][step.hypothesis]
        text = builder.push(step.token, step.log_prob, step.candidates)
        if self._call.lockstep:
            runner.answer(end_row=builder.stop_reason is not None)
            if builder.stop_reason == "stop_string":
                self._ended_rows.append(
                    [step.row, step.hypothesis, self._call.hidden + len(builder.raw_ids) - 1]
                )
        return Text(self._rows[step.row].index, step.hypothesis, text) if text else None

    def _finish(self, done: Done | None) -> Iterator[Event]:
        ended = time.perf_counter()
        for position, row in enumerate(self._rows):
            hypotheses = done.rows[position] if done else []
            if done and not self._call.stream:
                self._builders[position] = self._new_builders(position, len(hypotheses))
            outputs = []
            for result, builder in enumerate(self._builders[position]):
                if done and not self._call.stream:
                    hypothesis: Hypothesis | None = hypotheses[result]
                    unsent = self._push_whole(builder, position, hypotheses[result])
                else:
                    # The library sorts its results by score; ours stay in the order they were streamed.
                    hypothesis = next((each for each in hypotheses if each.ids == builder.raw_ids), None)
                    unsent = ""
                held, output = builder.finish(
                    self._limit_reason(builder) if done else "cancelled", hypothesis
                )
                outputs.append(output)
                if unsent + held:
                    yield Text(row.index, result, unsent + held)
            loaded = self._loaded
            run = Run(
                model=loaded.model.name,
                revision=loaded.model.revision,
                device=loaded.device,
                compute_type=loaded.compute_type,
                prompt=row.prompt,
                options=dict(self._values),
                outputs=outputs,
                timings=self._timings(self._builders[position], ended),
                call=self._call,
                row=position,
                notices=row.notices,
                ended_rows=self._ended_rows,
            )
            yield Finished(row.index, run)

    def _push_whole(self, builder: OutputBuilder, row: int, hypothesis: Hypothesis) -> str:
        unknown = self._loaded.text.target.unknown_id if self._values["replace_unknowns"] else None
        return "".join(
            builder.push(token, copied=self._attended_text(row, hypothesis, at) if token == unknown else "")
            for at, token in enumerate(hypothesis.ids)
        )

    def _attended_text(self, row: int, hypothesis: Hypothesis, at: int) -> str:
        assert hypothesis.attention
        source, ids, weights = self._loaded.text.source, self._call.rows[row], hypothesis.attention[at]
        words = range(len(source.opening), len(ids) - len(source.closing))
        position = max(words, key=weights.__getitem__)
        unreadable = source.unreadable(self._rows[row].prompt)
        nth = ids[:position].count(ids[position])
        if ids[position] == source.unknown_id and nth < len(unreadable):
            return unreadable[nth]
        return source.label(ids[position]).strip()

    def _limit_reason(self, builder: OutputBuilder) -> StopReason:
        prefix = len(self._call.target_prefix) - self._call.hidden if self._call.target_prefix else 0
        return "length" if len(builder.raw_ids) - prefix >= self._values["max_length"] else "context"

    def _timings(self, builders: list[OutputBuilder], ended: float) -> Timings:
        tokens, total = sum(len(builder.raw_ids) for builder in builders), ended - self._started
        if not tokens:
            return Timings(None, None, total)
        if self._first_step is None or tokens <= len(builders):
            return Timings((self._first_step or ended) - self._started, tokens / total, total)
        return Timings(
            self._first_step - self._started, (tokens - len(builders)) / (ended - self._first_step), total
        )

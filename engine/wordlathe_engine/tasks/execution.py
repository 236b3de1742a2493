"""Running one call on one runner, and turning what comes back into events."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from wordlathe_engine.backends.interface import Call, Ended, Read, Step
from wordlathe_engine.backends.recording import CallRecord
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.protocol import StopStringChecked
from wordlathe_engine.runner.runner import Exchange, Runner
from wordlathe_engine.sampling.request import Choice, Hypothesis
from wordlathe_engine.tasks.events import Event, Finished, Reading, Text
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.output_builder import OutputBuilder
from wordlathe_engine.tasks.run import Run, StopReason, Timings
from wordlathe_engine.tasks.token_request import Item

_CUT_SHORT = "The length limit cut a result short, so it does not follow the format to its end."


@dataclass
class _Row:
    item: Item
    started: float
    builders: list[OutputBuilder] = field(default_factory=list)
    first_step: float | None = None
    reused: int | None = None


class Execution:
    def __init__(self, loaded: LoadedModel, call: Call, items: Sequence[Item], started: float | None) -> None:
        """Without `started`, a row's time counts from when the model takes it up."""
        self._loaded, self._call, self._is_timed_by_row = loaded, call, started is None
        self._rows = {number: _Row(item, started or time.perf_counter()) for number, item in enumerate(items)}
        self._record = CallRecord(call)

    def run(self, runner: Runner, cancel: Cancel) -> Generator[Event | None]:
        """Yields None while there is nothing new."""
        if not cancel.is_set():
            exchange = runner.send(self._call)
            with closing(runner.replies(exchange)) as messages:
                for message in messages:
                    if cancel.is_set():
                        break
                    if isinstance(message, Step):
                        yield self._take(message, exchange)
                    elif isinstance(message, Read):
                        yield self._note_reading(message)
                    elif isinstance(message, Ended):
                        yield from self._finish(message.row, message.hypotheses)
                    else:
                        yield None
        for number in list(self._rows):
            yield from self._finish(number, None)

    def _builders(self, row: _Row, count: int) -> list[OutputBuilder]:
        row.builders = row.builders or [
            OutputBuilder(self._loaded, row.item.request, row.item.values) for _ in range(count)
        ]
        return row.builders

    def _note_reading(self, read: Read) -> Reading | None:
        row = self._rows[read.row]
        if row.reused is None:
            row.reused = read.done
            row.started = time.perf_counter() if self._is_timed_by_row else row.started
        return Reading(row.item.index, read.done, read.total) if row.item.prompt.reports_reading else None

    def _take(self, step: Step, exchange: Exchange) -> Text | None:
        row = self._rows[step.row]
        row.first_step = row.first_step or time.perf_counter()
        builder = self._builders(row, row.item.values["num_hypotheses"])[step.result]
        was_running = builder.stop_reason is None
        text = builder.push(step.choice)
        is_found = was_running and builder.stop_reason == "stop_string"
        if is_found or self._call.lockstep:
            exchange.say(StopStringChecked(step.row, step.result, is_found))
        if is_found:
            self._record.note_stop_string(step.row, step.result, len(builder.raw_ids))
        return Text(row.item.index, step.result, text) if text else None

    def _finish(self, number: int, hypotheses: list[Hypothesis] | None) -> Iterator[Event]:
        """`hypotheses` is None for a row that was cancelled."""
        row, loaded, outputs = self._rows.pop(number), self._loaded, []
        item, is_whole = row.item, hypotheses and not row.item.request.decoding.is_streamed
        count = len(hypotheses) if hypotheses and is_whole else item.values["num_hypotheses"]
        for result, builder in enumerate(self._builders(row, count)):
            if hypotheses and is_whole:
                hypothesis: Hypothesis | None = hypotheses[result]
                unsent = self._push_whole(builder, item, hypotheses[result])
            else:
                # CTranslate2 sorts its results by score; ours stay in the order they were streamed.
                hypothesis = next((each for each in hypotheses or () if each.ids == builder.raw_ids), None)
                unsent = ""
            reason = "cancelled" if hypotheses is None else _limit_reason(item, builder)
            held, output = builder.finish(reason, hypothesis)
            outputs.append(output)
            if unsent + held:
                yield Text(item.index, result, unsent + held)
        is_cut = item.request.decoding.grammar and any(
            each.stop_reason in ("length", "context") for each in outputs
        )
        run = Run(
            model=loaded.model.name,
            revision=loaded.model.revision,
            device=loaded.device,
            compute_type=loaded.compute_type,
            backend=loaded.backend,
            prompt=item.prompt.text,
            options=dict(item.values),
            outputs=outputs,
            timings=_timings(row),
            request=item.request,
            notices=list(dict.fromkeys([*item.notices, *[_CUT_SHORT] * bool(is_cut)])),
            reused_tokens=row.reused or 0,
            **self._record.run_fields(number),
        )
        yield Finished(item.index, run)

    def _push_whole(self, builder: OutputBuilder, item: Item, hypothesis: Hypothesis) -> str:
        unknown = self._loaded.text.target.unknown_id if item.values["replace_unknowns"] else None
        return "".join(
            builder.push(Choice(token), self._attended_text(item, hypothesis, at) if token == unknown else "")
            for at, token in enumerate(hypothesis.ids)
        )

    def _attended_text(self, item: Item, hypothesis: Hypothesis, at: int) -> str:
        assert hypothesis.attention
        source, ids, weights = self._loaded.text.source, item.request.ids, hypothesis.attention[at]
        words = range(len(source.opening), len(ids) - len(source.closing))
        position = max(words, key=weights.__getitem__)
        unreadable = source.unreadable(item.prompt.text)
        nth = ids[:position].count(ids[position])
        if ids[position] == source.unknown_id and nth < len(unreadable):
            return unreadable[nth]
        return source.label(ids[position]).strip()


def _limit_reason(item: Item, builder: OutputBuilder) -> StopReason:
    prefix = len(item.request.target_prefix) - item.request.hidden
    return "length" if len(builder.raw_ids) - prefix >= item.values["max_length"] else "context"


def _timings(row: _Row) -> Timings:
    ended, results = time.perf_counter(), len(row.builders)
    tokens, total = sum(len(builder.raw_ids) for builder in row.builders), ended - row.started
    if not tokens:
        return Timings(None, None, total)
    if row.first_step is None or tokens <= results:
        return Timings((row.first_step or ended) - row.started, tokens / total, total)
    return Timings(row.first_step - row.started, (tokens - results) / (ended - row.first_step), total)

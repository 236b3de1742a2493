"""The decoding loop: every running row takes its next step together, and new rows join between steps."""

from collections import deque
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from wordlathe_engine.backends.interface import Channel, Done, Ended, Load, Read, Step
from wordlathe_engine.backends.step.attention import Extension
from wordlathe_engine.backends.step.decoder import Decoder
from wordlathe_engine.backends.step.slots import Slots
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.sizes import available_memory
from wordlathe_engine.sampling.request import Choice, Hypothesis, TokenRequest
from wordlathe_engine.sampling.search import Ask, ResultWriter, Search

_MOST_SLOTS = 64
_JOINS_A_STEP = 16
"""A row with more tokens than this to read reads them alone."""


@dataclass(eq=False)
class _Job:
    requests: list[TokenRequest]
    channel: Channel
    waiting: deque[tuple[int, int]]
    """Rows and results."""
    results: dict[int, dict[int, list[Hypothesis]]] = field(default_factory=dict)
    used_slots: set[int] = field(default_factory=set)


@dataclass(eq=False)
class _Row:
    job: _Job
    number: int
    result: int
    slots: list[int]
    search: Search
    extensions: list[Extension] = field(default_factory=list)

    @property
    def request(self) -> TokenRequest:
        return self.job.requests[self.number]

    @property
    def unread(self) -> int:
        return len(self.extensions[0].ids)


class Loop:
    def __init__(self, decoder: Decoder, load: Load, state_bytes: int) -> None:
        self._decoder, self._model = decoder, load.model
        self._slots = Slots(decoder.layout, load.cache_bytes)
        self._places = state_bytes // decoder.layout.state_bytes_per_token
        self._jobs: deque[_Job] = deque()
        self._rows: list[_Row] = []
        self._read_since_step = 0

    def start(self, requests: list[TokenRequest], channel: Channel) -> None:
        waiting = ((row, result) for row, each in enumerate(requests) for result in range(_searches(each)))
        self._jobs.append(_Job(requests, channel, deque(waiting)))

    def advance(self) -> bool:
        for row in list(self._rows):
            if row.job.channel.is_stopped or (row.number, row.result) in row.job.channel.ended_results:
                self._end(row, [])
        self._admit()
        readers = [row for row in self._rows if row.unread > _JOINS_A_STEP]
        writers = [row for row in self._rows if row.unread <= _JOINS_A_STEP]
        if writers and (not readers or self._read_since_step >= 2 * self._decoder.chunk):
            self._read_since_step = 0
            self._step(writers)
        elif readers:
            self._read(min(readers, key=lambda row: row.unread))
        for job in list(self._jobs):
            if (job.channel.is_stopped or not job.waiting) and not any(row.job is job for row in self._rows):
                self._close(job, Done(self._slots.cached_bytes))
        if not self._jobs:
            self._slots.shrink()
        return bool(self._jobs)

    def fail_all(self, error: WordlatheError) -> None:
        for job in list(self._jobs):
            self._close(job, error)

    def _admit(self) -> None:
        """The jobs take turns. A job's next row waits while another reads, and then shares what it read."""
        passed_over = 0
        while passed_over < len(self._jobs):
            job = self._jobs[0]
            own = [row for row in self._rows if row.job is job]
            if job.waiting and not job.channel.is_stopped and all(row.unread <= _JOINS_A_STEP for row in own):
                request = job.requests[job.waiting[0][0]]
                if _fits_batch(request, own):
                    if not self._has_room(request):
                        return  # It keeps its turn, so that smaller rows cannot starve it.
                    self._jobs.rotate(-1)
                    self._begin(job, *job.waiting.popleft())
                    passed_over = 0
                    continue
            self._jobs.rotate(-1)
            passed_over += 1

    def _has_room(self, request: TokenRequest) -> bool:
        """The size of a batch changes no result, so it may also follow the memory that is free."""
        if not self._rows:
            return True
        width, running = request.decoding.beam_size, (row.request for row in self._rows)
        slots = self._slots.in_use + width
        longest = max(len(each.ids) + each.max_length for each in (request, *running))
        row_bytes = width * longest * self._decoder.layout.state_bytes_per_token
        return slots <= _MOST_SLOTS and slots * longest <= self._places and row_bytes < available_memory()

    def _begin(self, job: _Job, number: int, result: int) -> None:
        request = job.requests[number]
        prompt = np.array(request.ids, np.int64)
        report = partial(_send_step, job.channel, number, result) if request.decoding.is_streamed else _ignore
        writer = ResultWriter(self._model, request, result, report, self._spare_tokens)
        search = writer.search() if request.max_length else _only_read(prompt)
        row = _Row(job, number, result, self._slots.claim(request.decoding.beam_size, prompt), search)
        job.used_slots.update(row.slots)
        self._rows.append(row)
        self._resume(row, None)
        if row in self._rows and not result:
            job.channel.send(Read(number, row.extensions[0].start, len(prompt)))

    def _spare_tokens(self, are_certain: bool) -> int:
        """In a batch, a wrong guess would take time from the other rows."""
        return _JOINS_A_STEP - 1 if are_certain or len(self._rows) == 1 else 0

    def _read(self, row: _Row) -> None:
        (whole,) = row.extensions
        self._read_since_step += min(row.unread, self._decoder.chunk)
        if row.unread <= self._decoder.chunk:
            self._step([row])
            return
        count = min(self._decoder.chunk, whole.wanted[0])
        self._decoder.extend(self._slots.state, [Extension(whole.slot, whole.start, whole.ids[:count], ())])
        wanted = [place - count for place in whole.wanted]
        row.extensions = [Extension(whole.slot, whole.start + count, whole.ids[count:], wanted)]
        row.job.channel.send(Read(row.number, whole.start + count, len(row.request.ids)))

    def _step(self, rows: list[_Row]) -> None:
        logits = self._decoder.extend(self._slots.state, [each for row in rows for each in row.extensions])
        for row in rows:
            count = sum(len(each.wanted) for each in row.extensions)
            own, logits = logits[:count], logits[count:]
            if row in self._rows:  # Another row of its job may have failed.
                self._resume(row, own)

    def _resume(self, row: _Row, logits: np.ndarray | None) -> None:
        try:
            ask = next(row.search) if logits is None else row.search.send(logits)
            row.extensions = self._slots.extensions(row.slots, ask)
        except StopIteration as end:
            self._end(row, end.value)
        except WordlatheError as error:
            self._close(row.job, error)

    def _end(self, row: _Row, hypotheses: list[Hypothesis]) -> None:
        job = row.job
        self._release(row)
        results = job.results.setdefault(row.number, {})
        results[row.result] = hypotheses
        if len(results) == _searches(row.request) and not job.channel.is_stopped:
            job.channel.send(Ended(row.number, [each for at in sorted(results) for each in results[at]]))
            del job.results[row.number]

    def _release(self, row: _Row) -> None:
        self._rows.remove(row)
        # A sweep's many rows would only push the chats out of the cache.
        self._slots.release(
            row.slots, row.request.decoding.cache_static_prompt and len(row.job.requests) == 1
        )

    def _close(self, job: _Job, last_word: Done | WordlatheError) -> None:
        for row in [row for row in self._rows if row.job is job]:
            self._release(row)
        if not all(request.decoding.cache_static_prompt for request in job.requests):
            self._slots.forget(job.used_slots)
        self._jobs.remove(job)
        job.channel.send(last_word)


def _searches(request: TokenRequest) -> int:
    decoding = request.decoding
    return decoding.num_hypotheses if decoding.beam_size == 1 or decoding.return_alternatives else 1


def _fits_batch(request: TokenRequest, running: list[_Row]) -> bool:
    decoding = request.decoding
    prompts = {id(each): len(each.ids) for each in (request, *(row.request for row in running))}
    size = sum(prompts.values()) if decoding.batch_type == "tokens" else len(prompts)
    return len(prompts) == 1 or not 0 < decoding.max_batch_size < size


def _only_read(prompt: np.ndarray) -> Search:
    yield Ask([prompt])
    return []


def _send_step(channel: Channel, row: int, result: int, choice: Choice) -> None:
    channel.send(Step(row, result, choice))


def _ignore(_: Choice) -> None:
    pass

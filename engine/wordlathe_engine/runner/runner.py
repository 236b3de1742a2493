"""The parent's handle on one runner process. It outlives crashes and restarts of the process."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from wordlathe_engine.child import Child, ChildDied
from wordlathe_engine.child.link import Returned
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.runner.launch import launch
from wordlathe_engine.runner.prompt_cache import WORTH_CACHING, PromptCache
from wordlathe_engine.runner.protocol import Call, Done, Errand, Load, Loaded, Step, Stop, Verdict

_GRACE_S = 0.05
_POLL_S = 0.01
# Each time this process wakes it holds up the model's threads, and while tokens come they wake it anyway.
_STREAM_POLL_S = 0.05


class Runner:
    """Methods that wait yield None every few milliseconds, so the caller can give up or do other work."""

    def __init__(self, load: Load, environment: Mapping[str, str], cache_bytes: int) -> None:
        self.load = load
        self.loaded: Loaded | None = None
        self.cache = PromptCache(cache_bytes, load.model.cache_bytes_per_token)
        self._environment = environment
        self._child: Child | None = None
        self._unanswered: deque[Load | Call | Errand] = deque()
        self._is_decoding = False
        self._tokens_to_read = 0

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def start(self) -> Child:
        """Begin loading, unless the process is there already."""
        if self._child and not self._child.alive:
            self.close()
        if self._child is None:
            self._child = launch(self._environment)
            self._post(self.load)
        return self._child

    def close(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None
        self._unanswered.clear()
        self.cache.clear()

    def ready(self, prompt: Sequence[int] = ()) -> Iterator[None]:
        """Wait until the model is loaded and free. Earlier work is awaited only if it helps with `prompt`."""
        self._collect(_GRACE_S)
        if self._is_reading_other_than(prompt):
            self.close()
        self.start()
        while self._unanswered:
            is_loading = isinstance(self._unanswered[0], Load)
            try:
                self._receive()
            except WordlatheError:
                if is_loading:
                    raise
                self.close()  # Work that nobody waits for has failed. That is not this request's loss.
                self.start()
            yield None

    def run(self, call: Call) -> Generator[Step | Done | None, None, None]:
        """Exhaust `ready` first. Closing the generator early abandons the call."""
        self._post(call)
        try:
            while self._unanswered:
                is_streaming = self._is_decoding and not call.lockstep
                message = self._receive(_STREAM_POLL_S if is_streaming else _POLL_S)
                assert not isinstance(message, Loaded | Returned)
                yield message
        finally:
            if self._unanswered:
                self._abandon(call)

    def ask(self, errand: Errand) -> Generator[None, None, Any]:
        """Closing the generator early leaves the errand to finish unheard, so keep errands short."""
        yield from self.ready()
        self._post(errand)
        while not isinstance(message := self._receive(), Returned):
            yield None
        return message.value

    def answer(self, end_row: bool) -> None:
        if self._child:
            self._child.send(Verdict(end_row))

    def prepare(self, ids: Sequence[int]) -> None:
        """Have the runner read and cache `ids` in the background, if that is worth it."""
        ids = list(ids[: self.cache.capacity])
        self._collect(0)
        self.start()
        if len(ids) - self.cache.longest_start(ids) < WORTH_CACHING:
            return
        if self._is_reading_other_than(ids) or (self.cache.used_bytes and not self.cache.has_room(len(ids))):
            self.close()
            self.start()
        if self.cache.has_room(len(ids)) and all(isinstance(owed, Load) for owed in self._unanswered):
            arguments = {"max_length": 1, "include_prompt_in_result": False, "cache_static_prompt": True}
            self._post(Call([ids[-1:]], arguments, static_prompt=ids))

    def is_busy(self) -> bool:
        self._collect(0)
        return bool(self._unanswered)

    def _post(self, message: Load | Call | Errand) -> None:
        assert self._child
        if isinstance(message, Call):
            cached = self.cache.longest_start(message.static_prompt)
            unread = 0 if cached == len(message.static_prompt) else len(message.static_prompt)
            self._tokens_to_read = unread + sum(map(len, message.rows))
            self._is_decoding = False
            if message.fills_cache:
                self.cache.add(message.static_prompt)
        self._unanswered.append(message)
        self._child.send(message)

    def _receive(self, timeout: float = _POLL_S) -> Step | Done | Loaded | Returned | None:
        assert self._child
        try:
            message: Step | Done | Loaded | Returned | None = self._child.receive(timeout)
        except WordlatheError as error:
            # After any failure the cache's content is unknown, and a GPU may be left in a bad state.
            self.close()
            if isinstance(error, ChildDied):
                raise ChildDied(error.cause.replace("A background", "The model's"), error.next_step) from None
            raise
        if isinstance(message, Step):
            self._is_decoding = True
        elif message is not None:
            self._unanswered.popleft()
        if isinstance(message, Loaded):
            self.loaded = message
        return message

    def _collect(self, wait_s: float) -> None:
        """Take in the answers to abandoned and background calls."""
        deadline = time.monotonic() + wait_s
        try:
            while self._unanswered:
                left = max(0.0, deadline - time.monotonic())
                if self._receive(left) is None:
                    return
        except WordlatheError:
            if self.loaded is None:
                raise

    def _is_reading_other_than(self, prompt: Sequence[int]) -> bool:
        """Whether the runner is in a long prefill that `prompt` cannot use."""
        call = self._unanswered[-1] if self._unanswered else None
        if not isinstance(call, Call) or self._is_decoding or self._tokens_to_read <= WORTH_CACHING:
            return False
        return not (call.fills_cache and list(prompt[: len(call.static_prompt)]) == call.static_prompt)

    def _abandon(self, call: Call) -> None:
        assert self._child
        self._child.send(Stop())
        self._collect(_GRACE_S)
        # A prefill that fills the cache is left to finish: Regenerate and Continue will want it.
        if self._unanswered and (not call.stream or self._is_reading_other_than(call.static_prompt)):
            self.close()
            self.start()

"""Speed and time left, worked out from a stream of progress reports."""

import time
from collections import deque
from collections.abc import Callable

from wordlathe_engine.models.sizes import format_bytes
from wordlathe_engine.progress import Progress

_WINDOW_S = 5.0
_SHORTEST_SAMPLE_S = 0.5


class Pace:
    """Feed it every report. It averages over the last few seconds up to now, so a stall shows as one."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._latest = Progress("")
        self._samples: deque[tuple[float, int]] = deque()

    def update(self, progress: Progress) -> None:
        if progress.stage != self._latest.stage or progress.done < self._latest.done:
            self._samples.clear()
        self._latest = progress
        self._samples.append((self._clock(), progress.done))
        self._forget()

    @property
    def rate(self) -> float | None:
        """Units a second, or None while it is too early to say."""
        self._forget()
        if not self._samples or (elapsed := self._clock() - self._samples[0][0]) < _SHORTEST_SAMPLE_S:
            return None
        return (self._latest.done - self._samples[0][1]) / elapsed

    @property
    def seconds_left(self) -> float | None:
        rate = self.rate
        return (self._latest.total - self._latest.done) / rate if rate and self._latest.total else None

    def describe(self) -> str:
        """For example "120 MB of 724 MB · 12 MB/s · 50 s left". Empty when the amount of work is unknown."""
        latest, parts = self._latest, []
        if latest.total and latest.unit == "bytes":
            parts.append(f"{format_bytes(latest.done)} of {format_bytes(latest.total)}")
            if (rate := self.rate) is not None:
                parts.append(f"{format_bytes(rate)}/s")
        elif latest.total:
            parts.append(f"{latest.done / latest.total:.0%}")
        if left := self.seconds_left:
            parts.append(f"{_duration(left)} left")
        return " · ".join(parts)

    def _forget(self) -> None:
        while len(self._samples) > 1 and self._samples[1][0] <= self._clock() - _WINDOW_S:
            self._samples.popleft()


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"

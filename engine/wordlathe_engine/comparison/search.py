"""Finding the best settings by successive halving: the better half go on, with twice as many cases."""

import random
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wordlathe_engine.comparison.running import CellEnded, CellRunner, SweepEvent
from wordlathe_engine.comparison.search_space import changes, distinct_settings, split
from wordlathe_engine.comparison.sweep import Cell
from wordlathe_engine.comparison.table import ResultTable, SearchState
from wordlathe_engine.engine import Engine
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks.run import Run

type SearchEvent = SweepEvent | SearchState
START = 0
_FIRST_CASES, _CELLS_AT_ONCE = 4, 24
# Shares of the budget: until when new settings are tried, and until when the search goes on.
_ADMISSION_ENDS, _SEARCH_ENDS = 0.35, 0.65
_SAFE_WITHIN_CASES = 2


class _Deadline(Cancel):
    """Set when the user stops, or when the time is up."""

    def __init__(self, cancel: Cancel, ends: float) -> None:
        super().__init__()
        self._cancel, self.ends = cancel, ends

    def is_set(self) -> bool:
        return super().is_set() or self._cancel.is_set() or time.monotonic() >= self.ends


def run_search(
    engine: Engine, table: ResultTable, cancel: Cancel, known: Mapping[Cell, Run] | None = None
) -> Generator[SearchEvent]:
    """Cells that `table` has already are not run again. It is only read, and only at the start."""
    with CellRunner(engine, table.sweep, known) as runner:
        yield from _Search(runner, table.copy(), distinct_settings(table.sweep, engine.loaded), cancel).run()


class _Search:
    def __init__(self, runner: CellRunner, table: ResultTable, settings: list[int], cancel: Cancel) -> None:
        self._settings = settings
        self._runner, self._table, self._cancel = runner, table, cancel
        self._sweep = table.sweep
        self._began = time.monotonic()
        self._cells_run = 0
        searched, held_out = split(table.sweep)
        # A leader that has seen held-out cases stays the leader, or they would have a say in it.
        self._state = (
            table.search
            if table.search and table.search.leader is not None
            else SearchState("", searched, held_out, candidates=len(settings))
        )

    def run(self) -> Generator[SearchEvent]:
        leader = self._state.leader
        if leader is None:
            leader = yield from self._race()
        if self._cancel.is_set():
            return
        held_out = self._state.held_out
        yield self._update(stage=f"Checking on {len(held_out):,} held-out cases", leader=leader)
        yield from self._run_cases(sorted({START, leader}), held_out, self._deadline(1))
        if not self._cancel.is_set():
            yield self._update(stage="", is_done=True)

    def _race(self) -> Generator[SearchEvent, None, int]:
        cases, deadline, seen = self._state.searched, self._deadline(_SEARCH_ENDS), _FIRST_CASES
        alive = yield from self._admit(cases[:seen], deadline)
        while seen < len(cases) and len(alive) > 1 and not deadline.is_set():
            coming = cases[seen : 2 * seen]
            kept = self._survivors(alive, cases[:seen], len(coming), deadline)
            dropped = [*self._state.dropped, *(setting for setting in alive if setting not in kept)]
            alive, seen = kept, seen + len(coming)
            yield self._update(stage=f"The best {len(alive):,} on {seen:,} cases", dropped=dropped)
            if len(alive) > 1:
                yield from self._run_cases(alive, coming, deadline)
        shared = [case for case in cases if all(self._has_run(setting, [case]) for setting in alive)]
        return max(alive, key=lambda setting: self._merit(setting, shared), default=START)

    def _admit(self, cases: list[int], deadline: _Deadline) -> Generator[SearchEvent, None, list[int]]:
        """The first round. Where there is no time for every setting, those that it tries are a random few."""
        between = self._settings[1:-1]
        others = random.Random(0).sample(between, len(between))
        order = [*dict.fromkeys([self._settings[-1], START, *others])]  # The last makes most changes at once.
        tried: list[int] = []
        size = max(1, _CELLS_AT_ONCE // (len(cases) * self._sweep.samples))
        for at in range(0, len(order), size):
            if deadline.is_set() or (tried and self._deadline(_ADMISSION_ENDS).is_set()):
                break
            group = order[at : at + size]
            yield self._update(
                stage=f"Trying {len(order):,} settings on {len(cases)} cases", tried=tried + group
            )
            yield from self._run_cases(group, cases, deadline)
            tried += [setting for setting in group if self._has_run(setting, cases)]
        yield self._update(tried=tried)
        return tried

    def _survivors(self, alive: list[int], cases: list[int], coming: int, deadline: _Deadline) -> list[int]:
        """The better half, and any that is close behind the best, as far as there is time for them."""
        merits = {setting: self._merit(setting, cases) for setting in alive}
        ranked = sorted(alive, key=merits.__getitem__, reverse=True)
        least = merits[ranked[0]][0] - _SAFE_WITHIN_CASES
        kept = [each for at, each in enumerate(ranked) if 2 * at < len(ranked) or merits[each][0] > least]
        if not self._cells_run:
            return kept
        now = time.monotonic()
        each_s = (now - self._began) / self._cells_run * coming * self._sweep.samples
        return kept[: max(2, int((deadline.ends - now) / each_s))]

    def _merit(self, setting: int, cases: list[int]) -> tuple[float, float, bool, int, int]:
        """Cases passed, then partial credit. Of equals, one that is greedy, then one that changes least."""
        results = [self._table.results[cell] for cell in self._cells([setting], cases)]
        verdicts = [result.verdict for result in results if result.verdict]
        options = self._sweep.settings[setting].options
        return (
            sum(verdict.passed for verdict in verdicts) / self._sweep.samples,
            round(sum(verdict.score for verdict in verdicts), 6),
            options.get("sampling_topk") == 1 or options.get("sampling_temperature") == 0,
            -changes(self._sweep, setting),
            -setting,
        )

    def _run_cases(self, settings: list[int], cases: list[int], deadline: _Deadline) -> Iterator[SweepEvent]:
        """A few cases at a time, so that whenever time runs out the settings have had the same ones."""
        size = max(1, _CELLS_AT_ONCE // (len(settings) * self._sweep.samples))
        for at in range(0, len(cases), size):
            if deadline.is_set():
                return
            cells = [
                cell
                for cell in self._cells(settings, cases[at : at + size])
                if cell not in self._table.results
            ]
            for event in self._runner.run(cells, deadline):
                if isinstance(event, CellEnded):
                    self._table.add(event, None)
                    self._cells_run += 1
                yield event

    def _cells(self, settings: Sequence[int], cases: Sequence[int]) -> list[Cell]:
        samples = range(self._sweep.samples)
        return [Cell(setting, case, sample) for setting in settings for case in cases for sample in samples]

    def _has_run(self, setting: int, cases: list[int]) -> bool:
        return all(cell in self._table.results for cell in self._cells([setting], cases))

    def _deadline(self, share: float) -> _Deadline:
        return _Deadline(self._cancel, self._began + share * self._sweep.budget_s)

    def _update(self, **changes: Any) -> SearchState:
        self._state = replace(self._state, **changes)
        return self._state

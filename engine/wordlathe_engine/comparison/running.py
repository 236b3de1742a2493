"""Running a sweep: equivalent cells once, samples as rows of a batch, and settings side by side."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

from wordlathe_engine.comparison.metrics import measure
from wordlathe_engine.comparison.sweep import Cell, Sweep
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.options.rules import is_greedy
from wordlathe_engine.options.table import MAX_SEED
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.calls import group_into_batches
from wordlathe_engine.tasks.events import Event, Finished, Text
from wordlathe_engine.tasks.generate import run_batch, settle_options
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt, build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.message import Message

_STEPS_WORTH_MORE_RUNNERS = 128
_SEED_STRIDE = 1_000_003


@dataclass(frozen=True)
class CellText:
    cell: Cell
    text: str


@dataclass(frozen=True)
class CellEnded:
    cell: Cell
    run: Run | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    problem: str = ""
    same_as: Cell | None = None
    """The equivalent cell that was run in its place."""


SweepEvent: TypeAlias = Progress | CellText | CellEnded


def run_sweep(engine: Engine, sweep: Sweep, cancel: Cancel) -> Generator[SweepEvent, None, None]:
    """A loaded `engine` keeps its model: any other is loaded beside it. Cancelled cells just do not end."""
    by_model: dict[str, list[Cell]] = defaultdict(list)
    for cell in sweep.cells:
        setting = sweep.settings[cell.setting]
        by_model[json.dumps([setting.model, setting.loading], sort_keys=True)].append(cell)
    for cells in by_model.values():
        setting = sweep.settings[cells[0].setting]
        with Engine(engine.library) as spare:
            chosen = (
                engine
                if engine.loaded is None or engine.has_loaded(setting.model, setting.loading)
                else spare
            )
            try:
                yield from chosen.load(setting.model, setting.loading, cancel=cancel)
            except Cancelled:
                return
            except WordlatheError as error:
                yield from (CellEnded(cell, problem=str(error)) for cell in cells)
                continue
            yield from _ModelSweep(chosen, sweep, cancel).run(cells)
        if cancel.is_set():
            return


class _ModelSweep:
    def __init__(self, engine: Engine, sweep: Sweep, cancel: Cancel) -> None:
        self._loaded, self._pool = engine.ready()
        self._sweep = sweep
        self._cancel = cancel
        self._run_cells: list[Cell] = []
        self._twins: dict[Cell, list[Cell]] = defaultdict(list)
        self._settled: dict[int, tuple[dict[str, Any], str]] = {}
        self._notices: dict[int, list[str]] = {}

    def run(self, cells: list[Cell]) -> Generator[SweepEvent, None, None]:
        groups: dict[str, tuple[dict[str, Any], dict[int, Prompt]]] = {}
        yield from self._sort_out(cells, groups)
        jobs, steps = [], 0
        for values, prompts in groups.values():
            for number, batch in enumerate(self._batches(prompts, values)):
                # Samples of one prompt that land in different calls must not share a seed.
                stride = _SEED_STRIDE * number if self._sweep.samples > 1 else 0
                jobs.append(
                    partial(self._job, batch, values | {"seed": (values["seed"] + stride) % (MAX_SEED + 1)})
                )
                steps += values["max_length"]
        with closing(self._pool.spread(jobs, is_long=steps >= _STEPS_WORTH_MORE_RUNNERS)) as events:
            for event in events:
                if self._cancel.is_set():
                    return
                yield from self._report(event)

    def _sort_out(
        self, cells: list[Cell], groups: dict[str, tuple[dict[str, Any], dict[int, Prompt]]]
    ) -> Iterator[CellEnded]:
        """Gathers the cells that must run into `groups` of equal options, and yields those that cannot."""
        first_of_kind: dict[tuple[str, str, int], Cell] = {}
        for cell in cells:
            if self._cancel.is_set():
                return
            try:
                values, key = self._values(cell.setting)
                text = self._sweep.cases[cell.case].prompt
                twin = first_of_kind.get(kind := (key, text, 0 if is_greedy(values) else cell.sample))
                if twin:
                    self._twins[twin].append(cell)
                    continue
                prompt = _prompt(self._loaded, self._sweep, text, values)
            except UsageError as error:
                yield CellEnded(cell, problem=str(error))
                continue
            first_of_kind[kind] = cell
            groups.setdefault(key, (values, {}))[1][len(self._run_cells)] = prompt
            self._run_cells.append(cell)

    def _values(self, setting: int) -> tuple[dict[str, Any], str]:
        """The options that will run, and a key that equivalent settings share."""
        if setting not in self._settled:
            chosen = self._sweep.settings[setting].options
            values, self._notices[setting] = settle_options(self._loaded, chosen, several_prompts=True)
            if chosen.get("seed") is None or is_greedy(values):
                values["seed"] = self._sweep.seed
            if values["num_hypotheses"] > 1:
                self._notices[setting].append(
                    "A cell shows only the first of its results. Use samples for more."
                )
            values["return_scores"] = True  # For the mean log-probability.
            self._settled[setting] = values, json.dumps(values)
        return self._settled[setting]

    def _batches(self, prompts: dict[int, Prompt], values: dict[str, Any]) -> Iterator[dict[int, Prompt]]:
        indices, members = list(prompts), list(prompts.values())
        for batch in group_into_batches(self._loaded, members, values):
            yield {indices[at]: members[at] for at in batch}

    def _job(
        self, batch: dict[int, Prompt], values: dict[str, Any], runner: Runner
    ) -> Generator[Event | CellEnded | None, None, None]:
        try:
            yield from run_batch(self._loaded, batch, values, [], self._cancel, None, runner)
        except WordlatheError as error:  # A crash costs only this batch.
            yield from (CellEnded(self._run_cells[index], problem=str(error)) for index in batch)

    def _report(self, event: Event | CellEnded) -> Iterator[SweepEvent]:
        if isinstance(event, Text) and event.result == 0:
            yield CellText(self._run_cells[event.index], event.text)
        elif isinstance(event, CellEnded):
            yield from (replace(event, cell=cell) for cell in (event.cell, *self._twins[event.cell]))
        elif isinstance(event, Finished):
            first = self._run_cells[event.index]
            for cell in (first, *self._twins[first]):
                run = replace(event.run, notices=self._notices[cell.setting] + event.run.notices)
                metrics = measure(run, self._sweep.cases[cell.case].reference)
                yield CellEnded(cell, run, metrics, same_as=None if cell == first else first)


def _prompt(loaded: LoadedModel, sweep: Sweep, text: str, values: dict[str, Any]) -> Prompt:
    system = [Message("system", sweep.system)] if sweep.system else []
    return build_prompt(loaded, Request([*system, Message("user", text)] if sweep.chat else text), values)

"""Running a sweep's cells: a model's all at once, and equivalent ones only once."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Self

from wordlathe_engine.comparison.axes import MODEL
from wordlathe_engine.comparison.checks import CheckResult
from wordlathe_engine.comparison.metrics import answer_of, measure
from wordlathe_engine.comparison.sweep import Cell, Setting, Sweep
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.models.model import short_name
from wordlathe_engine.options import GENERATION_OPTIONS, review
from wordlathe_engine.options.rules import is_greedy, searches_beams
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks.events import Failed, Finished, Text
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt, build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.prompt_template import name_key, places
from wordlathe_engine.text.reasoning import can_think

_SPARE_TOKENS = 8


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
    verdict: CheckResult | None = None


@dataclass(frozen=True)
class Loading:
    model: str
    progress: Progress


type SweepEvent = Loading | CellText | CellEnded


@dataclass(frozen=True)
class _Settled:
    """A setting's options as they will run."""

    values: dict[str, Any]
    key: str
    """Shared by equivalent settings."""
    notices: list[str]
    moot: list[str]
    """What the engine will say of values that the sweep, not the user, chose."""


def run_sweep(
    engine: Engine,
    sweep: Sweep,
    cancel: Cancel,
    cells: Iterable[Cell] | None = None,
    known: Mapping[Cell, Run] | None = None,
) -> Generator[SweepEvent]:
    with CellRunner(engine, sweep, known) as runner:
        yield from runner.run(sweep.cells if cells is None else cells, cancel)


def exact_prompt(loaded: LoadedModel, sweep: Sweep, cell: Cell) -> Prompt:
    setting = sweep.settings[cell.setting]
    values = _settle(loaded, sweep, setting).values
    return build_prompt(loaded, Request(setting.prompt(sweep.cases[cell.case])), values)


class CellRunner:
    """A loaded `engine` keeps its model: any other is loaded beside it, one at a time, until this closes."""

    def __init__(self, engine: Engine, sweep: Sweep, known: Mapping[Cell, Run] | None = None) -> None:
        """`known` runs are checked again, but not run again."""
        self._known = known or {}
        self._engine, self._spare = engine, Engine(engine.library)
        self._sweep = sweep
        self._hosts: dict[str, Engine] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spare.close()

    def run(self, cells: Iterable[Cell], cancel: Cancel) -> Generator[SweepEvent]:
        """Cancelled cells just do not end."""
        keys = [json.dumps([each.model, each.loading], sort_keys=True) for each in self._sweep.settings]
        by_model: dict[str, list[Cell]] = defaultdict(list)
        for cell in cells:
            by_model[keys[cell.setting]].append(cell)
        for key, members in by_model.items():
            if cancel.is_set():
                return
            try:
                engine = yield from self._load(key, self._sweep.settings[members[0].setting], cancel)
            except Cancelled:
                return
            except WordlatheError as error:
                yield from (self._failed(cell, error) for cell in members)
            else:
                yield from self._generate(engine, members, cancel)

    def _load(self, key: str, setting: Setting, cancel: Cancel) -> Generator[Loading, None, Engine]:
        is_main = self._engine.loaded is None or self._engine.has_loaded(setting.model, setting.loading)
        engine = self._hosts.setdefault(key, self._engine if is_main else self._spare)
        if not engine.has_loaded(setting.model, setting.loading):
            # The user has not asked to download a model that only a preset names.
            fetch = setting.model in (self._sweep.model, setting.choices.get(MODEL))
            with closing(engine.load(setting.model, setting.loading, cancel=cancel, fetch=fetch)) as work:
                yield from (Loading(short_name(setting.model), progress) for progress in work)
        return engine

    def _generate(self, engine: Engine, cells: list[Cell], cancel: Cancel) -> Iterator[SweepEvent]:
        sweep, loaded = self._sweep, engine.loaded
        assert loaded
        settled: dict[int, _Settled] = {}
        requests: list[Request] = []
        twins: dict[object, list[Cell]] = defaultdict(list)
        for cell in cells:
            setting = sweep.settings[cell.setting]
            try:
                if cell.setting not in settled:
                    settled[cell.setting] = _settle(loaded, sweep, setting)
                prompt = setting.prompt(sweep.cases[cell.case])
            except UsageError as error:
                yield self._failed(cell, error)
                continue
            if (known := self._known.get(cell)) and known.revision == loaded.model.revision:
                yield self._finished(cell, cell, known, settled[cell.setting])
                continue
            values = settled[cell.setting].values
            sample = 0 if is_greedy(values) else cell.sample
            texts = prompt if isinstance(prompt, str) else tuple(turn.content for turn in prompt)
            if not (alike := twins[settled[cell.setting].key, texts, sample]):
                # With the same random numbers, all cases would be lucky or unlucky together.
                if not is_greedy(values) and setting.options.get("seed") is None:
                    sample += cell.case * sweep.samples
                requests.append(Request(prompt, values, keeps_log_probs=True, sample=sample))
            alike.append(cell)
        if not requests:
            return
        groups = list(twins.values())
        with closing(engine.generate_many(requests, cancel=cancel)) as events:
            for event in events:
                if cancel.is_set():
                    return
                if isinstance(event, Text) and event.result == 0:
                    yield CellText(groups[event.index][0], event.text)
                elif isinstance(event, Failed):
                    yield from (self._failed(cell, event.error) for cell in groups[event.index])
                elif isinstance(event, Finished):
                    for cell in (alike := groups[event.index]):
                        yield self._finished(cell, alike[0], event.run, settled[cell.setting])

    def _finished(self, cell: Cell, first: Cell, run: Run, settled: _Settled) -> CellEnded:
        case, check = self._sweep.cases[cell.case], self._sweep.check
        notices = [*settled.notices, *(each for each in run.notices if each not in settled.moot)]
        run = replace(run, notices=[*dict.fromkeys(notices)])
        metrics, verdict = measure(run, case.reference), None
        if check and check.applies_to(case):
            verdict = check.judge(answer_of(run), case.reference)
            metrics["pass_rate"] = float(verdict.passed)
        return CellEnded(cell, run, metrics, same_as=None if cell == first else first, verdict=verdict)

    def _failed(self, cell: Cell, error: WordlatheError) -> CellEnded:
        """It counts as wrong, or a setting could win by not running its hard cases."""
        check = self._sweep.check
        if check and check.applies_to(self._sweep.cases[cell.case]):
            return CellEnded(
                cell, None, {"pass_rate": 0}, str(error), verdict=CheckResult(False, 0, "could not run")
            )
        return CellEnded(cell, problem=str(error))


def _settle(loaded: LoadedModel, sweep: Sweep, setting: Setting) -> _Settled:
    situation = loaded.situation(several_prompts=True)
    judged = review(setting.options, situation)
    judged.refuse_conflicts()
    values = {option.name: judged.effective[option.name] for option in GENERATION_OPTIONS}
    if values["seed"] is None:
        values["seed"] = sweep.seed
    values["return_scores"] = True  # For the mean log-probability.
    notices = judged.notices()
    if values["num_hypotheses"] > 1:
        notices.append("A cell shows only the first of its results. Use samples for more.")
    may_think = values["thinking"] and can_think(loaded.text.chat_template or "")
    if (
        sweep.budget_s
        and sweep.check
        and sweep.check.kind == "exact"
        and not (may_think or searches_beams(values))
    ):
        # A token is at least a byte, so a longer result has failed already, and a search has no time for it.
        longest = max(len(case.reference.encode()) for case in sweep.cases) + _SPARE_TOKENS
        values["max_length"] = min(values["max_length"], max(longest, values["min_length"]))
    columns = set(map(name_key, sweep.cases[0].fields))
    notices += [
        f"The system prompt is the same for every case, so {{{name}}} stays as typed."
        for name in places(setting.system)
        if name_key(name) in columns
    ]
    return _Settled(values, json.dumps(values), notices, review(values, situation).notices())

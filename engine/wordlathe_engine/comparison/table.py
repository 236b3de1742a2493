"""A sweep's results so far."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple

from wordlathe_engine.comparison.checks import CheckResult
from wordlathe_engine.comparison.metrics import METRICS
from wordlathe_engine.comparison.running import CellEnded
from wordlathe_engine.comparison.sweep import Cell, Sweep
from wordlathe_engine.models.model import short_name
from wordlathe_engine.records import Count
from wordlathe_engine.text.sequences import shared_length


@dataclass(frozen=True)
class Result:
    text: str = ""
    run: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    problem: str = ""
    same_as: Cell | None = None
    stop_reason: str = ""
    seed: int | None = None
    notices: list[str] = field(default_factory=list)
    verdict: CheckResult | None = None

    @property
    def text_or_problem(self) -> str:
        return f"Cannot run. {self.problem}" if self.problem else self.text

    @property
    def outcome(self) -> str:
        """The verdict in words."""
        if self.verdict is None or self.verdict.passed:
            return "Pass" if self.verdict else ""
        return f"Fail: {self.verdict.why}" + ", cut off" * (self.stop_reason in ("length", "context"))


class Spread(NamedTuple):
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """One setting over all prompts. The spread is that of its seeds and samples."""

    setting: int
    label: str
    metrics: dict[str, Spread]


@dataclass(frozen=True)
class SearchState:
    """How far a search for the best settings has come."""

    stage: str = ""
    searched: list[Count] = field(default_factory=list)
    held_out: list[Count] = field(default_factory=list)
    """Cases that have no say in which setting leads."""
    candidates: Count = 0
    """How many of the settings really differ."""
    tried: list[Count] = field(default_factory=list)
    dropped: list[Count] = field(default_factory=list)
    leader: Count | None = None
    """Set once the search is over, and the held-out cases begin."""
    is_done: bool = False


class ResultTable:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.results: dict[Cell, Result] = {}
        self.baseline = 0
        self.search = SearchState() if sweep.budget_s else None

    @property
    def is_complete(self) -> bool:
        return self.search.is_done if self.search else len(self.results) == self.sweep.size

    def remaining(self) -> list[Cell]:
        """With those that could not run, since the cause may be gone."""
        return [cell for cell in self.sweep.cells if cell not in self.results or self.results[cell].problem]

    def add(self, ended: CellEnded, run_id: str | None) -> None:
        result = Result("", run_id, ended.metrics, ended.problem, ended.same_as, verdict=ended.verdict)
        if run := ended.run:
            output = run.outputs[0]
            result = replace(
                result,
                text=output.new_text,
                stop_reason=output.stop_reason,
                seed=run.options["seed"],
                notices=run.notices,
            )
        self.results[ended.cell] = result

    def copy(self) -> ResultTable:
        """For another thread to read while cells keep coming."""
        other = copy(self)
        other.results = dict(self.results)
        return other

    def label(self, cell: Cell) -> str:
        sweep = self.sweep
        case = [f"case {cell.case + 1}"] * (len(sweep.cases) > 1)
        return " · ".join(
            [sweep.label(cell.setting), *case, *[f"sample {cell.sample + 1}"] * (sweep.samples > 1)]
        )

    def notices(self) -> list[str]:
        """Each once. Among several models, each with the name of the one that it means."""
        sweep = self.sweep
        found = dict.fromkeys(
            (sweep.settings[cell.setting].model, notice)
            for cell, result in self.results.items()
            for notice in result.notices
        )
        return [
            f"{short_name(model)}: {notice}" if sweep.has_several_models else notice
            for model, notice in found
        ]

    def first_difference(self, cell: Cell) -> int | None:
        """The character where a text leaves its baseline's. None if it never does, or one is missing."""
        result, baseline = self.results.get(cell), self.results.get(cell._replace(setting=self.baseline))
        if not (result and baseline) or result.problem or baseline.problem or result.text == baseline.text:
            return None
        return shared_length(result.text, baseline.text)

    def groups(self) -> list[int]:
        """For each setting, the first that differs from it only by its seed."""
        first: dict[str, int] = {}
        return [
            first.setdefault(repr([value for name, value in setting.choices.items() if name != "seed"]), at)
            for at, setting in enumerate(self.sweep.settings)
        ]

    def summaries(self) -> list[Summary]:
        groups = self.groups()
        found: dict[int, dict[str, dict[tuple[int, int], list[float]]]] = {
            group: defaultdict(lambda: defaultdict(list)) for group in groups
        }
        for cell, result in self.results.items():
            for name, value in result.metrics.items():
                found[groups[cell.setting]][name][cell.setting, cell.sample].append(value)
        return [
            Summary(
                group,
                self.sweep.label(group, without="seed"),
                {name: _spread([*map(fmean, draws.values())]) for name, draws in metrics.items()},
            )
            for group, metrics in found.items()
        ]

    def records(self) -> list[dict[str, Any]]:
        """One flat record for each cell that has ended, in the sweep's order."""
        return [self.record(cell) for cell in sorted(self.results)]

    def record(self, cell: Cell) -> dict[str, Any]:
        result, case, setting = (
            self.results[cell],
            self.sweep.cases[cell.case],
            self.sweep.settings[cell.setting],
        )
        return {
            **setting.choices,
            "prompt": setting.text(case),
            "reference": case.reference,
            "sample": cell.sample + 1,
            "text": result.text,
            **{name: result.metrics.get(name) for name in METRICS if name not in ("pass_rate", "seconds")},
            "first_difference": self.first_difference(cell),
            "stop_reason": result.stop_reason,
            "seed_used": result.seed,
            "same_as": result.same_as and self.label(result.same_as),
            "problem": result.problem,
            "run": result.run,
            "passed": result.verdict and result.verdict.passed,
            "why_failed": result.verdict.why if result.verdict else "",
        }


def _spread(values: list[float]) -> Spread:
    return Spread(fmean(values), min(values), max(values))

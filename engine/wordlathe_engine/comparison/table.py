"""A sweep's results so far: its cells, their summary, and how history and files hold them."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from wordlathe_engine.comparison.axes import Axis, show_value
from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.metrics import METRICS
from wordlathe_engine.comparison.running import CellEnded
from wordlathe_engine.comparison.sweep import Cell, Sweep
from wordlathe_engine.history.records import Part
from wordlathe_engine.tasks.run import Run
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

    @property
    def text_or_problem(self) -> str:
        return f"Cannot run. {self.problem}" if self.problem else self.text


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


class Table:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.results: dict[Cell, Result] = {}
        self.baseline = 0

    def add(self, ended: CellEnded, run_id: str | None) -> Part:
        """Returns the cell as a part for history."""
        run, result = ended.run, Result(problem=ended.problem)
        if run:
            output = run.outputs[0]
            result = Result(
                output.new_text,
                run_id,
                ended.metrics,
                "",
                ended.same_as,
                output.stop_reason,
                run.options["seed"],
                run.notices,
            )
        self.results[ended.cell] = result
        details = {name: value for name, value in asdict(result).items() if name not in ("text", "run")}
        id = "cell-{}-{}-{}".format(*ended.cell)
        return Part(
            "assistant",
            result.text,
            f"case-{ended.cell.case}",
            run_id,
            details | {"cell": ended.cell, "label": self.label(ended.cell)},
            id,
        )

    def label(self, cell: Cell) -> str:
        sweep = self.sweep
        places = [f"prompt {cell.case + 1}"] * (len(sweep.cases) > 1) + [f"sample {cell.sample + 1}"] * (
            sweep.samples > 1
        )
        return " · ".join([sweep.label(cell.setting), *places])

    def first_difference(self, cell: Cell) -> int | None:
        """The character where a text leaves its baseline's. None if it never does, or one is missing."""
        result, baseline = self.results.get(cell), self.results.get(cell._replace(setting=self.baseline))
        if not (result and baseline) or result.problem or baseline.problem or result.text == baseline.text:
            return None
        return shared_length(result.text, baseline.text)

    def summaries(self) -> list[Summary]:
        labels = [self.sweep.label(setting, without="seed") for setting in range(len(self.sweep.settings))]
        kinds = [
            repr([value for name, value in setting.choices.items() if name != "seed"])
            for setting in self.sweep.settings
        ]
        found: dict[str, dict[str, dict[tuple[int, int], list[float]]]] = {
            kind: defaultdict(lambda: defaultdict(list)) for kind in kinds
        }
        for cell, result in self.results.items():
            for name, value in result.metrics.items():
                found[kinds[cell.setting]][name][cell.setting, cell.sample].append(value)
        first = {kind: setting for setting, kind in reversed(list(enumerate(kinds)))}
        return [
            Summary(
                first[kind],
                labels[first[kind]],
                {name: _spread([*map(fmean, draws.values())]) for name, draws in metrics.items()},
            )
            for kind, metrics in found.items()
        ]

    def records(self) -> list[dict[str, Any]]:
        """One flat record for each cell that has ended, in the sweep's order."""
        return [self.record(cell) for cell in self.sweep.cells if cell in self.results]

    def record(self, cell: Cell) -> dict[str, Any]:
        result, case = self.results[cell], self.sweep.cases[cell.case]
        return {
            **self.sweep.settings[cell.setting].choices,
            "prompt": case.prompt,
            "reference": case.reference,
            "sample": cell.sample + 1,
            "text": result.text,
            **{name: result.metrics.get(name) for name in METRICS},
            "first_difference": self.first_difference(cell),
            "stop_reason": result.stop_reason,
            "seed_used": result.seed,
            "same_as": result.same_as and self.label(result.same_as),
            "problem": result.problem,
            "run": result.run,
        }

    def to_json(self, runs: Mapping[str, Run]) -> list[dict[str, Any]]:
        """Each cell's run, with its record under "cell". A cell that could not run has no outputs."""
        return [
            {**(runs[record["run"]].to_json() if record["run"] in runs else {"outputs": []}), "cell": record}
            for record in self.records()
        ]

    def copy(self) -> "Table":
        """For another thread to read while cells keep coming."""
        other = copy(self)
        other.results = dict(self.results)
        return other

    def to_csv(self) -> bytes:
        """With a byte-order mark, without which Excel misreads UTF-8."""
        stream, records = io.StringIO(), self.records()
        csv.writer(stream).writerows(
            [[*records[0]], *(map(_inert, record.values()) for record in records)] if records else []
        )
        return stream.getvalue().encode("utf-8-sig")

    def state(self) -> dict[str, Any]:
        definition = {
            name: value
            for name, value in vars(self.sweep).items()
            if name not in ("cases", "settings", "cells")
        }
        return {
            "sweep": definition | {"axes": [asdict(axis) for axis in self.sweep.axes]},
            "baseline": self.baseline,
        }

    def case_parts(self) -> list[Part]:
        return [
            Part("prompt", case.prompt, details={"reference": case.reference}, id=f"case-{at}")
            for at, case in enumerate(self.sweep.cases)
        ]

    @classmethod
    def from_history(cls, state: dict[str, Any], parts: list[Part]) -> "Table":
        definition = dict(state["sweep"])
        definition["axes"] = [Axis(**axis) for axis in definition["axes"]]
        definition["cases"] = [
            Case(part.text, part.details["reference"]) for part in parts if part.role == "prompt"
        ]
        table = cls(Sweep(**definition))
        table.baseline = state["baseline"]
        for part in (part for part in parts if "cell" in part.details):
            details = {name: value for name, value in part.details.items() if name not in ("cell", "label")}
            details["same_as"] = details["same_as"] and Cell(*details["same_as"])
            table.results[Cell(*part.details["cell"])] = Result(part.text, part.run, **details)
        return table


def _spread(values: list[float]) -> Spread:
    return Spread(fmean(values), min(values), max(values))


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    text = show_value(value) if isinstance(value, list) else value
    return f"'{text}" if isinstance(text, str) and text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text

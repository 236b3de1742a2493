"""How history holds a sweep: its definition in the document's state, and a part for each case and cell."""

import re
from dataclasses import asdict, dataclass, fields
from typing import Any

from wordlathe_engine import records
from wordlathe_engine.comparison.axes import CHAT, FORMAT, MODEL, PRESET, SYSTEM, TEMPLATE
from wordlathe_engine.comparison.sweep import Cell, Sweep
from wordlathe_engine.comparison.table import Result, ResultTable, SearchState
from wordlathe_engine.errors import UsageError
from wordlathe_engine.history.records import Contents, Part, title_from
from wordlathe_engine.options import validate
from wordlathe_engine.text.prompt_template import fill

_NAME = "This comparison"


@dataclass(frozen=True)
class _State:
    sweep: dict[str, Any] | None = None
    baseline: records.Count = 0
    search: SearchState | None = None


def state_of(table: ResultTable) -> dict[str, Any]:
    state = {"sweep": definition_of(table.sweep), "baseline": table.baseline}
    return state | ({"search": vars(table.search)} if table.search else {})


def definition_of(sweep: Sweep) -> dict[str, Any]:
    """All but its cases."""
    plain = {each.name: getattr(sweep, each.name) for each in fields(sweep) if each.name != "cases"}
    return plain | {"axes": [*map(vars, sweep.axes)], "check": sweep.check and vars(sweep.check)}


def title_of(sweep: Sweep) -> str:
    """A job is better known by its instruction than by its first case."""
    instruction = sweep.system or (sweep.template if sweep.template.strip("{}").count(" ") > 1 else "")
    return title_from(instruction if len(sweep.cases) > 1 and instruction else sweep.cases[0].prompt)


def case_parts(sweep: Sweep) -> list[Part]:
    return [
        Part(
            "prompt",
            case.prompt,
            details={"reference": case.reference, "fields": case.fields},
            id=f"case-{at}",
        )
        for at, case in enumerate(sweep.cases)
    ]


def cell_part(table: ResultTable, cell: Cell) -> Part:
    details: dict[str, Any] = asdict(table.results[cell]) | {"cell": cell, "label": table.label(cell)}
    text, run = details.pop("text"), details.pop("run")
    return Part("assistant", text, f"case-{cell.case}", run, details, "cell-{}-{}-{}".format(*cell))


def cell_of(part_id: str) -> Cell | None:
    """The cell that a part is, or the first cell of the case that it is."""
    if found := re.fullmatch(r"cell-(\d+)-(\d+)-(\d+)|case-(\d+)", part_id):
        return Cell(0, int(found[4]), 0) if found[4] else Cell(*map(int, found.groups()[:3]))
    return None


def table_from(contents: Contents) -> ResultTable | None:
    """None for a draft that was never run. Raises DamagedRecord."""
    state = records.convert(contents.document.state, _State, _NAME)
    if state.sweep is None:
        return None
    cases = [part.details | {"prompt": part.text} for part in contents.parts if part.role == "prompt"]
    try:
        table = ResultTable(records.convert(state.sweep | {"cases": cases}, Sweep, _NAME))
        table.baseline, table.search = state.baseline, table.search and (state.search or table.search)
        for part in (part for part in contents.parts if "cell" in part.details):
            result = records.convert(part.details | {"text": part.text, "run": part.run}, Result, _NAME)
            table.results[records.convert(part.details["cell"], Cell, _NAME)] = result
        _check_ranges(table)
    except UsageError as error:
        raise records.DamagedRecord(f"{_NAME} cannot be read: {error.cause}") from None
    return table


def _check_ranges(table: ResultTable) -> None:
    sweep, search = table.sweep, table.search or SearchState()
    for axis in sweep.axes:
        if axis.name in (MODEL, PRESET, SYSTEM, TEMPLATE, FORMAT):
            records.convert(axis.values, list[str | None], _NAME)
        elif axis.name != CHAT:
            for value in (value for value in axis.values if value is not None):
                validate({axis.name: value})
    for values in (sweep.options, *sweep.presets.values()):
        validate(
            {name: value for name, value in values.items() if name not in (MODEL, SYSTEM, TEMPLATE, CHAT)}
        )
    cells = [*table.results, *filter(None, (result.same_as for result in table.results.values()))]
    named = (
        (
            len(sweep.settings),
            [table.baseline, search.leader or 0, *search.tried, *(c.setting for c in cells)],
        ),
        (len(sweep.cases), [*search.searched, *search.held_out, *(cell.case for cell in cells)]),
        (sweep.samples, [cell.sample for cell in cells]),
    )
    if any(number >= count for count, numbers in named for number in numbers):
        raise UsageError("it names a setting, case or sample that it does not have.")
    for template in {setting.template for setting in sweep.settings}:
        for names in {tuple(case.fields) for case in sweep.cases}:
            fill(template, dict.fromkeys(names, ""))

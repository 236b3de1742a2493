"""What the form holds, and how history keeps it."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Annotated, Any

import msgspec

from wordlathe_engine import records
from wordlathe_engine.comparison import (
    DEFAULT_MIN_CHRF,
    MAX_CELLS,
    SYSTEM,
    TEMPLATE,
    CaseTable,
    CheckKind,
    Sweep,
    typed_form,
)
from wordlathe_engine.history import Contents, Part
from wordlathe_engine.text import fill

CASES_AS_RUN = Part("cases", "", id="cases")
_NAME = "This comparison's draft"
Variants = Annotated[list[str], msgspec.Meta(min_length=1)]


@dataclass(frozen=True)
class Draft:
    templates: Variants = field(default_factory=lambda: [""])
    systems: Variants = field(default_factory=lambda: [""])
    chat: bool = False
    references: list[str] = field(default_factory=list)
    check: CheckKind | None = None
    pattern: str = ""
    min_chrf: Annotated[float, msgspec.Meta(ge=0, le=100)] = DEFAULT_MIN_CHRF
    axes: list[tuple[str, str | None]] = field(default_factory=lambda: [("sampling_temperature", None)])
    """Each with its values as typed. None stands for the usual ones."""
    samples: Annotated[float, msgspec.Meta(ge=1, le=MAX_CELLS)] = 1


@dataclass(frozen=True)
class _State:
    draft: dict[str, Any] | None = None


@dataclass(frozen=True)
class _Cases:
    table: CaseTable | None


def cases_part(cases: CaseTable | None) -> Part:
    """Apart from the draft, which is saved again at every key."""
    return replace(CASES_AS_RUN, details={"table": cases and dict(vars(cases))})


def draft_from(contents: Contents, ran: Sweep | None) -> tuple[Draft, CaseTable | None]:
    """Raises DamagedRecord. Whatever was not kept, as by the command line, is shown as it ran."""
    kept = records.convert(contents.document.state, _State, _NAME).draft or {}
    as_run, cases = _as_run(ran) if ran else (Draft(), None)
    if details := next((part.details for part in contents.parts if part.id == CASES_AS_RUN.id), None):
        cases = records.convert(details, _Cases, _NAME).table
    if kept and "templates" not in kept:  # Before 0.3 it had one prompt, and the rest only in the sweep.
        kept = (
            vars(as_run) | kept | {"templates": [kept["prompt"]] if kept.get("prompt") else as_run.templates}
        )
    return records.convert(kept, Draft, _NAME) if kept else as_run, cases


def _as_run(sweep: Sweep) -> tuple[Draft, CaseTable | None]:
    varied, check, first = {axis.name: axis for axis in sweep.axes}, sweep.check, sweep.cases[0]
    templates = varied.pop(TEMPLATE).values if TEMPLATE in varied else [sweep.template]
    systems = varied.pop(SYSTEM).values if SYSTEM in varied else [sweep.system]
    axes: list[tuple[str, str | None]] = [(axis.name, typed_form(axis)) for axis in varied.values()]
    draft = Draft(templates, systems, sweep.chat, axes=axes, samples=sweep.samples)
    if check:
        draft = replace(draft, check=check.kind, pattern=check.pattern, min_chrf=check.min_chrf)
    has_references = any(case.reference for case in sweep.cases)
    if len(sweep.cases) == 1 and not has_references:
        prompts = [fill(each, first.fields) if each else first.prompt for each in templates]
        return replace(draft, templates=prompts), None
    rows = [({} if all(templates) else {"prompt": case.prompt}) | case.fields for case in sweep.cases]
    reference = next(name for size in count() if (name := "reference" + "s" * size) not in rows[0])
    columns = [*rows[0], *[reference] * has_references]
    cells = [
        [(row | {reference: case.reference}).get(name, "") for name in columns]
        for row, case in zip(rows, sweep.cases, strict=True)
    ]
    draft = replace(draft, templates=[each or "{prompt}" for each in templates])
    return replace(draft, references=[reference] * has_references), CaseTable(columns, cells)

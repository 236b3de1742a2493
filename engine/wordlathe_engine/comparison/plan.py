"""From what the user describes, in the window or on the command line, to a sweep."""

from dataclasses import dataclass, field, replace
from typing import Any

from wordlathe_engine.comparison.axes import SYSTEM, TEMPLATE, Axis
from wordlathe_engine.comparison.cases import CaseTable
from wordlathe_engine.comparison.checks import DEFAULT_MIN_CHRF, Check, CheckKind, usual_check
from wordlathe_engine.comparison.search_space import split
from wordlathe_engine.comparison.sweep import Sweep, presets_named_by
from wordlathe_engine.text.limits import check_prompt
from wordlathe_engine.text.prompt_template import as_template


@dataclass(frozen=True)
class SweepPlan:
    model: str
    table: CaseTable | None
    """With none, each template is a prompt just as it stands."""
    templates: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    chat: bool = False
    references: list[str] | None = None
    """Their columns. None takes the one that is named like a reference."""
    check: CheckKind | None = None
    """None takes the one that suits the references."""
    pattern: str = ""
    min_chrf: float = DEFAULT_MIN_CHRF
    axes: list[Axis] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    samples: int = 1

    def sweep(self, budget_s: float = 0) -> Sweep:
        """It reads presets from disk, and refuses whatever could not be run or checked."""
        templates, systems, table = self.templates or [""], self.systems or [""], self.table
        if table is None:
            table = CaseTable.of_one(templates[0])
            templates = [*map(as_template, templates)] if len(templates) > 1 else [""]
        variants = [Axis(SYSTEM, systems), Axis(TEMPLATE, templates)]
        axes = [*(axis for axis in variants if len(axis.values) > 1), *self.axes]
        presets = presets_named_by(axes)
        # The first template is in force wherever no axis or preset gives another.
        used = next((axis.values for axis in axes if axis.name == TEMPLATE), templates)
        used = [*used, *templates[:1] * bool(budget_s)] if self.table else [""]
        used += [each[TEMPLATE] for each in presets.values() if TEMPLATE in each]
        cases = table.cases(used, self.references)
        check_prompt(cases[0].prompt, *systems, *templates)
        kind = self.check or ("regex" if self.pattern else usual_check(cases))
        check = Check(kind, self.pattern, self.min_chrf) if kind else None
        if check:
            check.refuse_unfit(cases)
        has_system = any(any(axis.values) for axis in (*variants, *axes) if axis.name == SYSTEM)
        sweep = Sweep(self.model, cases, axes, self.options, presets, self.samples, budget_s=budget_s)
        chat = self.chat or has_system
        sweep = replace(sweep, chat=chat, system=systems[0], template=templates[0], check=check)
        if budget_s:
            split(sweep)  # Refuses too few cases.
        return sweep

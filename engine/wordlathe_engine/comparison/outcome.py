"""What a search found, judged only by the cases that were held out from it."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from wordlathe_engine.comparison.leaderboard import Standing, about_guessing, standings
from wordlathe_engine.comparison.search import START
from wordlathe_engine.comparison.significance import Lead
from wordlathe_engine.comparison.sweep import Cell
from wordlathe_engine.comparison.table import ResultTable
from wordlathe_engine.options.presets import Preset


@dataclass(frozen=True)
class SearchOutcome:
    table: ResultTable
    leader: int
    """The best on the searched cases."""
    cases: int
    """The held-out ones that there was time for."""
    start: Standing | None
    challenger: Standing | None

    @property
    def lead(self) -> Lead | None:
        return self.challenger.lead if self.challenger else None

    @property
    def is_improved(self) -> bool:
        return self.lead is not None and self.lead.difference > 1e-9

    @property
    def winner(self) -> int:
        return self.leader if self.is_improved else START

    @property
    def headline(self) -> str:
        if self.start is None:
            return "Time ran out before any held-out case was checked"
        if self.challenger and self.is_improved:
            return f"{self.start.rate:.0%} before, {self.challenger.rate:.0%} after"
        return "Nothing beat the start"

    @property
    def explanation(self) -> str:
        sweep, search = self.table.sweep, self.table.search
        assert search
        label, cases = sweep.label(self.leader), f"{self.cases:,} held-out case{'s' * (self.cases != 1)}"
        if self.start is None:
            said = "Allow more time, or lower the maximum length."
        elif self.challenger is None or self.lead is None:
            said = f"It passes {self.start.rate:.0%} of {cases}."
        elif self.is_improved:
            noise = (
                "That is more than noise."
                if self.lead.is_clear
                else "That could be noise: add cases to tell."
            )
            said = f"The best is {label}. On {cases} it {self.lead.evidence}. {noise}"
        else:
            said = (
                f"{label} led the search, but on {cases} it passes {self.challenger.rate:.0%}, "
                f"and the start {self.start.rate:.0%}."
            )
        if self.challenger and self.is_improved:
            said = f"{said} {about_guessing(self.table, self.challenger)}".strip()
        if search.candidates == 1:
            said += " There was nothing else to try: vary an option, or add a variant of the prompt."
        elif len(search.tried) < search.candidates:
            said += f" There was time for {len(search.tried):,} of {search.candidates:,} settings."
        return said

    def as_preset(self, name: str) -> Preset:
        preset = self.table.sweep.settings[self.winner].as_preset(name)
        return replace(preset, description=f"{self.headline}, on {self.cases:,} held-out cases.")

    def to_json(self) -> dict[str, Any]:
        setting, after = (
            self.table.sweep.settings[self.winner],
            self.challenger if self.is_improved else self.start,
        )
        preset = setting.as_preset("")
        return {
            "improved": self.is_improved,
            "summary": f"{self.headline}. {self.explanation}",
            "options": setting.options,
            "load_options": setting.loading,
            **{name: getattr(preset, name) for name in ("model", "system", "template", "chat")},
            "held_out": {
                "cases": self.cases,
                "before": self.start and self.start.rate,
                "after": after and after.rate,
                "p": self.lead.p if self.lead and self.is_improved else None,
            },
            "tried": [
                {
                    "setting": self.table.sweep.settings[each.setting].choices,
                    "passed": each.passed,
                    "checked": each.checked,
                }
                for each in search_standings(self.table)
            ],
        }


def outcome_of(table: ResultTable) -> SearchOutcome | None:
    """None until the search is done."""
    search = table.search
    if not (search and search.is_done and search.leader is not None):
        return None
    both, samples = {START, search.leader}, range(table.sweep.samples)

    def is_checked(case: int) -> bool:
        return all(Cell(setting, case, sample) in table.results for setting in both for sample in samples)

    # Of those that were running when time ran out, just the quick ones would be a biased few.
    cases = [*takewhile(is_checked, search.held_out)]
    against_start = table.copy()
    against_start.baseline = START
    found = {each.setting: each for each in standings(against_start, cases)}
    challenger = None if search.leader == START else found.get(search.leader)
    return SearchOutcome(table, search.leader, len(cases), found.get(START), challenger)


def search_standings(table: ResultTable) -> list[Standing]:
    """On the searched cases: the leader first, then by how far each came."""
    search = table.search
    assert search
    dropped = set(search.dropped)
    return sorted(
        standings(table, search.searched),
        key=lambda each: (
            each.setting != search.leader,
            each.setting in dropped,
            -each.checked * (each.setting in dropped),
        ),
    )

"""Which setting passes most, whether that is more than noise, and where its mistakes lie."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from wordlathe_engine.comparison.checks import CheckResult, normalised
from wordlathe_engine.comparison.significance import Lead, holm, lead, wilson_interval
from wordlathe_engine.comparison.sweep import Cell
from wordlathe_engine.comparison.table import Result, ResultTable
from wordlathe_engine.text.reasoning import CLOSE

OTHER = ""
"""In a confusion matrix, a result that is none of the labels."""


@dataclass(frozen=True)
class Standing:
    """One setting, with all of its seeds and samples."""

    setting: int
    label: str
    passed: int
    checked: int
    interval: tuple[float, float]
    score: float
    means: dict[str, float]
    by_case: dict[tuple[str, ...], float]
    lead: Lead | None = None
    """Over the baseline."""

    @property
    def rate(self) -> float:
        return self.passed / self.checked


def standings(table: ResultTable, cases: Collection[int] | None = None) -> list[Standing]:
    """Best first, on all cases or on the given ones."""
    groups, wanted = table.groups(), None if cases is None else set(cases)
    members: dict[int, list[tuple[Cell, Result, CheckResult]]] = defaultdict(list)
    for cell, result in table.results.items():
        if result.verdict and (wanted is None or cell.case in wanted):
            members[groups[cell.setting]].append((cell, result, result.verdict))
    found = {group: _standing(table, group, cells) for group, cells in members.items()}
    if baseline := found.get(groups[table.baseline]):
        leads = {
            group: gain
            for group, each in found.items()
            if each is not baseline and (gain := lead(each.by_case, baseline.by_case))
        }
        for (group, gain), p in zip(leads.items(), holm([each.p for each in leads.values()]), strict=True):
            found[group] = replace(found[group], lead=replace(gain, p=p))
    return sorted(
        found.values(), key=lambda each: (-each.rate, -each.score, each is not baseline, each.setting)
    )


def conclusion(table: ResultTable, ranked: list[Standing]) -> str:
    return f"{_about_the_best(ranked)} {about_guessing(table, ranked[0])}".strip()


def about_guessing(table: ResultTable, standing: Standing) -> str:
    """Empty unless it may be no better than giving the commonest label every time."""
    counts = Counter(normalised(case.reference) for case in table.sweep.cases if case.reference)
    label = max(table.sweep.labels, key=lambda label: counts[normalised(label)], default="")
    share = counts[normalised(label)] / counts.total() if label else -1
    return f"Always answering “{label}” would pass {share:.0%}." if standing.interval[0] <= share else ""


def _about_the_best(ranked: list[Standing]) -> str:
    best = ranked[0]
    low, high = best.interval
    passes = f"passes {best.rate:.0%} (95% interval {low:.0%} to {high:.0%})"
    if len(ranked) == 1:
        return f"This setting {passes}."
    if best.lead is None:
        has_baseline = any(each.lead for each in ranked)
        return f"Nothing beats the baseline, which {passes}." if has_baseline else f"{best.label} {passes}."
    noise = "is more than noise" if best.lead.is_clear else "could be noise on so few cases"
    return f"{best.label} {passes}. Its lead over the baseline {noise}: it {best.lead.evidence}."


def answers(table: ResultTable, setting: int) -> dict[Cell, tuple[str, str]]:
    """For each of its cells, the expected label and the one that was given."""
    sweep, found = table.sweep, {}
    labels = {normalised(label): label for label in sweep.labels}
    for cell, result, verdict in _checked(table, setting):
        expected = labels.get(normalised(sweep.cases[cell.case].reference), OTHER)
        answer = normalised(result.text.rpartition(CLOSE)[2])
        if not verdict.passed and sweep.check and sweep.check.kind == "contains":
            answer = min((label for label in labels if label in answer), key=answer.index, default=answer)
        found[cell] = expected, expected if verdict.passed else labels.get(answer, OTHER)
    return found


def confusion(table: ResultTable, setting: int) -> Counter[tuple[str, str]]:
    return Counter(answers(table, setting).values())


def field_counts(table: ResultTable, setting: int) -> dict[str, tuple[int, int]]:
    """For each JSON field, how often it was right and how often it was expected."""
    right, expected = Counter[str](), Counter[str]()
    for _, _, verdict in _checked(table, setting):
        right.update(name for name, is_right in verdict.fields.items() if is_right)
        expected.update(verdict.fields.keys())
    return {name: (right[name], count) for name, count in expected.items()}


def _checked(table: ResultTable, setting: int) -> Iterator[tuple[Cell, Result, CheckResult]]:
    groups = table.groups()
    for cell, result in table.results.items():
        if result.verdict and groups[cell.setting] == groups[setting]:
            yield cell, result, result.verdict


def _standing(table: ResultTable, setting: int, cells: list[tuple[Cell, Result, CheckResult]]) -> Standing:
    by_case: dict[tuple[str, ...], list[bool]] = defaultdict(list)
    measured: dict[str, list[float]] = defaultdict(list)
    for cell, result, verdict in cells:
        by_case[table.sweep.cases[cell.case].input].append(verdict.passed)  # A repeated case counts once.
        for name, value in result.metrics.items():
            measured[name].append(value)
    passed = sum(verdict.passed for _, _, verdict in cells)
    return Standing(
        setting,
        table.sweep.label(setting, without="seed"),
        passed,
        len(cells),
        wilson_interval(passed / len(cells), len(by_case)),
        fmean(verdict.score for _, _, verdict in cells),
        {name: fmean(values) for name, values in measured.items()},
        {case: sum(marks) / len(marks) for case, marks in by_case.items()},
    )

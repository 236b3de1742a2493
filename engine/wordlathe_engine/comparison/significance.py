"""How much a pass rate, or a lead, says. The unit is the case: its samples are not independent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

ALPHA = 0.05
_Z = 1.959964


def wilson_interval(rate: float, cases: int) -> tuple[float, float]:
    """At 95%. Unlike the usual ± 2 standard errors, it holds for few cases and for rates near 0 or 1."""
    spread = _Z * _Z / cases
    middle, half = rate + spread / 2, math.sqrt(spread * (rate * (1 - rate) + spread / 4))
    return max(0.0, (middle - half) / (1 + spread)), min(1.0, (middle + half) / (1 + spread))


@dataclass(frozen=True)
class Lead:
    """One setting against another, on the cases that both have run."""

    difference: float
    wins: int
    losses: int
    p: float

    @property
    def is_clear(self) -> bool:
        return self.p < ALPHA and self.difference * (self.wins - self.losses) > 0

    @property
    def verdict(self) -> str:
        if self.is_clear:
            return "Better" if self.difference > 0 else "Worse"
        return "Could be noise" if self.wins or self.losses else "The same"

    @property
    def evidence(self) -> str:
        if not (self.wins or self.losses):
            return "passes the same cases"
        return (
            f"wins {self.wins}, loses {self.losses}, p {'< 0.001' if self.p < 0.001 else f'= {self.p:.2g}'}"
        )


def lead[K](rates: Mapping[K, float], baseline: Mapping[K, float]) -> Lead | None:
    """By the exact two-sided sign test, which for one sample a case is McNemar's."""
    differences = [rate - baseline[case] for case, rate in rates.items() if case in baseline]
    if not differences:
        return None
    wins, losses = sum(each > 1e-9 for each in differences), sum(each < -1e-9 for each in differences)
    n = wins + losses
    whole = math.lgamma(n + 1) - n * math.log(2)
    tail = sum(
        math.exp(whole - math.lgamma(k + 1) - math.lgamma(n - k + 1)) for k in range(min(wins, losses) + 1)
    )
    return Lead(sum(differences) / len(differences), wins, losses, min(1.0, 2 * tail))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for there being several: of twenty equal settings, one would look better by chance."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[at] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[at]))
    return adjusted

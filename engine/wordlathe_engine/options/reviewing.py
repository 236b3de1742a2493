"""Judging a set of choices: what they come to, what has no effect, and what cannot run."""

from dataclasses import dataclass
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options.defaults import model_defaults
from wordlathe_engine.options.option import Finding, Option, Rule, Situation, Values
from wordlathe_engine.options.table import OPTIONS, validate


class OptionConflict(UsageError):
    """Options that cannot run together. `Review.conflicts` has the details."""


@dataclass(frozen=True)
class Review:
    defaults: dict[str, Any]
    values: dict[str, Any]
    """The user's choices over the defaults: what the controls show."""
    effective: dict[str, Any]
    """`values` with every inactive option switched off: what runs."""
    inactive: dict[str, Finding]
    conflicts: dict[str, Finding]

    def is_changed(self, name: str) -> bool:
        return bool(self.values[name] != self.defaults[name])

    def notices(self) -> list[str]:
        """One line for each choice that will have no effect."""
        return [
            _describe(name, finding)
            for name, finding in self.inactive.items()
            if self.is_changed(name) and self.values[name] != self.effective[name]
        ]

    def refuse_conflicts(self) -> None:
        for name, finding in self.conflicts.items():
            raise OptionConflict(_describe(name, finding))


def review(chosen: Values, situation: Situation) -> Review:
    chosen = validate(chosen)
    defaults = model_defaults(situation, chosen)
    values = defaults | chosen
    effective = dict(values)
    inactive: dict[str, Finding] = {}
    # An option that is off no longer counts against others, so the model-specific ones are settled first.
    for stage in _STAGES:
        found = {
            name: finding
            for name, option in OPTIONS.items()
            if name not in inactive and (finding := stage(option, effective, situation))
        }
        inactive |= found
        for name in found:
            option = OPTIONS[name]
            effective[name] = option.default if option.off is None else option.off
    conflicts = {
        name: finding
        for name, option in OPTIONS.items()
        if name not in inactive and (finding := _first(option.conflicts, effective, situation))
    }
    return Review(defaults, values, effective, inactive, conflicts)


def _wrong_kind(option: Option, _: Values, situation: Situation) -> Finding | None:
    return None if option.only in (None, situation.kind) else Finding(f"Only {option.only} models take this.")


def _own_rules(option: Option, values: Values, situation: Situation) -> Finding | None:
    return _first(option.inactive, values, situation)


def _own_rules_of_one_kind(option: Option, values: Values, situation: Situation) -> Finding | None:
    return _own_rules(option, values, situation) if option.only else None


_STAGES = (_wrong_kind, _own_rules_of_one_kind, _own_rules)


def _first(rules: tuple[Rule, ...], values: Values, situation: Situation) -> Finding | None:
    return next(filter(None, (rule(values, situation) for rule in rules)), None)


def _describe(name: str, finding: Finding) -> str:
    changes = finding.mend.changes.items() if finding.mend else ()
    advice = " and ".join(f"{other}={value!r}" for other, value in changes)
    return f"{name}: {finding.reason}" + (f" Try {advice}." if advice else "")

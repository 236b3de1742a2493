"""Whether a result is right."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NoReturn

import msgspec

from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.metrics import chrf
from wordlathe_engine.errors import UsageError

type CheckKind = Literal["exact", "contains", "regex", "json", "chrf"]
type Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

CHECKS: dict[CheckKind, tuple[str, str]] = {
    "exact": ("Exact", "The result is the expected answer, whatever its letter case and spacing."),
    "contains": ("Contains", "The expected answer is somewhere in the result, in any letter case."),
    "regex": (
        "Regular expression",
        "The pattern, or else the expected answer as one, is found in the result.",
    ),
    "json": ("JSON", "The result is valid JSON, and has each field of the expected answer."),
    "chrf": ("chrF", "The result shares enough characters with the expected answer."),
}
DEFAULT_MIN_CHRF = 50.0
_SHORT_WORDS, _SHORT_CHARACTERS, _PATTERN_S, _DEEPEST = 4, 30, 1.0, 100
_NOT_JSON, _MISSING = object(), object()


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    score: Share
    """Credit for being partly right, which breaks ties."""
    why: str = ""
    fields: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    kind: CheckKind
    pattern: str = ""
    min_chrf: Annotated[float, msgspec.Meta(ge=0, le=100)] = DEFAULT_MIN_CHRF

    def applies_to(self, case: Case) -> bool:
        return bool(case.reference or self.pattern or self.kind == "json")

    def refuse_unfit(self, cases: Sequence[Case]) -> None:
        """Before any time is spent on the model."""
        if self.pattern and self.kind != "regex":
            raise UsageError("A pattern goes with the regex check.")
        if not 0 <= self.min_chrf <= 100:
            raise UsageError("The least chrF must be from 0 to 100.")
        if not any(map(self.applies_to, cases)):
            raise UsageError(f"The {self.kind} check needs expected answers.", "Choose their column.")
        if self.pattern:
            _compile(self.pattern, "The pattern")
            return
        for number, case in enumerate(cases, 1):
            subject = f"The expected answer of case {number}"
            if self.kind == "regex":
                _compile(case.reference, subject)
            elif self.kind == "json" and case.reference and parsed(case.reference) is _NOT_JSON:
                raise UsageError(
                    f"{subject} is not JSON: {case.reference:.60}", "Mend it, or use another check."
                )

    def judge(self, text: str, reference: str) -> CheckResult:
        match self.kind:
            case "exact":
                return _verdict(normalised(text) == normalised(reference), "not the expected answer")
            case "contains":
                return _verdict(normalised(reference) in normalised(text), "lacks the expected answer")
            case "regex":
                return _search(self.pattern or reference, text.strip())
            case "json":
                return _compare_json(text, reference)
            case "chrf":
                score = chrf(text, reference)
                passed = score >= self.min_chrf
                return CheckResult(passed, score / 100, "" if passed else f"chrF is below {self.min_chrf:g}")


def usual_check(cases: Sequence[Case]) -> CheckKind | None:
    """The one that suits the references, if there are any."""
    references = [case.reference for case in cases if case.reference]
    if not references:
        return None
    if 2 * sum(are_json([text]) for text in references) > len(references):  # The rest are then refused.
        return "json"
    is_short = all(
        len(text.split()) <= _SHORT_WORDS and len(text) <= _SHORT_CHARACTERS for text in references
    )
    return "exact" if is_short else "chrf"


def are_json(references: Sequence[str]) -> bool:
    return all(text.lstrip().startswith(("{", "[")) and parsed(text) is not _NOT_JSON for text in references)


def normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def parsed(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        value = json.loads(text, parse_constant=refuse)
    except ValueError, RecursionError:
        return _NOT_JSON
    return value if _is_shallow(value, _DEEPEST) else _NOT_JSON


def _is_shallow(value: Any, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels > 0 and all(_is_shallow(each, levels - 1) for each in inner)


def _verdict(passed: bool, why: str) -> CheckResult:
    return CheckResult(passed, float(passed), "" if passed else why)


def _compile(pattern: str, subject: str) -> Any:
    import regex  # Unlike `re`, it can give up on a pattern that would run for hours.

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise UsageError(f"{subject} is not a regular expression: {error}.") from None


def _search(pattern: str, text: str) -> CheckResult:
    try:
        found = _compile(pattern, "The pattern").search(text, timeout=_PATTERN_S, concurrent=True)
    except TimeoutError:
        return _verdict(False, "the pattern took too long")
    return _verdict(bool(found), "does not match")


def _compare_json(text: str, reference: str) -> CheckResult:
    result = parsed(text)
    if result is _NOT_JSON or not (reference or isinstance(result, dict | list)):
        names = [name for name, _ in _fields(parsed(reference), _MISSING) if name]
        return CheckResult(False, 0, "not valid JSON", dict.fromkeys(names, False))
    fields = dict(_fields(parsed(reference), result)) if reference else {}
    wrong = [name or "value" for name, is_right in fields.items() if not is_right]
    why = f"wrong {', '.join(wrong)}" if wrong else ""
    named = {name: is_right for name, is_right in fields.items() if name}
    return CheckResult(not wrong, 1 - len(wrong) / (len(fields) or 1), why, named)


def _fields(expected: Any, result: Any, path: str = "") -> Iterator[tuple[str, bool]]:
    """Each field of `expected`, and whether `result` has it right. Other fields do not count."""
    if not (isinstance(expected, dict) and expected):
        yield path, _same(expected, result)
        return
    given = {key.casefold(): value for key, value in result.items()} if isinstance(result, dict) else {}
    for key, value in expected.items():
        yield from _fields(value, given.get(key.casefold(), _MISSING), f"{path}.{key}" if path else key)


def _same(expected: Any, result: Any) -> bool:
    if isinstance(expected, list):
        is_as_long = isinstance(result, list) and len(result) == len(expected)
        return is_as_long and all(
            is_right for pair in zip(expected, result, strict=True) for _, is_right in _fields(*pair)
        )
    if isinstance(expected, str) and isinstance(result, str):
        return normalised(expected) == normalised(result)
    if isinstance(expected, str) != isinstance(result, str) and None not in (expected, result):
        # A spreadsheet has no types, so 12 and "12" are one answer.
        expected, result = (
            parsed(each.lower()) if isinstance(each, str) else each for each in (expected, result)
        )
    return bool(expected == result and isinstance(expected, bool) == isinstance(result, bool))

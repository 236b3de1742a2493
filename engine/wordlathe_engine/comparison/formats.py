"""What the references say about the form of an answer: a set of labels, or a JSON schema."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.checks import are_json, normalised, parsed

FORMAT_OPTIONS = ("json_schema", "regex", "choices")
_MOST_LABELS, _LONGEST_LABEL = 100, 60
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def labels_of(cases: Sequence[Case]) -> list[str]:
    """Each in its commonest spelling. Answers that seldom repeat are no labels, and give none."""
    spellings = Counter(case.reference.strip() for case in cases if case.reference.strip())
    labels = {normalised(text): text for text, _ in reversed(spellings.most_common())}
    repeat = 1 < len(labels) <= min(_MOST_LABELS, spellings.total() * 2 / 3)
    if not repeat or max(map(len, labels)) > _LONGEST_LABEL or are_json(list(spellings)):
        return []
    return [labels[key] for key in sorted(labels)]


def format_from(cases: Sequence[Case]) -> dict[str, Any]:
    """The option that holds results to the references' form. A schema has types, and none of their values."""
    references = [case.reference for case in cases if case.reference]
    if references and are_json(references):
        return {"json_schema": json.dumps(_schema([parsed(text) for text in references]), ensure_ascii=False)}
    return {"choices": labels} if (labels := labels_of(cases)) else {}


def _schema(examples: list[Any]) -> dict[str, Any]:
    kinds = sorted({_TYPES[type(each)] for each in examples if type(each) in _TYPES})
    forms: list[dict[str, Any]] = [
        {"type": kind} for kind in kinds if not (kind == "integer" and "number" in kinds)
    ]
    if objects := [each for each in examples if isinstance(each, dict)]:
        values: dict[str, list[Any]] = {}
        for key, value in (pair for each in objects for pair in each.items()):
            values.setdefault(key, []).append(value)
        forms.append(
            {
                "type": "object",
                "properties": {key: _schema(seen) for key, seen in values.items()},
                "required": [key for key, seen in values.items() if len(seen) == len(objects)],
                "additionalProperties": False,
            }
        )
    if arrays := [each for each in examples if isinstance(each, list)]:
        forms.append({"type": "array", "items": _schema([item for each in arrays for item in each])})
    return {"anyOf": forms} if len(forms) > 1 else forms[0] if forms else {}

"""What the references say about the form of an answer: a set of labels, or a JSON schema."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.checks import are_json, normalised, parsed
from wordlathe_engine.text.schema_from_example import schema_of

_MOST_LABELS, _LONGEST_LABEL = 100, 60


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
        return {
            "json_schema": json.dumps(schema_of([parsed(text) for text in references]), ensure_ascii=False)
        }
    return {"choices": labels} if (labels := labels_of(cases)) else {}

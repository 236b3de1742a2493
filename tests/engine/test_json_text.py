import json

import pytest

from wordlathe_engine import UsageError
from wordlathe_engine.text.json_places import span_of
from wordlathe_engine.text.schema_from_example import schema_from_examples

TEXT = """ {"a": "}, \\"b\\": [", "🦊": [1, {"b" : null}],
  "b": 1, "b": {"c": true}}"""


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (("🦊", 1, "b"), '"b" : null'),
        (("🦊", "0"), "1"),
        (("b",), '"b": {"c": true}'),
        (("b", "c", "none"), '"c": true'),
        ((), TEXT.strip()),
    ],
)
def test_a_path_leads_to_its_place_in_the_text(path, expected):
    assert json.loads(TEXT) and TEXT[slice(*span_of(TEXT, path))] == expected


def test_examples_give_types_and_optional_fields():
    typed = '```json\n{"n": 1, "tags": [], "who": {"id": null}}\n```\n{"n": 2.5, "tags": [true]},'
    who = {
        "type": "object",
        "properties": {"id": {"type": ["string", "null"]}},
        "required": ["id"],
        "additionalProperties": False,
    }
    assert schema_from_examples(typed) == {
        "type": "object",
        "properties": {
            "n": {"type": "number"},
            "tags": {"type": "array", "items": {"type": "boolean"}},
            "who": who,
        },
        "required": ["n", "tags"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("typed", "message"),
    [(" ", "no example"), ('{\n"a": }', "line 2"), ("[" * 100_000, "too deeply")],
    ids=len,
)
def test_a_bad_example_is_refused(typed, message):
    with pytest.raises(UsageError, match=message):
        schema_from_examples(typed)

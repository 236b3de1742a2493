"""Constrained output: whatever is drawn follows the format, or says that it was cut."""

import json

import jsonschema
import pytest

from real_models import GREEDY
from wordlathe_engine import Message, Request, UsageError
from wordlathe_engine.sampling.formats import BadFormat, schema_grammar

ASK = [Message("user", "Describe an order.")]
ORDER = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 8},
        "count": {"type": "integer", "minimum": 1, "maximum": 20},
        "sizes": {"type": "array", "items": {"enum": ["S", "größer", None]}, "maxItems": 2},
    },
    "required": ["name", "count", "sizes"],
}
WILD = {"sampling_temperature": 1.5, "sampling_topk": 0, "sampling_topp": 1, "seed": 1}


@pytest.mark.parametrize(("name", "results"), [("smol_int8", 12), ("smol_ct2", 1)])
def test_hot_samples_conform_and_replay(request, name, results):
    engine = request.getfixturevalue(name)
    options = WILD | {"json_schema": json.dumps(ORDER), "num_hypotheses": results, "stop": [","]}
    run = engine.run(Request("Order:", options))
    for output in run.outputs:
        jsonschema.validate(value := json.loads(output.text), ORDER)
        assert (output.stop_reason, list(value)) == ("end", ["name", "count", "sizes"])
    assert run.notices == ["stop: Under a format, the text ends where the format does."]
    assert run.is_reproduced_by(list(engine.replay(run))[-1].run)


def test_a_result_that_is_cut_says_so_and_can_be_continued(either):
    options = GREEDY | {"json_schema": json.dumps(ORDER)}
    cut = either.run(Request(ASK, options | {"max_length": 5}))
    assert cut.outputs[0].stop_reason == "length" and "does not follow the format" in cut.notices[0]
    rest = either.run(Request(ASK, options, continued=cut.outputs[0].ids))
    jsonschema.validate(json.loads(cut.outputs[0].text + rest.outputs[0].text), ORDER)
    with pytest.raises(UsageError, match="text so far does not follow"):
        either.run(Request(ASK, options, continued="Well,"))


def test_a_format_wins_over_a_ban_and_takes_any_text_literally(smol_int8):
    choice = 'a"b\\ <|im_end|> 🦊\n'
    run = smol_int8.run(Request(ASK, {"choices": [choice], "suppress_sequences": ["a"]}))
    assert (run.outputs[0].text, run.outputs[0].stop_reason) == (choice, "end")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"json_schema": '{"type":\n object}'}, "line 2, column 2"),
        ({"json_schema": "[]"}, "is an object"),
        ({"json_schema": '{"properties": {"a": {"type": "text"}}}'}, "at properties/a: .*text"),
        ({"json_schema": '{"items": {"type": "array", "uniqueItems": true}}'}, "at items: .*uniqueItems"),
        ({"json_schema": '{"$ref": "https://example.org/schema"}'}, "cannot be used"),
        ({"json_schema": " " * 200_001}, "200,000 characters"),
        ({"regex": "a(b"}, "unclosed group"),
        ({"regex": "(?=a)b"}, "look-around"),
        ({"regex": "a", "choices": ["b"]}, "only one format"),
        ({"regex": "a", "beam_size": 2}, "Beam search cannot follow a format"),
        ({"logit_bias": ["tea"]}, "a text, “=” and a number"),
        ({"logit_bias": ["antidisestablishmentarianism=1"]}, "not one token"),
    ],
)
def test_what_cannot_be_used_is_refused_at_its_place(smol_int8, options, message):
    with pytest.raises(UsageError, match=f"(?s){message}"):
        smol_int8.run(Request(ASK, options))


def test_a_fault_carries_its_path():
    with pytest.raises(BadFormat) as fault:
        schema_grammar(
            '{"anyOf": [{"type": "null"}, {"properties": {"a": {"type": "string", "pattern": "("}}}]}'
        )
    assert fault.value.path == ("anyOf", 1, "properties", "a")

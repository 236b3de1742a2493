"""Whether hot samples follow their schemas, and the speed of filling one against free text."""

import json
from collections import Counter

import jsonschema
from side_by_side import loaded_engine, report, run_parts

from wordlathe_engine import Finished, Message, Request

EMAIL = (
    "Hello, this is Dana Whitfield. My order 58213, two lamps, came on 3 March with one shade cracked. "
    "Please send a replacement, or refund 24.50 euros. It is rather urgent."
)
TEXT = {"type": "string", "maxLength": 24}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


TYPICAL = record(
    customer_name={"type": "string"},
    order_number={"type": "integer"},
    product={"type": "string"},
    category={"enum": ["damaged_item", "late_delivery", "billing_question", "other"]},
    is_urgent={"type": "boolean"},
)
SCHEMAS = [
    TYPICAL,
    record(score={"type": "number", "minimum": 0, "maximum": 1}, mood={"enum": ["glad", "müde", "怒り"]}),
    record(
        day={"type": "string", "format": "date"}, code={"type": "string", "pattern": "^[A-Z]{2}-[0-9]{3}$"}
    ),
    {
        "type": "array",
        "items": {"type": "integer", "minimum": -5, "maximum": 99},
        "minItems": 2,
        "maxItems": 4,
    },
    record(who=record(name=TEXT, age={"type": ["integer", "null"], "maximum": 120, "minimum": 0})),
    {"anyOf": [record(ok={"const": True}), record(error=TEXT)]},
    {
        "$defs": {"node": {"type": "array", "items": {"$ref": "#/$defs/node"}, "maxItems": 2}},
        "$ref": "#/$defs/node",
    },
    {"type": "object", "properties": {"a": {"type": "boolean"}, "b": TEXT}},
    {"type": "array", "prefixItems": [{"type": "boolean"}, TEXT], "items": False, "minItems": 2},
    record(count={"type": "integer", "multipleOf": 7, "minimum": 0, "maximum": 700}),
]


def ask(schema):
    return [Message("user", f"{EMAIL}\n\nReply with JSON that follows this schema: {json.dumps(schema)}")]


def conformance(arguments):
    hot = {"sampling_temperature": 1.5, "sampling_topk": 0, "sampling_topp": 1, "seed": 1, "max_length": 96}
    requests = [
        Request(ask(schema), hot | {"json_schema": json.dumps(schema)}, sample=sample)
        for schema in SCHEMAS
        for sample in range(100)
    ]
    outcomes = Counter()
    with loaded_engine(arguments) as engine:
        for event in engine.generate_many(requests):
            if isinstance(event, Finished):
                (output,), schema = event.run.outputs, SCHEMAS[event.index // 100]
                if output.stop_reason != "end":
                    outcomes["cut"] += 1
                    continue
                checker = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
                outcomes["conform" if checker.is_valid(json.loads(output.text)) else output.text] += 1
    print(f"{len(requests):,} results at temperature 1.5: {dict(outcomes)}")


def speed(arguments):
    with loaded_engine(arguments) as engine:

        def rate(options):
            return engine.run(Request(ask(TYPICAL), options)).timings.tokens_per_s

        measures = {
            "schema": lambda n: rate({"json_schema": json.dumps(TYPICAL), "seed": n}),
            "free text": lambda n: rate({"max_length": 48, "min_length": 48, "seed": n, "drafting": False}),
        }
        report("filling a schema of five fields", arguments.rounds, measures, "tokens/s")


if __name__ == "__main__":
    run_parts(__doc__, conformance, speed)

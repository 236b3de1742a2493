"""A JSON schema that examples of a result fit, and little else does."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from wordlathe_engine.errors import UsageError

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}
_BETWEEN = re.compile(r"(?:[\s,]|```\w*)*")  # An example is often pasted from a chat, with its fence.


def schema_from_examples(text: str) -> dict[str, Any]:
    """`text` is one JSON value, or several in a row. A field that some of them lack is optional."""
    try:
        if examples := list(_values(text)):
            return schema_of(examples)
    except json.JSONDecodeError as error:
        raise UsageError(f"The example is not JSON at line {error.lineno}: {error.msg}.") from None
    except RecursionError, ValueError:
        raise UsageError("The example is nested too deeply, or has too long a number.") from None
    raise UsageError("There is no example yet.", 'Type one, such as {"name": "Ada", "age": 36}.')


def _values(text: str) -> Iterator[Any]:
    at = 0
    while (between := _BETWEEN.match(text, at)) and between.end() < len(text):
        value, at = json.JSONDecoder().raw_decode(text, between.end())
        yield value


def schema_of(values: list[Any]) -> dict[str, Any]:
    # A lone null or an empty list says nothing of what belongs there. Text is the likeliest.
    types = list(dict.fromkeys(_TYPES[type(value)] for value in values if value is not None)) or ["string"]
    if "number" in types and "integer" in types:
        types.remove("integer")
    types += ["null"] * any(value is None for value in values)
    schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types}
    if objects := [value for value in values if isinstance(value, dict)]:
        fields = defaultdict[str, list[Any]](list)
        for each in objects:
            for name, value in each.items():
                fields[name].append(value)
        schema["properties"] = {name: schema_of(seen) for name, seen in fields.items()}
        schema["required"] = [name for name, seen in fields.items() if len(seen) == len(objects)]
        schema["additionalProperties"] = False
    if "array" in types:
        schema["items"] = schema_of([item for value in values if isinstance(value, list) for item in value])
    return schema

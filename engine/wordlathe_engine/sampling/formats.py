"""From a JSON schema, a regular expression or a list of choices to a grammar for llguidance."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.text.tokenizer import Tokenizer

type _Path = tuple[str | int, ...]

MAX_FORMAT_CHARACTERS = 200_000
_MOST_SPELLED = 200  # The parser follows each alternative on its own.
# One way to lay JSON out: the model cannot pad it for ever, and more of its tokens are forced.
_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_COMBINES = re.compile(r'"(allOf|oneOf|not)":')
_OPENS_AN_OBJECT = {"additionalProperties", "patternProperties", "minProperties", "anyOf", "$ref"}


class BadFormat(UsageError):
    def __init__(self, cause: str, next_step: str = "", path: _Path = ()) -> None:
        super().__init__(cause, next_step)
        self.path = path
        """The keys and indices that lead to the part of a schema that is at fault."""


@lru_cache(32)
def schema_grammar(text: str) -> str:
    """Raises BadFormat."""
    _check_size(text)
    try:
        schema = json.loads(text)
        if not isinstance(schema, dict):
            raise BadFormat('A JSON schema is an object, such as {"type": "object"}.')
        if not _COMBINES.search(
            json.dumps(schema)
        ):  # There, closing a part could change what the whole means.
            _close_objects(schema)
        return checked(_schema_as_grammar(schema))
    except json.JSONDecodeError as error:
        raise BadFormat(
            f"The schema is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise BadFormat("The schema is nested too deeply.") from None
    except BadFormat as error:
        if not isinstance(schema, dict):
            raise
        path = _place_of_fault(schema)
        place = f" at {'/'.join(map(str, path))}" if path else ""
        raise BadFormat(f"The schema cannot be used{place}: {error.cause}", path=path) from None


@lru_cache(32)
def regex_grammar(pattern: str) -> str:
    from llguidance import LLMatcher

    _check_size(pattern)
    # The whole result has to match anyway, and llguidance takes no anchors.
    bare = re.sub(r"\A\^|(?<!\\)((?:\\\\)*)\$\Z", r"\1", pattern)
    return checked(LLMatcher.grammar_from_regex(bare))


def choices_grammar(choices: Sequence[str]) -> str:
    _check_size("".join(choices))
    listed = " | ".join(json.dumps(choice, ensure_ascii=False) for choice in choices)
    return f"start: CHOICE\nCHOICE: {'/ /? ' * may_follow_a_space(choices)}({listed})"


def spelled_choices_grammar(choices: Sequence[str], tokenizer: Tokenizer) -> str:
    """Only their usual tokens. A likely first piece, such as a lone space, would else decide the choice."""
    spellings = choice_spellings(choices, tokenizer)
    if len(choices) > _MOST_SPELLED or not all(ids and tokenizer.unknown_id not in ids for ids in spellings):
        return choices_grammar(choices)
    return "start: " + " | ".join(" ".join(f"<[{token}]>" for token in ids) for ids in spellings)


def choice_spellings(choices: Sequence[str], tokenizer: Tokenizer) -> list[list[int]]:
    """Of each in turn, and then of each after a space, where it may follow one."""
    leads = ["", " "] if may_follow_a_space(choices) else [""]
    return [tokenizer.encode_joined(lead + choice) for lead in leads for choice in choices]


def may_follow_a_space(choices: Sequence[str]) -> bool:
    """After “Topic:” a model can only write “ billing” well. That space is then left out of the result."""
    return bool(choices) and not any(choice.startswith(" ") for choice in choices)


def checked(grammar: str) -> str:
    if fault := _fault(grammar):
        raise BadFormat(fault)
    return grammar


def _fault(grammar: str) -> str:
    from llguidance import LLMatcher

    is_error, messages = LLMatcher.validate_grammar_with_warnings(grammar)
    return messages[0].strip().split("\n   1 |")[0].rstrip(".") + "." if is_error else ""


def _schema_as_grammar(schema: dict[str, Any]) -> str:
    return json.dumps({"grammars": [{"json_schema": schema | {"x-guidance": _LAYOUT}}]})


def _check_size(text: str) -> None:
    if len(text) > MAX_FORMAT_CHARACTERS:
        raise BadFormat(
            f"A format may have {MAX_FORMAT_CHARACTERS:,} characters, and this has {len(text):,}."
        )


def _parts(schema: dict[str, Any]) -> list[tuple[_Path, dict[str, Any]]]:
    """The schemas inside it, each with its path."""
    found: list[tuple[_Path, Any]] = [((key,), schema.get(key)) for key in ("items", "additionalProperties")]
    for key in ("properties", "$defs", "definitions", "anyOf", "allOf", "oneOf", "prefixItems"):
        inner = schema.get(key)
        entries = (
            inner.items() if isinstance(inner, dict) else enumerate(inner) if isinstance(inner, list) else ()
        )
        found += [((key, name), part) for name, part in entries]
    return [(path, part) for path, part in found if isinstance(part, dict)]


def _close_objects(schema: dict[str, Any]) -> None:
    """A schema allows further keys unless it says not, but nobody who lists the keys wants them invented."""
    named, required = schema.get("properties"), schema.get("required", [])
    if named and schema.keys() & {"anyOf", "$ref"}:
        return
    is_listed = named and isinstance(named, dict) and isinstance(required, list)
    if is_listed and not schema.keys() & _OPENS_AN_OBJECT and set(map(str, required)) <= set(named or ()):
        schema["additionalProperties"] = False
    for _, part in _parts(schema):
        _close_objects(part)


def _place_of_fault(schema: dict[str, Any], fault: str = "") -> _Path:
    """The path of the innermost part that fails in the same way on its own."""
    fault = fault or _fault(_schema_as_grammar(schema)).partition("\n")[0]
    for path, part in _parts(schema):
        if _fault(_schema_as_grammar(part)).partition("\n")[0] == fault:
            return path + _place_of_fault(part, fault)
    return ()

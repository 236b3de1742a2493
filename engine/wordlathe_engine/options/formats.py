"""The options that are written in a small language of their own: formats, and logit biases."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options.option import Finding, Mend, Rule, Situation, Values
from wordlathe_engine.sampling.formats import (
    checked,
    choices_grammar,
    regex_grammar,
    schema_grammar,
    spelled_choices_grammar,
)
from wordlathe_engine.text.tokenizer import Tokenizer

FORMATS: dict[str, Callable[[Any], str]] = {
    "json_schema": schema_grammar,
    "regex": regex_grammar,
    "choices": choices_grammar,
}
MOST_BIAS = 100
_BIAS = re.compile(r"(?s)(.+?) ?[=:] *([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *")
_NO_FORMAT_WITH = {
    "beam_size": (1, "Beam search cannot follow a format.", "Set beams to 1"),
    "return_alternatives": (False, "Alternatives cannot follow a format.", "Turn them off"),
}


def grammar_of(values: Values, given: str, is_decoder: bool, tokenizer: Tokenizer | None = None) -> str:
    """Empty when the result is free. `given` is a request's own, which stands in for the options."""
    if not given and values["choices"] and tokenizer:
        return spelled_choices_grammar(values["choices"], tokenizer)
    if not given:
        return next((make(values[name]) for name, make in FORMATS.items() if values[name]), "")
    if finding := _search_rules_it_out(values):
        raise UsageError(finding.reason)
    if not is_decoder:
        raise UsageError("Only decoder models can follow a format.")
    return checked(given)


def format_is_usable(name: str) -> Rule:
    def rule(values: Values, _: Situation) -> Finding | None:
        if not values[name]:
            return None
        if other := next((each for each in FORMATS if values[each] and each != name), None):
            mend = Mend(f"Clear {other}", {other: type(values[other])()})
            return Finding(f"A result can follow only one format, and {other} is set too.", mend)
        try:
            grammar_of(values, "", True)
        except UsageError as error:
            return Finding(error.cause)
        return _search_rules_it_out(values)

    return rule


def biases(entries: Sequence[str], tokenizer: Tokenizer) -> dict[int, float]:
    """By token. Raises UsageError naming an entry that cannot be used."""
    found: dict[int, float] = {}
    for entry in entries:
        text, bias = _split_bias(entry)
        is_id = re.fullmatch(r"#[0-9]{1,9}", text)
        tokens = [int(text[1:])] if is_id else tokenizer.single_tokens(text)
        if not tokens or tokens[0] >= len(tokenizer.pieces):
            raise UsageError(f"{text!r} is not one token in this model. Bias a part of it, or ban it.")
        found |= dict.fromkeys(tokens, bias)
    return found


def biases_are_usable(values: Values, situation: Situation) -> Finding | None:
    for entry in values["logit_bias"]:
        try:
            biases([entry], situation.text.target) if situation.text else _split_bias(entry)
        except UsageError as error:
            others = [other for other in values["logit_bias"] if other != entry]
            return Finding(error.cause, Mend("Remove it", {"logit_bias": others}))
    return None


def _split_bias(entry: str) -> tuple[str, float]:
    if not (match := _BIAS.fullmatch(entry)) or abs(float(match[2])) > MOST_BIAS:
        raise UsageError(f"Write {entry!r:.60} as a text, “=” and a number from -{MOST_BIAS} to {MOST_BIAS}.")
    return match[1], float(match[2])


def _search_rules_it_out(values: Values) -> Finding | None:
    for name, (off, reason, label) in _NO_FORMAT_WITH.items():
        if values[name] != off:
            return Finding(reason, Mend(label, {name: off}))
    return None

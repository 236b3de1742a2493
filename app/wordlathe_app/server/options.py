"""From a request's fields, over a preset, to the engine's options."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wordlathe_app.server.bodies import Body, ChatBody, CompletionBody
from wordlathe_app.server.errors import ApiError
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import (
    GENERATION_OPTIONS,
    MAX_SEED,
    MAX_TOKENS,
    OPTIONS,
    SAMPLING,
    Values,
    is_greedy,
    review,
    why_not_streamed,
)
from wordlathe_engine.tasks import LoadedModel

_COMPLETION_LENGTH = 16  # OpenAI's default.
_OTHER_SERVERS = {"top_k": "sampling_topk", "min_p": "sampling_minp"}
_FORMATS = ("json_schema", "regex", "choices")
# What these add to a run has no place in a reply. A preset's are dropped, and a request's refused.
_USE_INSTEAD = {
    **dict.fromkeys(("num_hypotheses", "return_alternatives", "min_alternative_expansion_prob"), "n"),
    **dict.fromkeys(("return_scores", "return_logits_vocab", "return_attention"), "logprobs"),
    "include_prompt_in_result": "echo",
}
_OURS = {option.name for option in GENERATION_OPTIONS}


class ChosenOptions:
    """The options that one request sets. It refuses a bad one at once, before any model is loaded."""

    def __init__(self, body: Body, extras: dict[str, Any]) -> None:
        self._body = body
        self._values: dict[str, Any] = {}
        self._fields: dict[str, str] = {}
        for field, name, value in (*_standard(body), *_extra(extras)):
            if name in self._fields:
                raise ApiError(f"{self._fields[name]} and {field} set the same thing. Send one.", field)
            if name not in _OURS:
                raise ApiError(f"The field {field!r:.80} is not supported.", field, code="unknown_parameter")
            try:
                self._values[name], self._fields[name] = OPTIONS[name].check(value), field
            except UsageError as error:
                raise ApiError(str(error), field) from None

    def over(self, preset: Values, loaded: LoadedModel) -> dict[str, Any]:
        own, body = self._values, self._body
        replaces_format = body.response_format or any(name in own for name in _FORMATS)
        dropped = {*_USE_INSTEAD, *(_FORMATS if replaces_format else ())}
        options = {name: value for name, value in preset.items() if name not in dropped} | own
        if isinstance(body, CompletionBody):
            options.setdefault("max_length", max(_COMPLETION_LENGTH, options.get("min_length", 0)))
        situation = replace(loaded.situation(), open_ended=True)
        judged = review(options, situation)
        # A temperature asks for sampling, also of a preset or a translator that is greedy.
        if own.get("sampling_temperature") and "sampling_topk" not in own and is_greedy(judged.values):
            options["sampling_topk"] = OPTIONS["sampling_topk"].default
            judged = review(options, situation)
        for name, finding in (judged.inactive | judged.conflicts).items():
            is_moot = name == "thinking" or (OPTIONS[name].group == SAMPLING and is_greedy(judged.values))
            is_lost = name in own and own[name] != judged.effective[name] and not is_moot
            if is_lost or name in judged.conflicts:
                field = self._fields.get(name, name)
                raise ApiError(f"{field}: {finding.reason}", field)
        if (top := top_logprobs(body)) is not None:
            if cause := why_not_streamed(judged.effective):
                raise ApiError(f"{cause} gives no log-probability for each token.", "logprobs")
            options["return_logits_vocab"] = bool(top)
        return options | {"max_length": min(judged.values["max_length"], loaded.context_length)}


def top_logprobs(body: Body) -> int | None:
    """How many candidates to report for each token. None for no log-probabilities at all."""
    if isinstance(body, CompletionBody):
        return body.logprobs
    assert isinstance(body, ChatBody)
    if body.top_logprobs and not body.logprobs:
        raise ApiError("top_logprobs needs logprobs to be true.", "top_logprobs")
    return body.top_logprobs if body.logprobs else None


def _standard(body: Body) -> Iterator[tuple[str, str, Any]]:
    """Each field's name, its option's name, and the value for that."""
    if body.temperature is not None:
        yield "temperature", "sampling_temperature", body.temperature
    if (
        body.top_p is not None
    ):  # Of up to 100 candidates, any share below ours leaves the likeliest alone too.
        yield "top_p", "sampling_topp", max(body.top_p, OPTIONS["sampling_topp"].limits[0])
    if body.seed is not None:
        yield "seed", "seed", body.seed % (MAX_SEED + 1)
    if body.stop is not None:
        yield "stop", "stop", list(filter(None, [body.stop] if isinstance(body.stop, str) else body.stop))
    for name in ("presence_penalty", "frequency_penalty"):
        if (penalty := getattr(body, name)) is not None:
            yield name, name, penalty
    if body.logit_bias:
        yield "logit_bias", "logit_bias", [f"#{token}={bias}" for token, bias in body.logit_bias.items()]
    field = "max_completion_tokens" if getattr(body, "max_completion_tokens", None) else "max_tokens"
    if length := getattr(body, field):
        yield field, "max_length", min(length, MAX_TOKENS)
    if (wanted := body.response_format) and wanted.type != "text":
        if wanted.type == "json_schema" and not wanted.json_schema:
            raise ApiError("response_format has no json_schema.", "response_format")
        schema = wanted.json_schema.schema if wanted.json_schema else {}
        yield "response_format", "json_schema", json.dumps(schema or {"type": "object"})
    if effort := getattr(body, "reasoning_effort", None):
        if effort not in ("none", "medium"):
            raise ApiError("A model here thinks (medium) or does not (none).", "reasoning_effort")
        yield "reasoning_effort", "thinking", effort == "medium"


def _extra(extras: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for field, value in extras.items():
        if field in _USE_INSTEAD:
            raise ApiError(f"A reply has no place for {field}. Use {_USE_INSTEAD[field]}.", field)
        is_schema = field == "json_schema" and isinstance(value, dict)
        yield field, _OTHER_SERVERS.get(field, field), json.dumps(value) if is_schema else value

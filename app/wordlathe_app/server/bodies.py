"""The requests of OpenAI's API, as typed values. What is not declared here must be an option of ours."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from wordlathe_app.server import limits
from wordlathe_app.server.errors import ApiError

# They concern billing, storage, abuse reports and speed at OpenAI, and never the result.
_WITHOUT_EFFECT = {
    *("user", "safety_identifier", "metadata", "store", "service_tier", "prediction"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
}
type _Penalty = Annotated[float, Meta(ge=-2, le=2)]
type _Length = Annotated[int, Meta(ge=1)]


class ContentPart(Struct):
    type: str
    text: str = ""
    refusal: str = ""


class CalledFunction(Struct):
    name: str
    arguments: str


class ToolCallBody(Struct):
    id: str
    function: CalledFunction
    type: Literal["function"] = "function"


class Turn(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[ContentPart] | None = None
    name: str | None = None
    refusal: str | None = None
    tool_calls: list[ToolCallBody] | None = None
    tool_call_id: str | None = None
    function_call: None = None
    audio: None = None


class Function(Struct):
    name: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_.-]{1,128}\Z")]
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class ToolBody(Struct, tag="function", tag_field="type"):
    function: Function


class Allowed(Struct):
    mode: Literal["auto", "required"]
    tools: Annotated[list[ToolBody], Meta(min_length=1)]


class AllowedTools(Struct, tag="allowed_tools", tag_field="type"):
    allowed_tools: Allowed


class NamedSchema(Struct):
    schema: dict[str, Any] = {}
    description: str | None = None


class ResponseFormat(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None


class StreamOptions(Struct):
    include_usage: bool | None = None


class Body(Struct, kw_only=True):
    model: str = ""
    stream: bool = False
    stream_options: StreamOptions | None = None
    n: Annotated[int, Meta(ge=1, le=limits.CHOICES)] = 1
    max_tokens: _Length | None = None
    stop: str | list[str] | None = None
    seed: int | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    presence_penalty: _Penalty | None = None
    frequency_penalty: _Penalty | None = None
    logit_bias: dict[
        Annotated[str, Meta(pattern=r"\A[0-9]{1,9}\Z")], Annotated[float, Meta(ge=-100, le=100)]
    ] = {}
    response_format: ResponseFormat | None = None


class ChatBody(Body):
    messages: Annotated[list[Turn], Meta(min_length=1)]
    max_completion_tokens: _Length | None = None
    logprobs: bool = False
    top_logprobs: Annotated[int, Meta(ge=0, le=20)] = 0
    tools: list[ToolBody] = []
    tool_choice: Literal["none", "auto", "required"] | ToolBody | AllowedTools = "auto"
    parallel_tool_calls: bool = True
    reasoning_effort: str | None = None
    verbosity: Literal["medium"] = "medium"
    modalities: list[Literal["text"]] = []


class CompletionBody(Body):
    prompt: str | Annotated[list[str | int | list[int]], Meta(min_length=1)]
    logprobs: Annotated[int, Meta(ge=0, le=20)] | None = None
    echo: bool = False
    best_of: int | None = None
    suffix: Literal[""] = ""


def read_body[B: Body](data: bytes, kind: type[B]) -> tuple[B, dict[str, Any]]:
    """The body, and its extra fields. A null counts as absent."""
    try:
        fields = msgspec.json.decode(data, type=dict[str, Any])
        schemas = [fields.get(name) for name in ("tools", "response_format", "json_schema")]
        if (size := len(msgspec.json.encode(schemas))) > limits.SCHEMA_BYTES:
            message = f"The tools and schemas take {size:,} bytes; the limit is {limits.SCHEMA_BYTES:,}."
            raise ApiError(message, status=413, code="schema_too_large")
        fields = {name: value for name, value in fields.items() if value is not None}
        body = msgspec.convert(fields, kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        place = re.search(r"at `\$\.(.+)`$|field `(\w+)`$", str(error))
        raise ApiError(f"The request cannot be read: {error}.", place and (place[1] or place[2])) from None
    known = _WITHOUT_EFFECT.union(kind.__struct_fields__)
    return body, {name: value for name, value in fields.items() if name not in known}

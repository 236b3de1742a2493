"""From a request's messages or prompts, and a preset's, to the engine's requests."""

import json
from typing import Any

from wordlathe_app.server import bodies, limits
from wordlathe_app.server.bodies import ChatBody, CompletionBody
from wordlathe_app.server.errors import ApiError
from wordlathe_engine import records
from wordlathe_engine.options import Preset
from wordlathe_engine.tasks import Request
from wordlathe_engine.text import Message, Tool, ToolCall, Toolset


def chat_request(body: ChatBody, preset: Preset) -> Request:
    """System messages become one, at the start: many templates drop or refuse a later one."""
    instructions, turns, call_ids = [], list[Message](), set[str]()
    for number, turn in enumerate(body.messages):
        place = f"messages[{number}]"
        text = _text_of(turn, place)
        if turn.role == "system" or turn.role == "developer":
            instructions.append(text)
        elif turn.role == "assistant":
            turns.append(Message("assistant", text, _calls_of(turn, place)))
            call_ids.update(call.id for call in turns[-1].calls)
        elif turn.role == "user":
            turns.append(Message("user", f"{turn.name}: {text}" if turn.name else text))
        elif turn.tool_call_id in call_ids:
            turns.append(Message("tool", text, call_id=turn.tool_call_id))
        else:
            raise ApiError(f"{place} answers no earlier tool call.", f"{place}.tool_call_id")
    if asked := [number for number, turn in enumerate(turns) if turn.role == "user"]:
        turns[asked[-1]] = Message("user", preset.fill(turns[asked[-1]].content))
    toolset = _toolset(body)
    is_bare = len(body.messages) == len(asked) == 1 and not toolset.tools
    if preset.template and not preset.chat and is_bare:  # It was tuned as a text to continue.
        return Request(turns[0].content)
    system = "\n\n".join(filter(None, [*(instructions or [preset.system]), _format_instruction(body)]))
    return Request(_with_system(system, turns), toolset=toolset, keeps_all_turns=True)


def completion_requests(body: CompletionBody, preset: Preset) -> list[Request]:
    """Where a prompt came as token ids, the caller fills in its text."""
    listed = [body.prompt] if isinstance(body.prompt, str) else body.prompt
    ids = [entry for entry in listed if isinstance(entry, int)]
    if ids and len(ids) < len(listed):
        raise ApiError("prompt mixes token ids with other prompts.", "prompt")
    prompts = [entry for entry in listed if not isinstance(entry, int)] or [ids]
    if (choices := len(prompts) * body.n) > limits.CHOICES:
        raise ApiError(f"That asks for {choices:,} choices; the limit is {limits.CHOICES}.", "prompt")
    if body.best_of not in (None, 1, body.n):
        raise ApiError("best_of is not supported. Use n, or beam_size.", "best_of")
    if body.echo and body.logprobs is not None:
        raise ApiError("The prompt is not scored here. Use `wordlathe score`.", "echo")
    return [_completion_request(prompt, preset) for prompt in prompts]


def _completion_request(prompt: str | list[int], preset: Preset) -> Request:
    if isinstance(prompt, list):
        if preset.template or preset.chat:
            raise ApiError(f"The preset {preset.name} needs its prompt as text.", "prompt")
        return Request("", prompt_ids=prompt)
    text = preset.fill(prompt)
    return Request(_with_system(preset.system, [Message("user", text)]) if preset.chat else text)


def _with_system(system: str, turns: list[Message]) -> list[Message]:
    return [Message("system", system), *turns] if system else turns


def _text_of(turn: bodies.Turn, place: str) -> str:
    if not isinstance(turn.content, list):
        return turn.content or turn.refusal or ""
    for part in turn.content:
        if part.type not in ("text", "refusal"):
            raise ApiError(f"Models here read only text, not {part.type:.40}.", f"{place}.content")
    return "\n".join(part.text or part.refusal for part in turn.content)


def _calls_of(turn: bodies.Turn, place: str) -> tuple[ToolCall, ...]:
    def read(call: bodies.ToolCallBody) -> ToolCall:
        try:
            arguments = records.decode(call.function.arguments or "{}", dict[str, Any], "A call's arguments")
        except records.DamagedRecord as error:
            raise ApiError(str(error), f"{place}.tool_calls") from None
        return ToolCall(call.id, call.function.name, json.dumps(arguments, ensure_ascii=False))

    return tuple(map(read, turn.tool_calls or ()))


def _format_instruction(body: ChatBody) -> str:
    """The grammar holds a reply to its schema, but only the prompt tells the model what the fields mean."""
    if not (body.response_format and (named := body.response_format.json_schema)):
        return ""
    schema = json.dumps(named.schema, ensure_ascii=False)
    return f"Answer in JSON that follows this schema: {schema}\n{named.description or ''}".strip()


def _toolset(body: ChatBody) -> Toolset:
    functions, choice = [tool.function for tool in body.tools], body.tool_choice
    tools = {
        each.name: Tool(each.name, each.description or "", each.parameters or {}, bool(each.strict))
        for each in functions
    }
    if len(tools) < len(functions):
        raise ApiError("Two tools have the same name.", "tools")
    for tool in tools.values():
        if tool.parameters.get("type", "object") != "object":
            raise ApiError(f"The parameters of {tool.name} must be a schema of type object.", "tools")
    if isinstance(choice, bodies.AllowedTools):
        mode, only = str(choice.allowed_tools.mode), choice.allowed_tools.tools
    else:
        mode, only = (choice, []) if isinstance(choice, str) else ("required", [choice])
    names = tuple(tool.function.name for tool in only)
    if not tools.keys() >= set(names) or (mode == "required" and not tools):
        raise ApiError("tool_choice asks for a tool that is not in tools.", "tool_choice")
    parallel = body.parallel_tool_calls and not isinstance(choice, bodies.ToolBody)
    return (
        Toolset() if mode == "none" else Toolset(tuple(tools.values()), names, mode == "required", parallel)
    )

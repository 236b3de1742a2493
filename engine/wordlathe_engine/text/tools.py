"""Tools that a model may call: how it is told of them, and how it writes a call. Nothing here runs one."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.text.message import Message, ToolCall


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    strict: bool = False
    """Refuse the schema if a keyword of it cannot be enforced."""

    @property
    def signature(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


@dataclass(frozen=True)
class Toolset:
    tools: tuple[Tool, ...] = ()
    """All that the model is told of."""
    only: tuple[str, ...] = ()
    """The names of those that it may call in this reply. Empty for all."""
    required: bool = False
    parallel: bool = True

    @property
    def allowed(self) -> list[Tool]:
        return [tool for tool in self.tools if not self.only or tool.name in self.only]


@dataclass(frozen=True)
class CallSyntax:
    """`opening` NAME `middle` ARGUMENTS [`between` NAME `middle` ARGUMENTS]… `closing`"""

    opening: str
    middle: str
    closing: str
    between: str = ""
    """Empty where a reply holds one call at most."""
    bare_opening: str = ""
    """A reply that starts so, with a tool's name, is a call whose tags the model forgot."""

    def write(self, calls: Sequence[ToolCall]) -> str:
        written = self.between.join(call.name + self.middle + call.arguments for call in calls)
        return self.opening + written + self.closing


PLAIN_SYNTAX = CallSyntax(
    '<tool_call>[{"name": "',
    '", "arguments": ',
    "}]</tool_call>",
    between='}, {"name": "',
    bare_opening='{"name": "',
)
# Small models call a tool for everything unless reminded that they can talk, and copy any tag that they see.
_PLAIN_SYSTEM = (
    "You are a friendly assistant who chats, writes and answers questions from your own knowledge."
)
_PLAIN_INSTRUCTION = (
    "You also have these tools:\n{tools}\nA call looks like this: {example}\n"
    "Never call a tool that is unrelated to the message. Greetings and general questions need no tool."
)
_PLAIN_RESULTS = "{results}\n\nIf that is enough, tell me the answer in plain words."
_PROBE = "wordlathe_probe"
_PROBE_CALL = ToolCall("a1b2c3d4e", _PROBE, '{"key": "value"}')
_PROBE_TOOLS = (Tool(_PROBE, "A probe.", {"type": "object", "properties": {"key": {"type": "string"}}}),)


def learn_syntax(render: Callable[[list[Message], Sequence[Tool]], str]) -> CallSyntax | None:
    """Read from what a template makes of known calls. None if it has no place for calls in JSON."""

    def reply(*calls: ToolCall) -> str:
        """What a turn with calls has where a turn with text has its text."""
        asked = Message("user", "Hi")
        before, _, after = render([asked, Message("assistant", "Hello.")], _PROBE_TOOLS).rpartition("Hello.")
        text = render([asked, Message("assistant", "", calls)], _PROBE_TOOLS).rstrip()
        if _PROBE not in before or not text.endswith(after.strip()):
            return ""
        return text[len(commonprefix([before, text])) :].removesuffix(after.strip()).strip()  # noqa: RUF071

    try:
        opening, _, rest = reply(_PROBE_CALL).partition(_PROBE)
        middle, arguments, closing = rest.partition(_PROBE_CALL.arguments)
    except UsageError:
        return None
    if not (opening and middle and arguments):
        return None
    try:
        between = reply(_PROBE_CALL, _PROBE_CALL).partition(arguments)[2].rpartition(_PROBE)[0]
    except UsageError:
        between = ""
    return CallSyntax(opening, middle, closing, between)


def in_plain_words(messages: Sequence[Message], tools: Sequence[Tool]) -> list[Message]:
    """The chat for a template with no place for tools: they, their calls and their results become text."""
    plain: list[Message] = []
    names = dict[str, str]()
    for are_results, group in groupby(messages, lambda message: message.role == "tool"):
        if are_results:
            results = (f"The tool {names.get(each.call_id, '')} returned: {each.content}" for each in group)
            plain.append(Message("user", _PLAIN_RESULTS.format(results="\n".join(results))))
            continue
        for message in group:
            names |= {call.id: call.name for call in message.calls}
            calls = [PLAIN_SYNTAX.write(message.calls)] if message.calls else []
            plain.append(Message(message.role, "\n".join(filter(None, [message.content, *calls]))))
    if not tools:
        return plain
    instruction = _PLAIN_INSTRUCTION.format(
        tools=json.dumps([tool.signature for tool in tools], ensure_ascii=False),
        example=PLAIN_SYNTAX.write([ToolCall("", "tool_name", '{"argument": "value"}')]),
    )
    own = plain.pop(0).content if plain[0].role == "system" else _PLAIN_SYSTEM
    return [Message("system", f"{own}\n\n{instruction}"), *plain]


def template_variables(messages: Sequence[Message], tools: Sequence[Tool]) -> dict[str, Any]:
    """In the shapes that transformers gives a template."""
    turns, latest = [], dict[str, dict[str, str]]()
    for number, message in enumerate(messages):
        turn: dict[str, Any] = {"role": message.role, "content": message.content}
        for place, call in enumerate(message.calls):
            # Mistral's template takes only ids of nine letters and digits.
            id = call.id if len(call.id) == 9 and call.id.isalnum() else f"c{number:05}{place:03}"
            latest[call.id] = {"tool_call_id": id, "name": call.name}
            function = {"name": call.name, "arguments": json.loads(call.arguments)}
            turn.setdefault("tool_calls", []).append({"id": id, "type": "function", "function": function})
        turns.append(turn | latest.get(message.call_id, {}) if message.role == "tool" else turn)
    listed = [{"type": "function", "function": tool.signature} for tool in tools]
    return {"messages": turns, "tools": listed or None}

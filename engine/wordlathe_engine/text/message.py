from typing import Literal, NamedTuple

type Role = Literal["system", "user", "assistant", "tool"]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """A JSON object."""


class Message(NamedTuple):
    """One turn of a chat."""

    role: Role
    content: str
    calls: tuple[ToolCall, ...] = ()
    """The tools that the assistant called."""
    call_id: str = ""
    """The call that a tool's message answers."""

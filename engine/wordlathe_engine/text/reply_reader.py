"""Taking a reply apart as it arrives: reasoning, answer and tool calls."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from wordlathe_engine.text.reasoning import CLOSE, OPEN, Thinking
from wordlathe_engine.text.tools import CallSyntax


class Piece(NamedTuple):
    kind: Literal["reasoning", "answer", "call", "arguments"]
    text: str
    """For a "call", the tool's name. Its "arguments" follow."""


class ReplyReader:
    """The pieces join up to the same parts however the text is cut. White space around a tag is dropped."""

    def __init__(
        self, thinking: Thinking, syntax: CallSyntax | None = None, names: Sequence[str] = ()
    ) -> None:
        self._held = ""
        self._read = self._reasoning if thinking == "begun" else self._start
        self._trims = thinking == "begun"
        self._first: dict[str, str] = {}
        self._leading: dict[str, str] = {}
        self._further: dict[str, str] = {}
        if syntax:
            for opening in filter(None, (syntax.opening, syntax.bare_opening)):
                # A brace opens a call only at the very start, since it is common in ordinary text.
                heads = self._leading if opening.startswith("{") else self._first
                heads |= {opening + name + syntax.middle: name for name in names}
            self._further = {syntax.between + name + syntax.middle: name for name in names}
        self._depth, self._in_string, self._is_escaped = 0, False, False

    @property
    def is_inside_call(self) -> bool:
        return self._read == self._arguments

    def push(self, text: str) -> list[Piece]:
        self._held += text
        pieces: list[Piece] = []
        while True:
            if self._trims:
                self._held = self._held.lstrip()
                self._trims = not self._held
            state = self._read
            pieces += (piece for piece in state() if piece.text)
            if state == self._read:
                return pieces

    def flush(self) -> list[Piece]:
        """What was held back in case it began a tag."""
        held, self._held = self._held, ""
        if not held or self._read == self._after_call:
            return []
        return [Piece("reasoning" if self._read == self._reasoning else "answer", held)]

    def _start(self) -> Iterator[Piece]:
        text = self._held.lstrip()
        if text.startswith(OPEN):
            self._held, self._read, self._trims = text.removeprefix(OPEN), self._reasoning, True
        elif not OPEN.startswith(text):
            self._read = self._answer_start
        yield from ()

    def _reasoning(self) -> Iterator[Piece]:
        text, found = self._take_until([CLOSE])
        if found:
            self._read, self._trims = self._answer_start, True
        yield Piece("reasoning", text)

    def _answer_start(self) -> Iterator[Piece]:
        text = self._held.lstrip()
        if found := next(filter(text.startswith, self._leading), None):
            self._held, self._read = text.removeprefix(found), self._arguments
            yield Piece("call", self._leading[found])
        elif not _may_begin(list(self._leading), text):
            self._read = self._answer

    def _answer(self) -> Iterator[Piece]:
        text, found = self._take_until(list(self._first))
        yield Piece("answer", text)
        if found:
            self._read = self._arguments
            yield Piece("call", self._first[found])

    def _arguments(self) -> Iterator[Piece]:
        end = len(self._held)
        for position, character in enumerate(self._held):
            if self._in_string:
                self._in_string = self._is_escaped or character != '"'
                self._is_escaped = not self._is_escaped and character == "\\"
            else:
                self._in_string = character == '"'
                self._depth += (character == "{") - (character == "}")
                if character == "}" and not self._depth:
                    end, self._read = position + 1, self._after_call
                    break
        text, self._held = self._held[:end], self._held[end:]
        yield Piece("arguments", text)

    def _after_call(self) -> Iterator[Piece]:
        if found := next(filter(self._held.startswith, self._further), None):
            self._held, self._read = self._held.removeprefix(found), self._arguments
            yield Piece("call", self._further[found])

    def _take_until(self, tags: list[str]) -> tuple[str, str]:
        """The text before the first tag, and that tag. With none, as much text as cannot lead into one."""
        held = self._held
        if hits := [(position, tag) for tag in tags if (position := held.find(tag)) >= 0]:
            position, tag = min(hits)
            self._held = held[position + len(tag) :]
            return held[:position].rstrip(), tag
        end = next(at for at in range(len(held) + 1) if not held[at:] or _may_begin(tags, held[at:]))
        text = held[:end].rstrip() if tags else held
        self._held = held[len(text) :]
        return text, ""


def _may_begin(tags: list[str], text: str) -> bool:
    return any(tag.startswith(text) for tag in tags)

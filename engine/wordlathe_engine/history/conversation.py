"""A chat as a tree of messages. Editing or regenerating adds a branch; nothing is overwritten."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from wordlathe_engine.history.records import Part
from wordlathe_engine.text.message import Message


class Conversation:
    def __init__(self, parts: Iterable[Part] = (), leaf: str | None = None) -> None:
        self.parts: dict[str, Part] = {}
        self._children: dict[str | None, list[str]] = defaultdict(list)
        self._taken: dict[str | None, str] = {}
        for part in parts:  # A parent is missing if another process deleted the chat while it was open.
            self.put(part if part.parent in self.parts else replace(part, parent=None))
        if leaf in self.parts:
            self.select(leaf)

    def put(self, part: Part) -> None:
        """Add a message, which becomes the shown one among its siblings, or update it."""
        if part.id not in self.parts:
            self._children[part.parent].append(part.id)
            self._taken[part.parent] = part.id
        self.parts[part.id] = part

    def select(self, id: str | None) -> None:
        while id is not None:
            parent = self.parts[id].parent
            self._taken[parent], id = id, parent

    def siblings(self, id: str) -> list[str]:
        return self._children[self.parts[id].parent]

    def path_to(self, id: str | None) -> list[Part]:
        path = []
        while id is not None:
            path.append(self.parts[id])
            id = path[-1].parent
        return path[::-1]

    def path(self) -> list[Part]:
        """The branch that is shown, from the first message to the last."""
        path: list[Part] = []
        while (id := self._taken.get(path[-1].id if path else None)) is not None:
            path.append(self.parts[id])
        return path


def user_part(text: str, attachments: Sequence[tuple[str, str]], parent: str | None) -> Part:
    """Its text is what the model reads, files first. Its details hold each file's name, start and end."""
    whole, spans = "", list[list[str | int]]()
    for name, content in attachments:
        whole += f"File: {name}\n"
        spans.append([name, len(whole), len(whole) + len(content)])
        whole += f"{content}\n\n"
    return Part("user", whole + text, parent, details={"attachments": spans} if spans else {})


def split_attachments(part: Part) -> tuple[str, list[tuple[str, str]]]:
    """What the user typed, and the files' names and contents."""
    spans = part.details.get("attachments", [])
    typed = part.text[spans[-1][2] + 2 :] if spans else part.text
    return typed, [(name, part.text[start:end]) for name, start, end in spans]


def as_messages(system: str, path: Iterable[Part]) -> list[Message]:
    opening = [Message("system", system)] if system.strip() else []
    return opening + [Message("user" if part.role == "user" else "assistant", part.text) for part in path]

"""A chat as a tree of messages. Editing or regenerating adds a branch; nothing is overwritten."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from wordlathe_engine.history.records import Part
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.reasoning import OPEN

FILE = "file"
"""The role of a part that holds an attached document, which is no message."""


class Conversation:
    def __init__(self, parts: Iterable[Part] = (), leaf: str | None = None) -> None:
        self.parts: dict[str, Part] = {}
        self.files: dict[str, Part] = {}
        self._children: dict[str | None, list[str]] = defaultdict(list)
        self._taken: dict[str | None, str] = {}
        for part in parts:  # A parent may be missing from a rescued or damaged history.
            self.put(part if part.parent is None or part.parent in self.parts else replace(part, parent=None))
        if leaf in self.parts:
            self.select(leaf)

    @property
    def leaf(self) -> str | None:
        """The last message of the branch that is shown."""
        return next((part.id for part in reversed(self.path())), None)

    def put(self, part: Part) -> None:
        """Add a message, which becomes the shown one among its siblings, or update it."""
        if part.role == FILE:
            self.files[part.id] = part
            return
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

    def without(self, id: str) -> Conversation:
        """Without a message and, if it is a question, its replies. What came after them moves up.

        Messages lose any run that holds deleted text, in its prompt or as another result.
        """
        part = self.parts[id]
        replies = [child for child in self._children[id] if self.parts[child].role != "user"]
        gone = {id, *replies} if part.role == "user" else {id}
        others = [sibling for sibling in self.siblings(id) if sibling != id]
        heir = others[-1] if others and part.role != "user" else part.parent
        runs = {self.parts[each].run for each in gone} - {None}
        kept, later = list[Part](), dict[str, Part]()
        for each in (each for each in self.parts.values() if each.id not in gone):
            if each.parent in gone or each.parent in later or each.run in runs:
                later[each.id] = replace(each, parent=heir if each.parent in gone else each.parent, run=None)
            else:
                kept.append(each)
        versions_first = sorted(later.values(), key=lambda each: each.id not in others)
        rest = Conversation([*self.files.values(), *kept, *versions_first])
        rest.select(next((each.id for each in reversed(self.path()) if each.id not in gone), None))
        return rest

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


def turn_numbers(path: Sequence[Part]) -> list[int]:
    """Which turn of `as_messages` each part is in, not counting the system prompt."""
    changes = ((first.role == "user") != (second.role == "user") for first, second in pairwise(path))
    return list(accumulate(changes, initial=0))[: len(path)]


def as_messages(system: str, path: Sequence[Part]) -> list[Message]:
    """Only the newest question that has passages keeps them: older ones would soon fill the context.

    Where a deletion left two turns of one speaker in a row they are joined, as templates demand.
    """
    messages = [Message("system", system)] if system.strip() else []
    outdated = {*[part.id for part in path if part.role == "user" and part.details.get("passages")][:-1]}
    for part in path:
        if part.id in outdated:
            typed, sent = split_attachments(part)
            part = user_part(typed.strip() or "…", sent[: -part.details["passages"]], None)
        is_opened = part.details.get("thinking") and not part.text.lstrip().startswith(OPEN)
        message = Message("user" if part.role == "user" else "assistant", OPEN * bool(is_opened) + part.text)
        if messages and messages[-1].role == message.role:
            message = Message(message.role, f"{messages.pop().content}\n\n{message.content}")
        messages.append(message)
    return messages

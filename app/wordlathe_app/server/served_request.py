"""What is remembered of a request. It lives in memory only."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from wordlathe_engine.history import Contents, Document, Part, new_id, title_from
from wordlathe_engine.tasks import Run
from wordlathe_engine.text import Message, in_plain_words

RUNNING = 0
DISCONNECTED = 499  # As nginx logs it.
_numbers = count(1)


@dataclass(frozen=True)
class ServedRequest:
    path: str
    status: int = RUNNING
    error: str = ""
    model: str = ""
    prompt: str | Sequence[Message] = ""
    run: Run | None = None
    """That of the first choice."""
    prompt_tokens: int = 0
    new_tokens: int = 0
    seconds: float = 0.0
    began: float = field(default_factory=time.time)
    number: int = field(default_factory=lambda: next(_numbers))
    """A later report on the same request has the same number."""

    @property
    def outcome(self) -> str:
        words = {RUNNING: "Running", 200: "Done", DISCONNECTED: "Client left"}
        return words.get(self.status, f"Error {self.status}")

    @property
    def question(self) -> str:
        if isinstance(self.prompt, str):
            return self.prompt
        return next((turn.content for turn in reversed(self.prompt) if turn.role == "user"), "")

    def as_entry(self) -> Contents:
        """For history, where a chat can be carried on."""
        assert self.run
        turns = (
            [Message("user", self.prompt)]
            if isinstance(self.prompt, str)
            else in_plain_words(self.prompt, ())
        )
        state = {"system": turns.pop(0).content} if turns[0].role == "system" else {}
        parts: list[Part] = []
        for turn in turns:
            parts.append(Part(turn.role, turn.content, parts[-1].id if parts else None))
        output, run_id = self.run.outputs[0], new_id()
        details = {"model": self.run.model, "stop_reason": output.stop_reason}
        parts.append(Part("assistant", output.new_text, parts[-1].id, run_id, details))
        document = Document(
            "run" if isinstance(self.prompt, str) else "chat", title_from(self.question), state
        )
        return Contents(document, parts, {run_id: self.run})

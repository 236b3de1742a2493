"""Saving a command's work to history as it happens."""

import time
from dataclasses import replace

from wordlathe_app.cli.output import notify
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history.records import Contents, Document, Part, new_id, title_from
from wordlathe_engine.history.store import History
from wordlathe_engine.tasks.events import Event, Finished, Text

_SAVE_EVERY_S = 0.5


def save_or_warn(history: History, contents: Contents) -> bool:
    """A history that cannot be written is reported, and never costs the user their result."""
    try:
        history.save(contents)
    except WordlatheError as error:
        notify(str(error))
        return False
    return True


class Recording:
    """One document for a `generate` command: each prompt, with its results as branches after it."""

    def __init__(self, history: History | None, prompts: list[str], is_chat: bool, system: str) -> None:
        self._history = history
        kind = "chat" if is_chat else "run"
        self.document = Document(kind, title_from(prompts[0]), {"system": system} if system else {})
        self._prompts = [Part("user", prompt) for prompt in prompts]
        self._results: dict[tuple[int, int], Part] = {}
        self._unsaved: set[tuple[int, int]] = set()
        self._saved_at = 0.0
        self._save(Contents(self.document, self._prompts))

    @property
    def id(self) -> str | None:
        return self.document.id if self._history else None

    def take(self, event: Event) -> None:
        if isinstance(event, Text):
            part = self._result(event.index, event.result)
            self._results[event.index, event.result] = replace(part, text=part.text + event.text)
            self._unsaved.add((event.index, event.result))
            if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
                self._save(Contents(self.document, [self._results[key] for key in sorted(self._unsaved)]))
                self._unsaved.clear()
        elif isinstance(event, Finished):
            run_id, parts = new_id(), []
            for result, output in enumerate(event.run.outputs):
                self._unsaved.discard((event.index, result))
                details = {"model": event.run.model, "stop_reason": output.stop_reason}
                parts.append(
                    replace(
                        self._result(event.index, result), text=output.new_text, run=run_id, details=details
                    )
                )
            self._save(Contents(self.document, parts, {run_id: event.run}))

    def _result(self, index: int, result: int) -> Part:
        return self._results.get((index, result)) or Part("assistant", "", self._prompts[index].id)

    def _save(self, contents: Contents) -> None:
        self._saved_at = time.monotonic()
        if self._history and not save_or_warn(self._history, contents):
            self._history = None

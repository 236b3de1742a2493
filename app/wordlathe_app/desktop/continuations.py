"""Continuations in the window: writing them, and reading them back from history."""

from dataclasses import dataclass, field

from PySide6.QtCore import QObject

from wordlathe_app.desktop.autosave import Autosave
from wordlathe_app.desktop.generation import Asking, Generation
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history import Part
from wordlathe_engine.records import Count, convert
from wordlathe_engine.tasks import Continuation, Run, Started, StopReason, Token


@dataclass(frozen=True)
class ReplyDetails:
    model: str = ""
    stop_reason: StopReason | None = None
    score: float | None = None
    thinking: bool = False
    """The prompt opened its reasoning, so the text has no opening tag."""
    edited: bool = False
    origin: tuple[Count, Count] = (0, 0)
    """The characters and tokens that its latest run began from."""

    @classmethod
    def of(cls, part: Part) -> ReplyDetails:
        return convert(part.details, cls, "A generated text")


@dataclass(frozen=True)
class _StoredTokens:
    tokens: list[tuple[Count, Count, float | None]] = field(default_factory=list)


def stored_continuation(part: Part) -> Continuation:
    details, stored = ReplyDetails.of(part), convert(part.details, _StoredTokens, "A generated text")
    tokens = tuple(Token(*fields) for fields in stored.tokens)
    return Continuation(part.text, tokens, details.model, details.stop_reason, details.score)


class ContinuingGeneration(Generation):
    """`continuations` has one for each result, and is up to date whenever a signal comes."""

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(workbench, parent)
        self.continuations: list[Continuation] = []
        self.run_id: str | None = None
        self._origin = Continuation()
        self._autosave: Autosave | None = None
        self.started.connect(self._begin)
        self.text.connect(self._append)
        self.finished.connect(self._finish)

    def write(
        self, asking: Asking, origin: Continuation, autosave: Autosave, stops_loops: bool = False
    ) -> None:
        """The document is saved first, and gets the run afterwards."""
        self._origin, self._autosave = origin, autosave
        self.start(asking, autosave.save(), stops_loops)

    def _begin(self, started: Started) -> None:
        self.continuations, self.run_id = [self._origin.with_text("")] * started.results, None

    def _append(self, result: int, text: str) -> None:
        self.continuations[result] = self.continuations[result].with_text(text)

    def _finish(self, run: Run) -> None:
        assert self._autosave
        self.continuations = [self._origin.extended(run, result) for result in range(len(self.continuations))]
        self.run_id = self._autosave.record(run)

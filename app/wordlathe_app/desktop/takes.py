"""Takes in the window: writing them with a generation, and reading them back from history."""

from dataclasses import dataclass, field

from PySide6.QtCore import QObject

from wordlathe_app.desktop.autosave import Autosave
from wordlathe_app.desktop.generation import Asking, Generation
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history.records import Part
from wordlathe_engine.records import Count, convert
from wordlathe_engine.tasks.events import Started
from wordlathe_engine.tasks.run import Run, StopReason
from wordlathe_engine.tasks.take import Take, Token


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
    def of(cls, part: Part) -> "ReplyDetails":
        return convert(part.details, cls, "A generated text")


@dataclass(frozen=True)
class _StoredTokens:
    tokens: list[tuple[Count, Count, float | None]] = field(default_factory=list)


def stored_take(part: Part) -> Take:
    details, stored = ReplyDetails.of(part), convert(part.details, _StoredTokens, "A generated text")
    tokens = tuple(Token(*fields) for fields in stored.tokens)
    return Take(part.text, tokens, details.model, details.stop_reason, details.score)


class TakeGeneration(Generation):
    """`takes` has one for each result, and is up to date whenever a signal comes."""

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(workbench, parent)
        self.takes: list[Take] = []
        self.run_id: str | None = None
        self._origin = Take()
        self._autosave: Autosave | None = None
        self.started.connect(self._begin)
        self.text.connect(self._append)
        self.finished.connect(self._finish)

    def write(self, asking: Asking, origin: Take, autosave: Autosave, stops_loops: bool = False) -> None:
        """The document is saved first, and gets the run afterwards."""
        self._origin, self._autosave = origin, autosave
        self.start(asking, autosave.save(), stops_loops)

    def _begin(self, started: Started) -> None:
        self.takes, self.run_id = [self._origin.with_text("")] * started.results, None

    def _append(self, result: int, text: str) -> None:
        self.takes[result] = self.takes[result].with_text(text)

    def _finish(self, run: Run) -> None:
        assert self._autosave
        self.takes = [self._origin.extended(run, result) for result in range(len(self.takes))]
        self.run_id = self._autosave.record(run)

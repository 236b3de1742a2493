"""Live mode: every change of an option runs again at once, with no queue."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt

from wordlathe_app.desktop.generation import Generation


class Live(QObject):
    """A run that is still reading its prompt, or searching beams, is left to go on until it has text.

    Stopping it sooner would throw away a prefill that the next run can use, or cost a reload of the model.
    However many changes come meanwhile, they make one run.
    """

    def __init__(self, generation: Generation, run_again: Callable[[], None]) -> None:
        super().__init__(generation)
        self._generation = generation
        self._run_again = run_again
        self.is_due = False
        generation.text.connect(self._run_if_due, Qt.ConnectionType.QueuedConnection)
        generation.ended.connect(self._run_if_due, Qt.ConnectionType.QueuedConnection)

    def request(self) -> None:
        self.is_due = True
        self._run_if_due()

    def _run_if_due(self) -> None:
        if self.is_due and (self._generation.is_writing or not self._generation.is_running):
            self.is_due = False
            self._run_again()

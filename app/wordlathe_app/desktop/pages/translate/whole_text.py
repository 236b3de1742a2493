"""A task on the whole text, for summarising and instruction models."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from wordlathe_app.desktop.generation import Generation
from wordlathe_app.desktop.widgets.basics import column, named
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.tasks import Request, Run


class WholeText(QWidget):
    changed = Signal()
    submitted = Signal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.instruction = named(
            QLineEdit(placeholderText="An instruction to put before the text"), "Instruction"
        )
        self.result = TextEdit("Result", "The result appears here. The model reads the whole text at once.")
        self.result.set_read_only(True)
        self.generation = generation = Generation(workbench, self)
        self.setLayout(column(self.instruction, self.result))
        self.instruction.returnPressed.connect(self.submitted)
        generation.started.connect(lambda _: self.result.clear())
        generation.text.connect(lambda result, text: None if result else self.result.append_text(text))
        generation.finished.connect(self._finish)
        generation.ended.connect(self.changed)

    def run(self, text: str) -> None:
        prompt = f"{self.instruction.text()} {text}".strip() if text.strip() else ""
        self.generation.start(Request(prompt, self._workbench.options.generation))
        self.changed.emit()

    def _finish(self, run: Run) -> None:
        if len(run.outputs) > 1:
            self.result.setPlainText(
                "\n\n".join(f"{at}. {each.text}" for at, each in enumerate(run.outputs, 1))
            )

"""The exact prompt of any case, under any variant, before anything is run."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.theme import code_font
from wordlathe_app.desktop.widgets.basics import STRETCH, column, label, named, row
from wordlathe_app.desktop.widgets.option_controls import ComboBox
from wordlathe_app.desktop.widgets.stepper import Stepper
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import Cell, Sweep, exact_prompt
from wordlathe_engine.models import short_name
from wordlathe_engine.tasks import LoadedModel, Prompt


class Preview(QWidget):
    def __init__(self, workbench: Workbench, loaded: LoadedModel, sweep: Sweep) -> None:
        super().__init__()
        self._loaded, self._sweep, self._case = loaded, sweep, 0
        self._job = JobSlot(workbench, self)
        self.variant = named(ComboBox(), "Variant")
        distinct = {
            (each.system, each.template, each.chat): at for at, each in reversed([*enumerate(sweep.settings)])
        }
        for at in sorted(distinct.values()):
            self.variant.addItem(sweep.label(at), at)
        self.stepper = Stepper()
        for step, name in ((self.stepper.previous, "Previous case"), (self.stepper.next, "Next case")):
            named(step, name).setToolTip(name)
        self._note = label(role="muted", wrap=True)
        self.view = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "The exact prompt")
        self.view.setFont(code_font())
        self.setLayout(column(row(self.variant, STRETCH, self.stepper), self.view, self._note))
        self.variant.setVisible(len(distinct) > 1)
        self.variant.currentIndexChanged.connect(lambda: self._go_to(self._case))
        self.stepper.stepped.connect(self._go_to)
        self._job.failed.connect(lambda error: self._note.setText(str(error)))
        self._go_to(0)

    def hideEvent(self, _: object) -> None:
        self._job.drop()

    def _go_to(self, case: int) -> None:
        self._case, cell = case, Cell(self.variant.currentData(), case, 0)
        self.stepper.show_position(case, len(self._sweep.cases))
        self.view.clear()
        self._job.start(
            "light", lambda _: exact_prompt(self._loaded, self._sweep, cell), on_result=self._show
        )

    def _show(self, prompt: Prompt) -> None:
        self.view.setPlainText(prompt.text)
        model = short_name(self._loaded.model.name)
        self._note.setText(
            " ".join([f"What {model} reads, markers included: {len(prompt.ids):,} tokens.", *prompt.notices])
        )

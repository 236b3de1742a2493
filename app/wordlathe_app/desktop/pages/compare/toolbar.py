"""The Compare page's buttons."""

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import STRETCH, XS, ElidedLabel, button, restyle, row, tooltip
from wordlathe_engine.comparison import Sweep
from wordlathe_engine.errors import WordlatheError


class CompareToolbar(QWidget):
    def __init__(self, selection_buttons: QWidget) -> None:
        super().__init__()
        self.run = button("Run", role="primary", icon="play", tip="Ctrl+Enter")
        self.stop = button("Stop", role="primary", icon="stop", tip="Esc")
        self.search = button(
            "Find the best settings",
            role="flat",
            icon="search",
            tip="Search options and prompt variants for those that pass most of your cases",
        )
        self.size_note = ElidedLabel(role="small")
        self.setLayout(
            row(self.run, self.stop, self.search, STRETCH, self.size_note, selection_buttons, spacing=XS)
        )

    def show_state(self, *, running: bool, on_setup: bool) -> None:
        had_focus = self.run.hasFocus() or self.stop.hasFocus()
        self.run.setVisible(not running)
        self.stop.setVisible(running)
        if had_focus:
            (self.stop if running else self.run).setFocus()
        self.search.setEnabled(not running)
        self.size_note.setVisible(on_setup)

    def show_size(self, sweep: Sweep | None, error: WordlatheError | None) -> None:
        note = error.cause if error else ""
        if sweep:
            counts = {
                "case": len(sweep.cases),
                "setting": sweep.size // len(sweep.cases) // sweep.samples,
                "sample": sweep.samples,
            }
            factors = [f"{count:,} {noun}s" for noun, count in counts.items() if count > 1]
            note = f"{' × '.join(factors)} = {sweep.size:,} cells" if len(factors) > 1 else "".join(factors)
        self.size_note.setText(note)
        self.size_note.setToolTip(tooltip(str(error or "")))
        restyle(self.size_note, "role", "danger" if error else "small")

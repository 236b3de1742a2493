"""One option in the panel: its control, whether it is changed, and why it is inactive or in conflict."""

from collections.abc import Collection
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    button,
    column,
    icon_button,
    label,
    literal,
    restyle,
    row,
)
from wordlathe_app.desktop.widgets.option_controls import control_for
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import Finding, Option


class OptionRow(QWidget):
    noticed = Signal(object)
    """The pointer or the focus has come to this option."""

    def __init__(self, option: Option, workbench: Workbench) -> None:
        super().__init__()
        self.option = option
        self._state = state = workbench.options
        self.finding: Finding | None = None
        self.control = control_for(option, workbench, self._change)
        self.name = ElidedLabel(option.label)
        self.reset = icon_button("reset", f"Reset {option.label}", lambda: state.reset(option.name))
        self.note = label(role="small", wrap=True)
        self.mend = button("", self._apply_mend, "link")
        top = row(self.name, STRETCH, self.reset, spacing=XS)
        top.addStrut(28)
        if option.name == "seed":
            top.addWidget(
                icon_button("pin", "Keep the last run's seed", lambda: state.set({"seed": state.last_seed}))
            )
        if self.control.beside:
            top.addWidget(self.control.beside)
        below = filter(None, (self.control.below, self.control.caption))
        self.setLayout(column(top, *below, self.note, row(self.mend, STRETCH), spacing=2))
        for widget in (self, *self.control.widgets):
            widget.installEventFilter(self)
        self.refresh()

    def refresh(self, said: Collection[Finding | None] = ()) -> None:
        """What another row has `said` is not repeated, unless it stops a run."""
        review, name = self._state.review, self.option.name
        blockers = [QSignalBlocker(widget) for widget in self.control.widgets]
        self.control.show(review.values[name])
        for blocker in blockers:
            blocker.unblock()
        is_changed, is_inactive = review.is_changed(name), name in review.inactive
        self.name.setText(f"{self.option.label} •" if is_changed else self.option.label)
        restyle(self.name, "role", "heading" if is_changed else "")
        self.reset.setVisible(is_changed)
        for widget in (self.name, *self.control.widgets):
            restyle(widget, "dimmed", is_inactive)
        role = "danger" if name in review.conflicts else "warning" if is_changed else "small"
        finding = review.conflicts.get(name) or review.inactive.get(name)
        self._explain(None if role != "danger" and finding in said else finding, role)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.FocusIn):
            self.noticed.emit(self.option)
        return False

    def _explain(self, finding: Finding | None, role: str) -> None:
        self.finding = finding
        self.note.setVisible(finding is not None)
        self.mend.setVisible(bool(finding and finding.mend))
        if finding:
            restyle(self.note, "role", role)
            self.note.setText(f"Cannot run: {finding.reason}" if role == "danger" else finding.reason)
            if finding.mend:
                self.mend.setText(literal(finding.mend.label))
                self.mend.setAccessibleName(finding.mend.label)

    def _change(self, value: Any) -> None:
        try:
            self._state.set({self.option.name: value})
        except UsageError:
            self._explain(Finding(f"This must be {self.option.expected}."), "danger")

    def _apply_mend(self) -> None:
        if self.finding and self.finding.mend:
            self.control.widgets[0].setFocus()  # The mend is about to vanish.
            self._state.set(self.finding.mend.changes)

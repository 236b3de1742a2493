"""One model on its way in."""

from typing import Literal

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.models.cards import Card, detail, facts, fill
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    Action,
    M,
    ProgressBar,
    S,
    button,
    column,
    restyle,
    row,
    tooltip,
)
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import InstallPlan, Pace, short_name
from wordlathe_engine.progress import Progress

type State = Literal["checking", "checked", "refused", "queued", "running", "paused", "ready"]


class Transfer(Card):
    def __init__(self, name: str, workbench: Workbench) -> None:
        super().__init__(short_name(name), name)
        self.state: State = "checking"
        self.job = JobSlot(workbench, self)
        self.held_bytes = 0
        self.has_failed = False
        self.plan: InstallPlan | None = None
        self._facts, self.status = detail(), detail()
        self._bar = ProgressBar()
        self._pace, self._progress = Pace(), Progress("")
        self._actions: list[Action] = []
        self._buttons = [button("", lambda: self._actions[0]()), button("", lambda: self._actions[1]())]
        buttons = row(*self._buttons, STRETCH)
        self.setLayout(column(self.title, self._facts, self._bar, self.status, buttons, spacing=S, margins=M))

    def rename(self, name: str) -> None:
        self.name = name
        self.title.setText(short_name(name))
        self.title.setToolTip(tooltip(name))

    def become(self, state: State, status: str | WordlatheError, actions: dict[str, Action]) -> None:
        self.state, self._actions = state, list(actions.values())
        self._pace, self._progress = Pace(), Progress(str(status))
        self.has_failed = isinstance(status, WordlatheError)
        restyle(self.status, "role", "danger" if self.has_failed else "small")
        fill(self.status, str(status))
        fill(self._facts, self._describe_plan())
        self._bar.setVisible(state in ("checking", "running"))
        self._bar.setMaximum(0)
        restyle(self._buttons[0], "role", "primary" if state in ("checked", "ready") else "")
        for widget, text in zip(self._buttons, (*actions, ""), strict=False):
            widget.setText(text)
            widget.setAccessibleName(f"{text} {short_name(self.name)}")
            widget.setVisible(bool(text))

    def report(self, reports: list[Progress]) -> None:
        self._progress = reports[-1]
        self._pace.update(self._progress)
        self.redraw()

    def redraw(self) -> None:
        progress = self._progress
        fill(self.status, f"{progress.stage}\n{self._pace.describe()}".strip())
        self._bar.show_progress(progress)

    def _describe_plan(self) -> str:
        """In full while there is something to decide, and briefly after that."""
        if self.plan is None or self.state in ("checking", "ready"):
            return ""
        known = self.plan.facts()
        if self.state in ("checked", "refused"):
            return "\n".join(f"{fact}: {value}" for fact, value in known.items())
        return facts(known["Kind"], self.plan.licence)

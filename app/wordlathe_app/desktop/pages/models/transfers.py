"""Models on their way in: checked, queued, downloading, paused or just arrived."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.models.transfer_card import Transfer
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    Action,
    column,
    label,
)
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models import InstallPlan, Model, Unfinished, format_bytes, short_name

AT_ONCE = 3  # The rest of the library lane stays free for loading, listing and searching.
_ACTIVE = ("checking", "queued", "running")


class Transfers(QWidget):
    changed = Signal()
    arrived = Signal(str)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._models = workbench, workbench.models
        self._library = workbench.models.engine.library
        self.cards: list[Transfer] = []
        self._missing: set[str] = set()
        self._list = column()
        self.setLayout(column(label("Downloads", "heading"), self._list, STRETCH))
        # Redrawn every second, so that a stalled download shows as one.
        self._ticker = QTimer(self, interval=1000)
        self._ticker.timeout.connect(self._tick)

    def active(self) -> set[str]:
        return {card.name.lower() for card in self.cards if card.state in _ACTIVE}

    def download(self, name: str) -> None:
        """Check it, and go on without asking if it fits."""
        self.check(name, go_on=True)

    def check(self, name: str, go_on: bool = False) -> None:
        if name.lower() in self.active():
            return
        card = self._find(name) or self._add(name)
        card.become("checking", "Checking", {"Cancel": lambda: self._dismiss(card)})

        def refuse(error: WordlatheError) -> None:
            actions: dict[str, Action] = {"Try again": lambda: self.check(name, go_on)}
            card.become("refused", error, actions | {"Dismiss": lambda: self._dismiss(card)})
            self._advance()

        card.job.start(
            "library",
            lambda cancel: self._library.plan(name, cancel=cancel),
            on_events=card.report,
            on_result=lambda plan: self._offer(card, plan, go_on),
            on_error=refuse,
        )
        self._advance()

    def show_unfinished(self, unfinished: list[Unfinished]) -> None:
        """Offer to resume what was interrupted, also before a restart."""
        elsewhere = short_name(self._models.wanted or "").lower()
        held = {
            model.name.lower(): model for model in unfinished if short_name(model.name).lower() != elsewhere
        }
        self._missing = {model.name for model in unfinished if model.is_missing}
        installed = {model.name.lower() for model in self._models.installed}
        for card in [*self.cards]:
            if card.state == "paused" and card.name.lower() in installed:
                self._remove(card)
        for model in held.values():
            found = self._find(model.name)
            card = found or self._add(model.name)
            card.held_bytes = model.disk_bytes
            if not found or (card.state == "paused" and not card.has_failed):
                self._pause(card, Cancelled())
        self._advance()

    def forget(self, name: str) -> None:
        if (card := self._find(name)) and card.state == "ready":
            self._remove(card)

    def _offer(self, card: Transfer, plan: InstallPlan, go_on: bool) -> None:
        if (twin := self._find(plan.name)) and twin is not card:  # The Hub forwards old names.
            if twin.state in _ACTIVE:
                self._remove(card)
                return
            self._remove(twin)
        card.rename(plan.name)
        dismiss: dict[str, Action] = {"Dismiss": lambda: self._dismiss(card)}
        if plan.installed:
            self._show_ready(card, "Already installed.")
            return
        card.plan = plan
        verb = "Download" if plan.download_bytes else "Add"
        if not plan.fits_disk:
            no_room = WordlatheError("There is not enough disk space.", "Remove a model or make room.")
            card.become("refused", no_room, {"Try again": lambda: self.check(plan.name, go_on)} | dismiss)
        elif not plan.fits_memory:
            too_large = WordlatheError("It is supported, but may not run in this computer's memory.")
            card.become("checked", too_large, {f"{verb} anyway": lambda: self._queue(card)} | dismiss)
        elif go_on:
            self._queue(card)
        else:
            card.become(
                "checked", "It is supported, and it fits.", {verb: lambda: self._queue(card)} | dismiss
            )
        self._advance()

    def _queue(self, card: Transfer) -> None:
        card.become(
            "queued", "Waiting for another download", {"Cancel": lambda: self._pause(card, Cancelled())}
        )
        self._advance()

    def _advance(self) -> None:
        running = sum(card.state == "running" for card in self.cards)
        for card in [card for card in self.cards if card.state == "queued"][: AT_ONCE - running]:
            self._start(card)
        if not any(card.state == "running" for card in self.cards):
            self._ticker.stop()
        self.changed.emit()

    def _start(self, card: Transfer) -> None:
        def arrive(model: Model) -> None:
            card.rename(model.name)
            self._show_ready(card, "Ready.")
            self._models.refresh()
            self.arrived.emit(model.name)

        name = card.name
        card.become("running", "Starting", {"Cancel": card.job.stop})
        card.job.start(
            "library",
            lambda cancel: self._library.prepare(name, cancel=cancel),
            on_events=card.report,
            on_result=arrive,
            on_error=lambda error: self._interrupt(card, error),
        )
        self._ticker.start()

    def _interrupt(self, card: Transfer, error: WordlatheError) -> None:
        self._pause(card, error)
        self._models.refresh()

    def _pause(self, card: Transfer, error: WordlatheError) -> None:
        kept = f" {format_bytes(card.held_bytes)} is kept." if card.held_bytes else ""
        is_gone = isinstance(error, Cancelled) and card.name in self._missing
        stopped = f"{card.name} is no longer there." if is_gone else f"Stopped.{kept}"
        card.become(
            "paused",
            stopped if isinstance(error, Cancelled) else error,
            {
                "Look again" if is_gone else "Resume": lambda: self._queue(card),
                "Discard": lambda: self._ask_to_discard(card),
            },
        )
        self._advance()

    def _show_ready(self, card: Transfer, status: str) -> None:
        def load() -> None:
            self._models.load(card.name)
            self._remove(card)

        card.become("ready", status, {"Load": load, "Dismiss": lambda: self._remove(card)})
        self._advance()

    def _ask_to_discard(self, card: Transfer) -> None:
        name = card.name

        def discard(_: object) -> None:
            # It may have been finished meanwhile, and Discard never takes a working model.
            for model in self._library.unfinished():
                if model.name.lower() == name.lower():
                    self._library.remove(model.name)

        def start() -> None:
            card.job.start(
                "library",
                discard,
                on_result=lambda _: self._dismiss(card),
                on_error=lambda error: self._pause(card, error),
            )

        if card.held_bytes:
            question = f"Delete the {format_bytes(card.held_bytes)} kept for {name}?"
            dialog(self, "Discard a download", label(question, wrap=True), accept="Discard", on_accept=start)
        else:
            start()

    def _dismiss(self, card: Transfer) -> None:
        self._remove(card)
        self._models.refresh()

    def _find(self, name: str) -> Transfer | None:
        return next((card for card in self.cards if card.name.lower() == name.lower()), None)

    def _add(self, name: str) -> Transfer:
        self.cards.append(card := Transfer(name, self._workbench))
        card.job.stopped.connect(lambda: self._interrupt(card, Cancelled()))
        self._list.insertWidget(0, card)
        card.show()
        return card

    def _remove(self, card: Transfer) -> None:
        if card in self.cards:
            card.job.drop()
            self.cards.remove(card)
            card.hide()
            card.deleteLater()
            self._advance()

    def _tick(self) -> None:
        for card in self.cards:
            if card.state == "running":
                card.redraw()

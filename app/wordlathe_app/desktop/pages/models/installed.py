"""The installed models, and what can be done to one."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.bridge import Lane
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.models.cards import Card, detail, facts, fill
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    Action,
    L,
    button,
    column,
    icon_button,
    label,
    named,
    row,
)
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.models import InstalledModel, Quality, format_bytes, short_name
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.runner import Measured
from wordlathe_engine.speed import BUDGET_S, Optimized, find_fastest

_WEIGHTS = {"int8": "int8", "source": "source weights"}


class InstalledCard(Card):
    def __init__(self, model: InstalledModel, owner: Installed) -> None:
        super().__init__(short_name(model.name), model.name)
        self.model = model
        self.facts, self.reason, self.tuning = detail(), detail(), detail()
        self.banner = Banner()

        def tool(text: str, action: Callable[[InstalledCard], object], tip: str) -> QWidget:
            return named(button(text, lambda: action(self), "link", tip=tip), f"{text}: {self.title.text()}")

        self.load = button("Load", lambda: owner.load(self))
        self.remove = icon_button("trash", f"Remove {self.title.text()}", lambda: owner.ask_to_remove(self))
        self.check = tool("Check quality", owner.check_quality, "Measure how much int8 changes this model.")
        self.optimize = tool(
            "Optimize for this computer", owner.ask_to_optimize, "Find the processor's fastest settings."
        )
        self.free = tool("Free the original download", owner.ask_to_free, "The converted model stays.")
        tools = row(self.check, self.optimize, self.free, STRETCH, spacing=L)
        self.lay_out([self.facts, self.reason, self.tuning], [self.load, self.remove], tools, self.banner)

    def show_state(self, is_loaded: bool, is_idle: bool, measured: list[Measured]) -> None:
        model = self.model
        original = f" ({format_bytes(model.original_bytes)} is the original download)" * bool(
            model.original_bytes
        )
        fill(
            self.facts,
            facts(
                model.name,
                f"{format_bytes(model.disk_bytes)} on disk{original}",
                " and ".join(_WEIGHTS[precision] for precision in model.precisions),
                model.context_length and f"{model.context_length:,} tokens",
                model.licence,
            ),
        )
        fill(self.reason, model.reason)
        tunings = [
            f"{each.tuning.describe()} in {each.compute_type}" for each in measured if each.model == self.name
        ]
        fill(self.tuning, f"Optimized: {'; '.join(tunings)}." if tunings else "")
        self.badge.setText("In use" if is_loaded else "")
        self.load.setText("Unload" if is_loaded else "Load")
        self.load.setAccessibleName(f"{self.load.text()} {self.title.text()}")
        self.check.setVisible(not model.is_ready_made)
        self.free.setVisible(bool(model.original_bytes))
        for tool in (self.check, self.optimize, self.free, self.remove):
            tool.setEnabled(is_idle)


class Installed(QWidget):
    """One piece of work at a time: two would share the memory and spoil each other's timings."""

    removed = Signal(str)

    def __init__(self, workbench: Workbench, on_browse: Action) -> None:
        super().__init__()
        self._workbench, self._models = workbench, workbench.models
        self._library = workbench.models.engine.library
        self._measured: list[Measured] = []
        self.job = JobSlot(workbench, self)
        self._on_stopped: Action = lambda: None
        self.job.stopped.connect(lambda: self._on_stopped())
        self.job.changed.connect(self._follow)
        self.cards: dict[str, InstalledCard] = {}
        self.summary = detail()
        self._list = column()
        self._empty = EmptyState(
            "No model yet",
            "Choose one from the catalogue, search Hugging Face, or drop a model's folder here.",
            row(STRETCH, button("Open the catalogue", on_browse, "primary"), STRETCH),
        )
        self.setLayout(column(self.summary, self._list, self._empty, STRETCH, grow=self._empty))
        self._models.changed.connect(self._follow)
        self._models.installed_changed.connect(self._follow)
        self._follow()

    def show_surroundings(self, free_bytes: int, measured: list[Measured]) -> None:
        self._measured = measured
        used = format_bytes(sum(model.disk_bytes for model in self._models.installed))
        room = f"Models take {used}, and {format_bytes(free_bytes)} of the disk is free."
        fill(self.summary, room if self._models.installed else "")
        self._follow()

    def load(self, card: InstalledCard) -> None:
        if self._is_loaded(card):
            self._models.unload()
        else:
            self._models.load(card.name)

    def check_quality(self, card: InstalledCard) -> None:
        def done(quality: Quality) -> None:
            if self._is_loaded(card) and card.model.auto != ("int8" if quality.acceptable else "source"):
                card.banner.show_notice(
                    "Auto's choice has changed.", "Reload", lambda: self._models.load(card.name)
                )
            else:
                card.banner.show_notice(quality.summary.partition(". ")[0] + ".")

        def start() -> None:
            self._run(card, "library", lambda cancel: self._library.check_quality(card.name, cancel), done)

        if card.model.has_originals or len(card.model.precisions) > 1 or not card.model.revision:
            start()
        else:
            self._ask("Check quality", f"The check must download {card.name} again.", "Download", start)

    def ask_to_optimize(self, card: InstalledCard) -> None:
        explanation = (
            "This times threads, replicas, instruction set and maths back end on the processor, and "
            f"remembers the fastest. It takes up to about {BUDGET_S // 60} minutes. "
            "Close busy programs first."
        )
        if self._models.loaded:
            explanation += " The model in use is unloaded meanwhile."
        self._ask("Optimize for this computer", explanation, "Optimize", lambda: self._optimize(card))

    def ask_to_free(self, card: InstalledCard) -> None:
        def start() -> None:
            self._run(
                card,
                "library",
                lambda _: self._library.free_original(card.name),
                lambda freed: card.banner.show_notice(f"Freed {format_bytes(freed)}."),
            )

        explanation = (
            f"This frees {format_bytes(card.model.original_bytes)}, and {card.name} goes on working. Another "
            "precision or a quality check would download it again."
        )
        self._ask("Free the original download", explanation, "Free", start)

    def ask_to_remove(self, card: InstalledCard) -> None:
        def done(freed: int) -> None:
            if self._workbench.preferences.get("model", "") == card.name:
                self._workbench.preferences.set("model", "")
            self._workbench.status.emit(f"Removed {card.name} and freed {format_bytes(freed)}.")
            self.removed.emit(card.name)

        def remove() -> None:
            self._run(card, "library", lambda _: self._library.remove(card.name), done)

        def start() -> None:
            if self._is_loaded(card) or self._models.wanted == card.name:
                self._models.unload(remove)
            else:
                remove()

        explanation = (
            f"Remove {card.name} and free {format_bytes(card.model.freeable_bytes)}? Only what Wordlathe "
            "fetched or made is deleted. Your own files, anything behind a link and your history stay."
        )
        self._ask("Remove a model", explanation, "Remove", start)

    def _optimize(self, card: InstalledCard) -> None:
        before = self._models.wanted or (self._models.loaded and self._models.loaded.model.name)

        def task(cancel: Cancel) -> Work[Optimized]:
            model = yield from self._library.prepare(card.name, cancel=cancel, fetch=False)
            return (yield from find_fastest(model, cancel=cancel))

        def reload() -> None:
            if before and not (self._models.loaded or self._models.wanted):
                self._models.load(before)

        self._models.unload()
        # In the model's lane, so that nothing generates meanwhile. Loading a model cancels it.
        self._run(card, "model", task, lambda result: card.banner.show_notice(result.summary), reload)

    def _run(
        self,
        card: InstalledCard,
        lane: Lane,
        task: Callable[[Cancel], Any],
        on_result: Callable[[Any], object],
        afterwards: Action = lambda: None,
    ) -> None:
        def end(show: Callable[[Any], object], outcome: object) -> None:
            card.banner.hide()
            show(outcome)
            afterwards()
            self._models.refresh()

        def report(reports: list[Progress]) -> None:
            card.banner.show_progress("", reports[-1], self.job.stop)

        self._on_stopped = lambda: end(card.banner.show_notice, "Stopped. Nothing was changed.")
        self.job.start(
            lane,
            task,
            on_events=report,
            on_result=lambda result: end(on_result, result),
            on_error=lambda error: end(card.banner.show_error, error),
        )
        report([Progress("Starting")])

    def _ask(self, title: str, explanation: str, verb: str, action: Action) -> None:
        dialog(self, title, label(explanation, wrap=True), accept=verb, on_accept=action)

    def _is_loaded(self, card: InstalledCard) -> bool:
        return bool(self._models.loaded and self._models.loaded.model.name == card.name)

    def _follow(self) -> None:
        """Cards are kept, not rebuilt, so that focus and messages stay where they are."""
        installed = {model.name: model for model in self._models.installed}
        if not self.job.is_running:
            for name in self.cards.keys() - installed.keys():
                gone = self.cards.pop(name)
                self._list.removeWidget(gone)
                gone.hide()
                gone.deleteLater()
        for position, (name, model) in enumerate(installed.items()):
            if name not in self.cards:
                self.cards[name] = InstalledCard(model, self)
                self._list.insertWidget(position, self.cards[name])
                self.cards[name].show()
            self.cards[name].model = model
        for card in self.cards.values():
            card.show_state(self._is_loaded(card), not self.job.is_running, self._measured)
        self._empty.setVisible(not self.cards)

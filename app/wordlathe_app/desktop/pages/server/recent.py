"""The latest requests. They are kept in memory only, unless the user saves one."""

import time

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.inspect.table import LazyTable
from wordlathe_app.desktop.widgets.basics import STRETCH, button, column, icon_button, label, row
from wordlathe_app.desktop.widgets.dialogs import show_text
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_app.server.served_request import ServedRequest
from wordlathe_engine.models import short_name

KEPT = 100
_COLUMNS = {"Time": 80, "Model": 0, "Request": 0, "Reply": 0, "Tokens": 90, "Took": 64, "Status": 90}


class Recent(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.exchanges: list[ServedRequest] = []
        """The newest first."""
        self.table = LazyTable("Recent requests", _COLUMNS)
        self.table.setProperty("role", "sheet")
        self.table.chosen.connect(self._follow)
        self.table.activated.connect(self._read)
        self._empty = EmptyState(
            "No requests yet",
            f"The last {KEPT} will be listed here, in memory only. Open one in the lens to see why each "
            "token was chosen.",
        )
        self._reading = button("Read…", self._read)
        self._lens = button("Open in the lens", self._open_in_lens, icon="lens")
        self._save = button("Save to history", self._save_to_history)
        self._clear = icon_button("trash", "Clear the list", lambda: self._show([]))
        tools = row(
            label("Recent requests", "heading"), STRETCH, self._reading, self._lens, self._save, self._clear
        )
        layout = column(tools, self.table, self._empty, grow=self.table)
        layout.setStretchFactor(self._empty, 1)
        self.setLayout(layout)
        self._show([])

    @property
    def chosen(self) -> ServedRequest | None:
        index = self.table.currentIndex()
        return self.exchanges[index.row()] if index.isValid() else None

    def add(self, reports: list[ServedRequest]) -> None:
        latest = {exchange.number: exchange for exchange in (*self.exchanges, *reports)}
        self._show([latest[number] for number in sorted(latest, reverse=True)[:KEPT]])

    def _show(self, exchanges: list[ServedRequest]) -> None:
        """A request that the user has chosen stays chosen, and listed."""
        chosen, scrolled = self.chosen, self.table.verticalScrollBar().value()
        numbers = [exchange.number for exchange in exchanges]
        if chosen and exchanges and chosen.number not in numbers:
            exchanges[-1], numbers[-1] = chosen, chosen.number
        self.exchanges = exchanges
        self.table.show_list([_cells(exchange) for exchange in exchanges])
        if chosen and exchanges:
            self.table.follow(numbers.index(chosen.number))
        self.table.verticalScrollBar().setValue(scrolled)
        self.table.setVisible(bool(exchanges))
        self._empty.setVisible(not exchanges)
        self._follow()

    def _follow(self) -> None:
        chosen = self.chosen
        for tool in (self._lens, self._save):
            tool.setEnabled(bool(chosen and chosen.run))
        self._reading.setEnabled(chosen is not None)
        self._clear.setEnabled(bool(self.exchanges))

    def _read(self) -> None:
        if chosen := self.chosen:
            run = chosen.run
            text = run.prompt + run.outputs[0].new_text if run else chosen.question
            about = chosen.error or ("Exactly what the model read, and then what it wrote." if run else "")
            show_text(self, f"{chosen.outcome}: {chosen.path}", about, text)

    def _open_in_lens(self) -> None:
        if self.chosen and self.chosen.run:
            self._workbench.lens_wanted.emit(self.chosen.run, 0)

    def _save_to_history(self) -> None:
        if self.chosen and self.chosen.run:
            self._workbench.history.save(self.chosen.as_entry())
            self._workbench.status.emit("Saved to history.")


def _cells(exchange: ServedRequest) -> list[str]:
    run = exchange.run
    texts = (exchange.question or exchange.path, exchange.error or (run.outputs[0].new_text if run else ""))
    return [
        time.strftime("%H:%M:%S", time.localtime(exchange.began)),
        short_name(exchange.model),
        *(" ".join(text[:300].split()) for text in texts),
        f"{exchange.prompt_tokens:,} + {exchange.new_tokens:,}" if run else "",
        f"{exchange.seconds:.1f} s" if run else "",
        exchange.outcome,
    ]

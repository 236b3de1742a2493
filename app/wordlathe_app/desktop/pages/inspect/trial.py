"""Generating from the usual tokens and from a sampled segmentation, with one seed, to compare the results."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.generation import Generation
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import XS, column, label, row
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_engine.history import Part
from wordlathe_engine.inspection import Tokens
from wordlathe_engine.tasks import Request, Run

_SHORT = {"max_length": 40}
TITLES = ("From this segmentation", "From the usual tokens, with the same options and seed")


class SegmentationTrial(QWidget):
    changed = Signal()

    def __init__(self, page: DocumentPage) -> None:
        super().__init__()
        self._page = page
        self.parts: list[Part] = []
        """The results so far, in the order of `TITLES`."""
        self.results = [TextEdit(title) for title in TITLES]
        self.generation = Generation(page.workbench, self)
        self._request = Request("")
        for result in self.results:
            result.set_read_only(True)
            result.setFixedHeight(5 * result.fontMetrics().height())
        pairs = zip(TITLES, self.results, strict=True)
        self.setLayout(row(*(column(label(title, "small"), result, spacing=XS) for title, result in pairs)))
        self.generation.text.connect(self._append)
        self.generation.finished.connect(self._finish)
        self.generation.failed.connect(page.show_error)
        self.generation.ended.connect(self.changed)
        self.hide()

    def start(self, tokens: Tokens) -> None:
        self.show_parts([])
        self.show()
        self._request = Request(tokens.text, _SHORT | self._page.workbench.options.generation)
        self.generation.start(replace(self._request, prompt_ids=tokens.ids))
        self.changed.emit()

    def show_parts(self, parts: list[Part]) -> None:
        self.generation.drop()
        self.parts = parts
        for at, result in enumerate(self.results):
            result.setPlainText(parts[at].text if at < len(parts) else "")
        self.setVisible(bool(parts))
        self.changed.emit()

    def _append(self, result: int, text: str) -> None:
        if result == 0:
            self.results[len(self.parts)].append_text(text)

    def _finish(self, run: Run) -> None:
        output = run.outputs[0]
        self.results[len(self.parts)].setPlainText(output.new_text)
        self.parts.append(Part("assistant", output.new_text, run=self._page.record(run)))
        self._page.touch(self.parts[-1])
        if len(self.parts) == 1 and output.stop_reason != "cancelled":
            self.generation.start(
                replace(self._request, options={**self._request.options, "seed": run.options["seed"]})
            )

"""What follows from the user's corrections: repeats are filled, and the memory learns and forgets."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.pages.translate.memory_dialog import MemoryDialog
from wordlathe_app.desktop.pages.translate.view import TranslateView
from wordlathe_engine.translation import Edit, Memory, MemoryEntry, replacements


class Reviewing(QObject):
    changed = Signal(object)
    """Rows whose translations have."""
    emptied = Signal()
    """Some rows may be the model's again."""

    def __init__(self, page: Page, view: TranslateView) -> None:
        super().__init__(page)
        self._page, self._view = page, view
        self._replacing, self._recalling = JobSlot(page.workbench, self), JobSlot(page.workbench, self)
        self._recalling.failed.connect(page.show_error)
        view.panel.corrected.connect(lambda row: self.changed.emit(view.rows.sheet.rows_beside(row)))
        view.panel.confirmed.connect(self._learn)
        view.panel.reverted.connect(self._unlearn)
        view.review.replace_all.clicked.connect(self._replace_all)
        view.memory.clicked.connect(self._show_memory)

    @property
    def _memory(self) -> Memory:
        return Memory(self._view.languages.source.code, self._view.rows.sheet.target)

    def drop(self) -> None:
        """The rows are about to be others."""
        self._replacing.drop()
        self._recalling.drop()

    def _learn(self, row: int) -> None:
        sheet, memory = self._view.rows.sheet, self._memory
        sentence, text = sheet.sentences[row], sheet.text(row) or ""
        if not any(flag.kind == "format" for flag in sheet.flags(row)):
            sheet.remember({sentence[:2]: text}, sheet.target)
            self.changed.emit(sheet.rows_of([sentence.text]))
            self._on_disk(lambda: memory.add([MemoryEntry(sentence.text, text, sentence.context)]))

    def _unlearn(self, row: int, edit: Edit) -> None:
        """Unless another row was confirmed in the same words."""
        sheet, memory = self._view.rows.sheet, self._memory
        sentence = sheet.sentences[row]
        twins = [
            each
            for each in sheet.rows_of([sentence.text])
            if sheet.sentences[each].context == sentence.context
        ]
        entry = MemoryEntry(sentence.text, edit.text, sentence.context)
        if edit.is_confirmed and edit not in map(sheet.edit, twins):
            self._on_disk(lambda: memory.delete([entry]), lambda: self._forget([entry]))
        self.changed.emit(twins)
        self.emptied.emit()

    def _forget(self, entries: list[MemoryEntry]) -> None:
        sheet = self._view.rows.sheet
        for entry in entries:
            if sheet.remembered.get(key := (sheet.target, entry.source, entry.context)) == entry.target:
                del sheet.remembered[key]
        self.changed.emit(sheet.rows_of({entry.source for entry in entries}))
        self.emptied.emit()

    def _recall(self) -> None:
        sheet, memory = self._view.rows.sheet, self._memory
        sentences = sheet.sentences

        def take(found: dict[tuple[str, str], str]) -> None:
            sheet.remember(found, memory.target)
            self.changed.emit(sheet.rows_of({sentence for sentence, _ in found}))

        self._recalling.start(
            "disk", lambda _: memory.recall({each[:2] for each in sentences}), on_result=take
        )

    def _on_disk(self, change: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        job = Job("disk", lambda _: change(), on_result=lambda _: then(), on_error=self._page.show_error)
        self._page.workbench.bridge.start(job)

    def _show_memory(self) -> None:
        window = MemoryDialog(self._page, self._memory)
        window.added.connect(self._recall)
        window.deleted.connect(self._forget)

    def _replace_all(self) -> None:
        view = self._view
        view.review.apply()
        sheet, pattern, new = view.rows.sheet, view.review.pattern, view.review.replacement.text()
        snapshot, rows = sheet.copy(), list(view.rows.shown)

        def apply(found: dict[int, tuple[str, str]]) -> None:
            done = {row: text for row, (old, text) in found.items() if sheet.text(row) == old}
            for row, text in done.items():
                sheet.correct(row, text)
            self.changed.emit(done)
            count = f"{len(done):,} row{'s' * (len(done) != 1)}"
            self._page.banner.show_notice(
                f"Replaced in {count}, which you have yet to confirm."
                if done
                else "No translation has that text.",
                "Undo" * bool(done),
                lambda: undo(done),
            )

        def undo(done: dict[int, str]) -> None:
            if sheet is view.rows.sheet and sheet.sentences is snapshot.sentences:
                for row in (row for row, text in done.items() if sheet.text(row) == text.strip()):
                    before = snapshot.edit(row)
                    sheet.correct(row, before.text if before else None, snapshot.origin(row) == "confirmed")
                self.changed.emit(done)

        if pattern:
            self._replacing.start(
                "light", lambda _: replacements(snapshot, rows, pattern, new), on_result=apply
            )

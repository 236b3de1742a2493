"""While the user types or reads: count the coming prompt, and let the runner read it in advance."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from wordlathe_app.desktop.bridge import Job, ignore
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import Page
from wordlathe_engine.errors import PromptTooLong, WordlatheError
from wordlathe_engine.options import review
from wordlathe_engine.tasks import Prompt, Request, build_prompt

_COUNT_AFTER_MS = 200


class Lookahead(QObject):
    counted = Signal(object)
    """The `Prompt` that would be sent now."""

    def __init__(self, page: Page, coming: Callable[[], Request | None], read_after_ms: int) -> None:
        """`coming` gives None while the page is generating. For a chat it ends with the unsent message."""
        super().__init__(page)
        self._page = page
        self._coming = coming
        self._count_job = JobSlot(page.workbench, self)
        self._counting = QTimer(self, singleShot=True, interval=_COUNT_AFTER_MS)
        self._counting.timeout.connect(self._count)
        self._reading = QTimer(self, singleShot=True, interval=read_after_ms)
        self._reading.timeout.connect(self._read)
        page.workbench.models.changed.connect(self.update)
        page.workbench.options.edited.connect(self._counting.start)

    def update(self, read_too: bool = True) -> None:
        self._counting.start()
        if read_too:
            self._reading.start()

    def _count(self) -> None:
        loaded, request = self._page.workbench.models.loaded, self._coming()
        self._count_job.drop()
        if loaded and request:

            def count(_: object) -> Prompt:
                return build_prompt(loaded, request, review(request.options, loaded.situation()).effective)

            self._count_job.start("light", count, on_result=self._show, on_error=self._show_failure)

    def _show(self, prompt: Prompt) -> None:
        self._page.set_context_used(len(prompt.ids))
        self.counted.emit(prompt)

    def _show_failure(self, error: WordlatheError) -> None:
        self._page.set_context_used(error.tokens if isinstance(error, PromptTooLong) else 0)

    def _read(self) -> None:
        models, request = self._page.workbench.models, self._coming()
        if models.is_resident and not models.wanted and request and self._page.isVisible():
            known = (
                request if isinstance(request.prompt, str) else replace(request, prompt=request.prompt[:-1])
            )
            # A failure here costs only time: the real request will meet it again, and report it.
            models.run(Job("model", lambda _: models.engine.prepare(known), on_error=ignore))

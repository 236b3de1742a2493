"""What Chat and Write share: a generation, the token lens on what it writes, and reading ahead."""

from collections.abc import Callable

from wordlathe_app.desktop.continuations import ContinuingGeneration
from wordlathe_app.desktop.pages.lookahead import Lookahead
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import shortcut
from wordlathe_app.desktop.widgets.lens.panel import LensPanel
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.tasks import Continuation, Request, Started


class LensPage(DocumentPage):
    generation: ContinuingGeneration
    """That of the document on show."""

    def __init__(self, workbench: Workbench, read_after_ms: int) -> None:
        super().__init__(workbench)
        self.lens = LensPanel(workbench)
        self.lookahead = Lookahead(self, self._coming_request, read_after_ms)
        self.lens.toggle.toggled.connect(self.show_state)
        self.lens.branched.connect(self._branch)
        shortcut("Ctrl+R", self, self.regenerate)

    def next_request(self) -> Request:
        """What would be sent now."""
        raise NotImplementedError

    def regenerate(self) -> None:
        raise NotImplementedError

    def branch(self, continuation: Continuation, is_whole: bool) -> None:
        """Add the inspected text's new version, and carry on from it unless it `is_whole`."""
        raise NotImplementedError

    def show_state(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        self.generation.stop()

    def follow(self, generation: ContinuingGeneration) -> None:
        """Call it once for each generation. The page hears of it only while it is `self.generation`."""

        def tell(slot: Callable[..., object], *values: object) -> None:
            if generation is self.generation:
                slot(*values)

        generation.started.connect(lambda started: tell(self._show_start, started))
        generation.finished.connect(lambda run: tell(self.lens.open_if_asked, run))
        generation.failed.connect(lambda error: tell(self.show_error, error))
        generation.ended.connect(lambda: tell(self.settle))

    def settle(self) -> None:
        self.show_state()
        self.lookahead.update()

    def notices(self, started: Started) -> list[str]:
        return started.notices

    def _show_start(self, started: Started) -> None:
        self.set_context_used(len(started.prompt.ids))
        if notices := self.worth_showing(self.notices(started)):
            self.banner.show_notice(notices)
        self.show_state()

    def _coming_request(self) -> Request | None:
        return None if self.generation.is_running else self.next_request()

    def _branch(self, continuation: Continuation) -> None:
        if not self.generation.is_running:
            self.branch(continuation, continuation.stop_reason == "end")

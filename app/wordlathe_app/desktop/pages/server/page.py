"""The Server page. The server is off until it is started here, and runs on while other pages show."""

from PySide6.QtGui import QShowEvent

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.pages.server.connection import Connection
from wordlathe_app.desktop.pages.server.example import Example
from wordlathe_app.desktop.pages.server.recent import Recent
from wordlathe_app.desktop.widgets.basics import L, M, column, row
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_app.server.served_request import ServedRequest
from wordlathe_app.server.serving import Listening, ServerSetup, serve
from wordlathe_engine.options import Values


class ServerPage(Page):
    needs_model = False
    uses_options = False

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.connection = Connection(workbench)
        self.example = Example(workbench, self.connection)
        self.recent = Recent(workbench)
        cards = row(self.connection, self.example, spacing=M)
        cards.setStretchFactor(self.connection, 4)
        cards.setStretchFactor(self.example, 5)
        self.setLayout(
            column(self.banner, cards, self.recent, spacing=L, margins=(L, M, L, L), grow=self.recent)
        )
        self.setFocusProxy(self.connection.switch)

        self.serving = JobSlot(workbench, self)
        self.serving.changed.connect(self._follow)
        for failed in (self.serving.failed, self.connection.failed):
            failed.connect(self.banner.show_error)
        self.connection.switched.connect(self._switch)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # The command line may have changed either.
            self.connection.read_key()
            self.workbench.models.refresh()

    def _switch(self) -> None:
        if self.serving.is_running:
            self.serving.stop()
        elif self.connection.key:
            self.banner.hide()
            self._start()
        else:
            self.connection.read_key()

    def _start(self) -> None:
        """The default model is fixed now, so that neither a page nor a client changes what another gets."""
        models, options, connection = self.workbench.models, self.workbench.options, self.connection
        default = models.upcoming or self.workbench.preferences.get("model", "")

        def load_settings(name: str) -> Values | None:
            loaded = models.engine.loaded
            return None if loaded and loaded.model.name == name else dict(options.loading)

        self.example.serve_presets_on(default)
        setup = ServerSetup(
            lambda: connection.key, connection.host, connection.port.value(), default, load_settings
        )
        self.serving.start(
            "library", lambda cancel: serve(models.scheduler, setup, cancel), on_events=self._take
        )

    def _follow(self) -> None:
        self.connection.show_state(self.serving.is_running)
        if not self.serving.is_running:
            self.example.serve_presets_on(None)

    def _take(self, events: list[Listening | ServedRequest]) -> None:
        models = self.workbench.models
        if isinstance(events[0], Listening):
            self.workbench.status.emit(f"Serving at {events[0].url}")
        self.recent.add([event for event in events if isinstance(event, ServedRequest)])
        if models.loaded is not models.engine.loaded and not models.wanted:  # A request named another model.
            models.follow_engine()

"""The banners under the header, for whatever concerns the whole window."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import L, S, column
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import Contents, DamagedHistory, Document, Rescued, rescue_history
from wordlathe_engine.models import short_name
from wordlathe_engine.progress import LOADING, Progress


class Notices(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._progress = Progress("")
        self._told: set[str] = set()
        self.model, self.general = Banner(), Banner()
        self.setLayout(column(self.model, self.general, spacing=0, margins=(L, 0, L, 0)))
        for banner in (self.model, self.general):
            banner.setStyleSheet(f"Banner {{ margin-top: {S}px; }}")
        # Redrawn every second, so that a stalled download shows as one.
        self._ticker = QTimer(self, interval=1000)
        self._ticker.timeout.connect(lambda: self._show_progress(self._progress))
        workbench.models.changed.connect(self._follow_model)
        workbench.models.progressed.connect(self._show_progress)
        workbench.models.failed.connect(self._show_load_error)
        workbench.bridge.failed.connect(self.general.show_error)
        workbench.history.failed.connect(self._show_history_error)
        workbench.history.deleted_elsewhere.connect(self._tell_of_deletion)
        for settings in (workbench.preferences, workbench.layout):
            if settings.problem:
                self.general.show_error(settings.problem)

    def offer_undo(self, deleted: Contents | None) -> None:
        if deleted is None:
            self.general.show_notice("Deleted the damaged entry.")
            return
        text = f"Deleted “{deleted.document.title or 'Untitled'}”."
        self.general.show_notice(text, "Undo", lambda: self._workbench.history.restore(deleted))

    def offer_model(self, name: str) -> None:
        text = f"This chat was written with {name}, which is no longer installed."
        self.general.show_notice(text, "Get it", lambda: self._workbench.models.load(name))

    def _tell_of_deletion(self, document: Document) -> None:
        title = document.title or "Untitled"
        self.general.show_notice(
            f"“{title}” was deleted by a command or another window, so it is closed here."
        )

    def _follow_model(self) -> None:
        models = self._workbench.models
        if models.wanted:
            self._ticker.start()
            self._show_progress(LOADING)
            return
        self._ticker.stop()
        self.model.hide()
        if notes := [
            note for note in (models.loaded.notes if models.loaded else []) if note not in self._told
        ]:
            self._told.update(notes)
            self.model.show_notice(" ".join(notes))

    def _show_progress(self, progress: Progress) -> None:
        models, self._progress = self._workbench.models, progress
        self.model.show_progress(short_name(models.wanted or ""), progress, models.cancel_load)

    def _show_load_error(self, reference: str, error: WordlatheError) -> None:
        workbench = self._workbench

        def load_with_defaults() -> None:
            for name in workbench.options.loading:
                workbench.options.reset(name)
            workbench.models.load(reference)

        if workbench.options.loading:
            self.model.show_error(error, "Try with default settings", load_with_defaults)
        else:
            self.model.show_error(error, "Try again", lambda: workbench.models.load(reference))

    def _show_history_error(self, error: WordlatheError) -> None:
        if isinstance(error, DamagedHistory):
            self.general.show_error(WordlatheError(error.cause), "Rescue what can be read", self._rescue)
        else:
            self.general.show_error(error)

    def _rescue(self) -> None:
        def tell(rescued: Rescued) -> None:
            self.general.show_notice(str(rescued))
            self._workbench.history.retry()

        self.general.show_notice("Rescuing history…")
        self._workbench.history.change(rescue_history, tell)

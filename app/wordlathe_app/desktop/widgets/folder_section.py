"""Where models are kept, in Settings."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import ElidedLabel, button, column, label, named, row, tooltip
from wordlathe_app.desktop.widgets.dialogs import ask_folder, dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine import paths
from wordlathe_engine.history import storable
from wordlathe_engine.models import format_bytes, relocate
from wordlathe_engine.progress import Cancel, Progress, Work


class FolderSection(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._models = workbench, workbench.models
        self._job = JobSlot(workbench, self)
        self.place = ElidedLabel()
        self._change = button("Change…", lambda: ask_folder(self, "Choose a folder for models", self.ask))
        self._reset = button("Use the default", lambda: self.ask(paths.default_models_folder()))
        self._contents = label(role="small")
        self.banner = Banner()
        top = row(self.place, self._reset, self._change, grow=self.place)
        self.setLayout(column(top, self._contents, self.banner))
        self._models.installed_changed.connect(self._show)
        self._job.changed.connect(self._show)
        self._job.failed.connect(self.banner.show_error)
        self._job.stopped.connect(lambda: self.banner.show_notice("Stopped. The models are where they were."))
        self._show()

    def ask(self, folder: Path) -> None:
        if folder == self._models.engine.library.folder:
            return
        if not self._models.installed:
            self._use(folder, move=False)
            return
        move = named(QCheckBox(f"Move them there ({self._size()})"), "Move the models")
        move.setChecked(True)
        explanation = f"Models will be kept in {folder}. Any that you leave behind are no longer listed."
        dialog(
            self,
            "Change the models folder",
            label(explanation, wrap=True),
            move,
            accept="Change",
            on_accept=lambda: self._use(folder, move.isChecked()),
        )

    def _use(self, folder: Path, move: bool) -> None:
        workbench, models, preferences = self._workbench, self._models, self._workbench.preferences
        in_use = models.upcoming

        def work(cancel: Cancel) -> Work[None]:
            models.engine.close()  # Windows cannot move a file that is open.
            return relocate(models.engine.library, folder, move, cancel)

        def carry_on(_: object) -> None:
            preferences.sync()
            models.refresh()
            models.follow_engine()
            is_changed = models.engine.library.folder == folder
            workbench.status.emit(f"The models folder is {'changed' if is_changed else 'as it was'}")
            if is_changed and not move:
                models.is_unloaded = True
                preferences.set("model", "")
            elif in_use:
                models.switch(in_use)

        self.banner.show_progress("", Progress("Waiting for the model"), self._job.stop)
        moving = self._job.start(
            "library",
            lambda cancel: models.alone(lambda: work(cancel), cancel),
            on_events=lambda reports: self.banner.show_progress("", reports[-1], self._job.stop),
            on_result=lambda _: self.banner.hide(),
        )
        # A job of its own, since it must follow even if the dialog has closed.
        workbench.bridge.start(Job("library", lambda _: moving.ended.wait(), on_result=carry_on))

    def _size(self) -> str:
        return format_bytes(sum(model.disk_bytes for model in self._models.installed))

    def _show(self) -> None:
        folder, count = self._models.engine.library.folder, len(self._models.installed)
        self.place.setText(storable(str(folder)))
        self.place.setToolTip(tooltip(self.place.text()))
        self._contents.setText(
            f"{count} model{'s' * (count > 1)}, {self._size()}" if count else "No models yet"
        )
        self._reset.setVisible(folder != paths.default_models_folder())
        for each in (self._change, self._reset):
            each.setEnabled(not self._job.is_running)

"""Offering translation models when the loaded one is not."""

from functools import partial

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import button, clear_layout, column
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.models import format_bytes, read_catalogue, short_name

_MOST_INSTALLED = 3


class ModelOffer(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._buttons = column()
        self._state = EmptyState("Choose a translation model", "", self._buttons)
        self.setLayout(column(self._state))
        workbench.models.installed_changed.connect(self._fill)
        workbench.models.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        workbench, models = self._workbench, self._workbench.models
        loaded = f"{short_name(models.loaded.model.name)} continues text. " if models.loaded else ""
        self._state.explanation.setText(
            f"{loaded}This page needs a model made for translating or summarising."
        )
        clear_layout(self._buttons)
        installed = [each.name for each in models.installed if each.kind == "encoder-decoder"]
        for name in installed[:_MOST_INSTALLED]:
            self._buttons.addWidget(
                button(f"Use {short_name(name)}", partial(models.load, name, fetch=False), icon="play")
            )
        for entry in reversed(read_catalogue()):
            if entry.purpose == "translation" and entry.name not in installed:
                languages = entry.languages + " languages" * entry.languages[-1].isdigit()
                text = f"{entry.title} · {languages} · {format_bytes(entry.download_bytes)}"
                show = partial(workbench.page_wanted.emit, "models", entry.name)
                self._buttons.addWidget(button(text, show, icon="download", tip=entry.description))
        self.setEnabled(not models.wanted)

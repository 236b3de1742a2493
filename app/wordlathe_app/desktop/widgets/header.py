"""The strip above the page: which model is in use, on what, and how full its context is."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QProgressBar

from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    ElidedLabel,
    L,
    M,
    S,
    button,
    icon_button,
    label,
    literal,
    named,
    restyle,
    row,
    tooltip,
)
from wordlathe_app.desktop.widgets.dialogs import ask_folder, ask_text
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history import storable
from wordlathe_engine.models import InstalledModel, format_bytes, short_name

_NAME_WIDTH = 240


class Header(QFrame):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self._workbench = workbench
        self._models = workbench.models
        self.picker = button("Model", role="menu")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.picker.setMenu(self.menu)
        self.in_use = ElidedLabel(role="muted")
        self.meter = label(role="small")
        self._bar = named(QProgressBar(textVisible=False), "Context used")
        self._bar.setFixedWidth(56)
        self.options_toggle = icon_button("options", "Show the options (Ctrl+,)")
        self.options_toggle.setCheckable(True)
        self.setLayout(
            row(
                self.picker,
                self.in_use,
                STRETCH,
                self.meter,
                self._bar,
                self.options_toggle,
                spacing=M,
                margins=(L, S, M, S),
            )
        )
        self._models.changed.connect(self._show_model)
        self._show_model()
        self.show_context(None)

    def show_context(self, used: int | None) -> None:
        loaded = self._models.loaded
        for widget in (self.meter, self._bar):
            widget.setVisible(used is not None and loaded is not None)
        if used is not None and loaded:
            self.meter.setText(f"{used:,} / {loaded.context_length:,} tokens")
            restyle(self.meter, "role", "danger" if used >= loaded.context_length else "small")
            cached, budget = map(format_bytes, self._models.engine.cache_use())
            limit = ", as far as memory allows" * (loaded.context_length == loaded.tokens_in_memory)
            self.meter.setToolTip(
                f"How full the model's context is{limit}. The prompt cache holds {cached} of {budget}."
            )
            self._bar.setMaximum(loaded.context_length)
            self._bar.setValue(min(used, loaded.context_length))

    def _show_model(self) -> None:
        loaded = self._models.loaded
        is_coming = self._models.wanted and not self._models.is_choosing  # What is sent now will run on it.
        name = loaded.model.name if loaded and not is_coming else self._models.wanted or "Choose a model"
        self.picker.setText(
            literal(
                self.fontMetrics().elidedText(short_name(name), Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
            )
        )
        self.picker.setToolTip(tooltip(f"{name} (Ctrl+L)"))
        facts = []
        if loaded and not is_coming:
            facts = [loaded.device.upper(), loaded.compute_type.removesuffix("_float32")]
            facts += (
                [f"{loaded.threads} thread{'s' * (loaded.threads > 1)}"] if loaded.device == "cpu" else []
            )
        self.in_use.setText(" · ".join(facts))
        self.in_use.setToolTip(tooltip("\n".join(loaded.notes) if loaded else ""))

    def _fill_menu(self) -> None:
        models, current = self._models, self._models.loaded.model.name if self._models.loaded else None
        self.menu.clear()
        for model in models.installed:
            action = self.menu.addAction(
                f"{literal(storable(model.name))}\t{_describe(model)}", partial(models.load, model.name)
            )
            action.setCheckable(True)
            action.setChecked(model.name == current)
        self.menu.addSeparator()
        explanation = (
            "A Hugging Face id or address, such as HuggingFaceTB/SmolLM2-135M-Instruct, or a folder:"
        )
        self.menu.addAction(
            "Add by id…", lambda: ask_text(self, "Add a model", explanation, "Get it", models.load)
        )
        self.menu.addAction(
            "Open a folder…",
            lambda: ask_folder(self, "Choose a model's folder", lambda path: models.load(str(path))),
        )
        self.menu.addAction(
            "Browse and manage models", lambda: self._workbench.page_wanted.emit("models", "")
        )
        if models.loaded:
            self.menu.addAction("Unload", lambda: models.unload())


def _describe(model: InstalledModel) -> str:
    count = model.parameters
    size = format_parameters(count) if count else ""
    kind = "decoder" if model.kind == "decoder" else "encoder-decoder"
    return " · ".join(filter(None, (size, kind, format_bytes(model.disk_bytes))))


def format_parameters(count: int) -> str:
    return f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"

"""Choosing, saving, importing and exporting presets."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.model_control import short_name
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import XS, column, icon_button, label, literal, named, row, tooltip
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_save, ask_text
from wordlathe_app.desktop.widgets.option_controls import ComboBox
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.options import Values
from wordlathe_engine.options.presets import Preset, Presets, write_preset


def ask_to_save_preset(parent: QWidget, workbench: Workbench, options: Values, name: str = "") -> None:
    def save(name: str) -> None:
        task = Job("disk", lambda _: Presets().save(Preset(name, options)))
        task.on_result = lambda _: workbench.presets_changed.emit()
        workbench.bridge.start(task)

    ask_text(
        parent,
        "Save as a preset",
        "Name it. A preset of yours with that name is replaced.",
        "Save",
        save,
        name,
    )


class PresetBar(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._presets: list[Preset] = []
        self._default: Preset | None = None
        self._model = workbench.preferences.get("model", "")
        self.box = named(ComboBox(placeholderText="Custom"), "Preset")
        self.box.setMinimumContentsLength(8)
        self.box.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.activated.connect(lambda index: workbench.options.adopt(self._presets[index].options))
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.banner = Banner()
        more = icon_button("more", "Preset actions", menu=self.menu)
        self.setLayout(
            column(row(label("Preset", "muted"), self.box, more, grow=self.box), self.banner, spacing=XS)
        )
        workbench.options.changed.connect(self._show_match)
        workbench.models.changed.connect(self._follow_model)
        workbench.presets_changed.connect(self._change)
        self._change()

    @property
    def current(self) -> Preset | None:
        return self._presets[self.box.currentIndex()] if self.box.currentIndex() >= 0 else None

    def import_file(self, path: Path) -> None:
        self._change(lambda presets: presets.add_from_file(path))

    def _change(self, action: Callable[[Presets], Preset | None] = lambda _: None) -> None:
        """Run `action` on the disk, list the presets again, and adopt the preset it returns, if any."""
        model = self._model

        def task(_: object) -> tuple[Preset | None, list[Preset], list[WordlatheError], Preset | None]:
            presets = Presets()
            return action(presets), *presets.all(), presets.default_for(model)

        self._workbench.bridge.start(
            Job("disk", task, on_result=lambda found: self._show(*found), on_error=self.banner.show_error)
        )

    def _show(
        self,
        adopted: Preset | None,
        presets: list[Preset],
        problems: list[WordlatheError],
        default: Preset | None,
    ) -> None:
        self._presets, self._default = presets, default
        self.box.clear()
        self.box.addItems([preset.name for preset in presets])
        if adopted:
            self._workbench.options.adopt(adopted.options)
        self._show_match()
        self.banner.show_error(problems[0]) if problems else self.banner.hide()

    def _show_match(self) -> None:
        """The box names whichever preset the options amount to."""
        matching = [
            at
            for at, preset in enumerate(self._presets)
            if self._workbench.options.amounts_to(preset.options)
        ]
        if self.box.currentIndex() not in matching:
            self.box.setCurrentIndex(matching[0] if matching else -1)
        self.box.setToolTip(tooltip(self.current.description if self.current else ""))

    def _follow_model(self) -> None:
        loaded = self._workbench.models.loaded
        if loaded and loaded.model.name != self._model:
            name = self._model = loaded.model.name
            self._change(lambda presets: presets.default_for(name))

    def _fill_menu(self) -> None:
        current, model, options = self.current, self._model, self._workbench.options
        own = current if current and not current.built_in else None
        self.menu.clear()
        self.menu.addAction("Save as…", lambda: ask_to_save_preset(self, self._workbench, options.generation))
        if current and model:
            is_default = current == self._default
            toggle = self.menu.addAction(
                literal(f"Default for {short_name(model)}"),
                lambda: self._change(
                    lambda presets: presets.set_default(model, None if is_default else current.name)
                ),
            )
            toggle.setCheckable(True)
            toggle.setChecked(is_default)
        if own:
            self.menu.addAction(
                literal(f"Delete {own.name}"), lambda: self._change(lambda presets: presets.delete(own.name))
            )
        self.menu.addSeparator()
        self.menu.addAction(
            "Import…", lambda: ask_file(self, "Import a preset", "Presets (*.toml)", self.import_file)
        )
        self.menu.addAction("Export…", self._export)
        self.menu.addSeparator()
        self.menu.addAction("Reset all options", lambda: options.adopt({}))

    def _export(self) -> None:
        preset = self.current or Preset("Custom", self._workbench.options.generation)
        ask_save(
            self,
            "Export the preset",
            preset.name,
            "toml",
            lambda path: self._change(lambda _: write_preset(path, preset)),
        )

"""Choosing, saving, importing and exporting presets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import XS, column, icon_button, label, literal, named, row, tooltip
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_save, dialog
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.widgets.option_controls import ComboBox
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import short_name
from wordlathe_engine.options import MAX_NAME_LENGTH, Preset, Presets, read_preset, write_preset

_CHOSEN = "preset"


def ask_to_save_preset(
    parent: QWidget, workbench: Workbench, preset: Preset, keeps_model: bool, problem: str = ""
) -> None:
    name = named(QLineEdit(preset.name, maxLength=MAX_NAME_LENGTH), "The preset's name")
    name.selectAll()
    system = TextEdit("System prompt", "None")
    template = TextEdit("Template", "None. For example: Put this in plain words: {text}")
    for editor, text in ((system, preset.system), (template, preset.template)):
        editor.setPlainText(text)
        editor.setFixedHeight(editor.fontMetrics().lineSpacing() * 3 + 22)
    model = named(QCheckBox(literal(f"Load {short_name(preset.model)} with it")), "Keep the model")
    model.setChecked(keeps_model)
    model.setHidden(not preset.model)

    def save() -> None:
        chosen = replace(
            preset,
            name=name.text(),
            system=system.text(),
            template=template.text(),
            model=preset.model if model.isChecked() else "",
        )
        _store(workbench, lambda: Presets().save(chosen), lambda error: ask_again(chosen, error))

    def ask_again(typed: Preset, error: WordlatheError) -> None:
        ask_to_save_preset(
            parent, workbench, replace(typed, model=preset.model), bool(typed.model), str(error)
        )

    fields = column(
        label("Name it. A preset of yours with that name is replaced.", wrap=True),
        name,
        *([label(problem, "danger", wrap=True)] if problem else []),
        label("System prompt", "muted"),
        system,
        label("Template that your text is put into", "muted"),
        template,
        model,
    )
    dialog(parent, "Save as a preset", fields, accept="Save", on_accept=save)


def add_preset(workbench: Workbench, preset: Preset) -> None:
    """With no question asked: if its name is taken, it gets another."""
    _store(workbench, lambda: Presets().add(preset), workbench.bridge.failed.emit)


def _store(
    workbench: Workbench, save: Callable[[], Preset], on_error: Callable[[WordlatheError], object]
) -> None:
    def announce(saved: Preset) -> None:
        if workbench.options.amounts_to(saved.options):
            workbench.preferences.set(_CHOSEN, saved.name)
        workbench.presets_changed.emit()
        workbench.status.emit(f"Saved the preset {saved.name}")

    workbench.bridge.start(Job("disk", lambda _: save(), on_result=announce, on_error=on_error))


class PresetBar(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._presets: list[Preset] = []
        self._default: Preset | None = None
        self._model = workbench.preferences.get("model", "")
        self._model_of_preset = ""
        self.box = named(ComboBox(placeholderText="Custom"), "Preset")
        self.box.setMinimumContentsLength(8)
        self.box.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.activated.connect(lambda index: self._choose(self._presets[index]))
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.banner, self._opener = Banner(), FileOpener(workbench.bridge)
        more = icon_button("more", "Preset actions", menu=self.menu)
        self.setLayout(
            column(
                row(label("Preset", "muted"), self.box, more, grow=self.box),
                self.banner,
                self._opener,
                spacing=XS,
            )
        )
        workbench.options.changed.connect(self._show_match)
        workbench.models.changed.connect(self._follow_model)
        workbench.models.chosen.connect(self._apply_default)
        workbench.presets_changed.connect(self._change)
        self._change()

    @property
    def current(self) -> Preset | None:
        return self._presets[self.box.currentIndex()] if self.box.currentIndex() >= 0 else None

    def import_file(self, path: Path) -> None:
        added: list[str] = []

        def add(presets: Presets, preset: Preset) -> Preset:
            if added:  # It has been read again, in another encoding.
                presets.delete(added.pop())
            added.append((saved := presets.add(preset)).name)
            return saved

        self._opener.open(
            partial(read_preset, path), lambda preset: self._change(partial(add, preset=preset))
        )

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
            self._choose(adopted, loads_model=False)
        self._show_match()
        self.banner.show_error(problems[0]) if problems else self.banner.hide()

    def _choose(self, preset: Preset, loads_model: bool = True) -> None:
        workbench = self._workbench
        workbench.preferences.set(_CHOSEN, preset.name)
        workbench.options.adopt(preset.options)
        if loads_model and preset.model not in ("", self._model):
            self._model_of_preset = preset.model
            workbench.models.load(preset.model, fetch=False)  # A download is for the user to ask for.
        workbench.preset_chosen.emit(preset)

    def _last_chosen(self) -> Preset | None:
        name = self._workbench.preferences.get(_CHOSEN, "")
        return next((preset for preset in self._presets if preset.name == name), None)

    def _show_match(self) -> None:
        """The box names a preset that the options amount to. One with a prompt or a model must be chosen."""
        candidates = [self._last_chosen(), *(preset for preset in self._presets if preset.is_only_options)]
        amounts_to = self._workbench.options.amounts_to
        match = next((preset for preset in candidates if preset and amounts_to(preset.options)), None)
        self._workbench.preset = match
        self.box.setCurrentIndex(self._presets.index(match) if match else -1)
        self.box.setToolTip(tooltip(_describe(match) if match else ""))

    def _follow_model(self) -> None:
        loaded = self._workbench.models.loaded
        if loaded and loaded.model.name != self._model:
            self._model = loaded.model.name
            self._change()

    def _apply_default(self, model: str) -> None:
        """Not for a model that a page, a chat or a preset has brought: those have their own options."""
        is_presets_own, self._model_of_preset = model == self._model_of_preset, ""
        if model != self._model and not is_presets_own:
            self._model = model
            self._change(lambda presets: presets.default_for(model))

    def _fill_menu(self) -> None:
        current, model = self.current, self._model
        own = current if current and not current.built_in else None
        self.menu.clear()
        self.menu.addAction("Save as…", self._save)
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
        self.menu.addAction("Reset all options", lambda: self._choose(Preset("", {})))

    def _save(self) -> None:
        """It starts from the last preset that was chosen, whose options may have been changed since."""
        last = self._last_chosen() or Preset("", {})
        preset = replace(last, options=self._workbench.options.generation, model=self._model)
        ask_to_save_preset(
            self,
            self._workbench,
            replace(preset, name="", description="") if last.built_in else preset,
            bool(last.model),
        )

    def _export(self) -> None:
        preset = self.current or Preset("Custom", self._workbench.options.generation)
        ask_save(
            self,
            "Export the preset",
            preset.name,
            "toml",
            lambda path: self._change(lambda _: write_preset(path, preset)),
        )


def _describe(preset: Preset) -> str:
    carried = {"Model": preset.model, "System prompt": preset.system, "Template": preset.template}
    lines = (f"{title}: {text[:300]}" for title, text in carried.items() if text)
    return "\n".join(filter(None, (preset.description, *lines)))

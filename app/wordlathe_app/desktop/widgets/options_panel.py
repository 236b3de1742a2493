"""The options panel, built from the one declaration."""

from itertools import groupby

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from wordlathe_app.desktop.theme import scaled, set_icon, theme
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    M,
    S,
    button,
    column,
    frame,
    label,
    scrolling,
    search_field,
)
from wordlathe_app.desktop.widgets.option_row import OptionRow
from wordlathe_app.desktop.widgets.preset_bar import PresetBar
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.options import LOAD_OPTIONS, OPTIONS, SAMPLING, Finding, Option

_LEAST_WIDTH, _TEXT_WIDTH, _HELP_HEIGHT = 270, 180, 85


class OptionGroup(QWidget):
    """Its rows are built when it is first opened, to keep the window's start quick."""

    noticed = Signal(object)

    def __init__(self, title: str, options: list[Option], workbench: Workbench) -> None:
        super().__init__()
        self.title = title
        self.options = options
        self.rows: dict[str, OptionRow] = {}
        self._workbench = workbench
        self._matching: set[str] | None = None
        self.header = button(title, role="group")
        self.header.setCheckable(True)
        self.header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.header.toggled.connect(self.refresh)
        self._list = column(spacing=S, margins=(XS, 0, 0, M))
        self._body = frame(self._list)
        self.setLayout(column(self.header, self._body, spacing=0))

    def filter(self, words: list[str]) -> bool:
        def matches(option: Option) -> bool:
            text = f"{option.name} {option.flag} {option.label} {option.help} {option.group}".casefold()
            return all(word in text for word in words)

        self._matching = {option.name for option in self.options if matches(option)} if words else None
        self.setVisible(self._matching != set())
        self.refresh()
        return self._matching != set()

    def refresh(self) -> None:
        review, is_open = self._workbench.options.review, self.header.isChecked() or bool(self._matching)
        changed = sum(review.is_changed(option.name) for option in self.options)
        has_conflict = any(option.name in review.conflicts for option in self.options)
        self.header.setText(f" {self.title}" + (f"  • {changed}" if changed else ""))
        self.header.setToolTip(f"{changed} changed" if changed else "")
        set_icon(self.header, *(("warning", "danger") if has_conflict else ("down" if is_open else "right",)))
        if is_open and not self.rows:
            self._build()
        self._body.setVisible(is_open)
        said: list[Finding | None] = []
        # A note that several rows share goes under the first that the user has changed.
        for name in sorted(self.rows if is_open else (), key=lambda name: not review.is_changed(name)):
            row = self.rows[name]
            row.setVisible(is_shown := self._matching is None or name in self._matching)
            row.refresh(said)
            said += [row.finding] if is_shown else []

    def _build(self) -> None:
        for option in self.options:
            row = self.rows[option.name] = OptionRow(option, self._workbench)
            row.noticed.connect(self.noticed)
            self._list.addWidget(row)


class OptionsPanel(QFrame):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "side")
        self._workbench = workbench
        self._conflicts: set[str] = set()
        self.presets = PresetBar(workbench)
        self.search = search_field("Search options")
        self.search.textChanged.connect(self._filter)
        self._no_match = label("No option matches.", "muted")
        self._no_match.hide()
        self.groups = [
            OptionGroup(title, list(options), workbench)
            for title, options in groupby(OPTIONS.values(), key=lambda option: option.group)
        ]
        self._area = scrolling(
            frame(column(*self.groups, self._no_match, STRETCH, spacing=0, margins=(M, 0, M, 0)))
        )
        self.reload = button("Reload the model to apply", self._reload, "primary")
        self.help = label("Point at an option, or tab to it, to read what it does.", "small", wrap=True)
        self.help.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.help.setMinimumHeight(_HELP_HEIGHT)
        top = column(self.presets, self.search, margins=(M, M, M, 0))
        bottom = column(self.reload, frame(column(self.help, margins=S), "card"), margins=(M, 0, M, M))
        self.setLayout(column(top, self._area, bottom, grow=self._area))

        opened = workbench.layout.get("open_groups", [SAMPLING])
        for group in self.groups:
            group.header.setChecked(group.title in opened)
            group.header.toggled.connect(self._remember_groups)
            group.noticed.connect(self._show_help)
        workbench.options.changed.connect(self._refresh)
        workbench.models.changed.connect(self._refresh)
        theme().changed.connect(self._fit_text)
        self._fit_text()

    def reveal(self, name: str) -> OptionRow:
        self.search.clear()
        group = next(group for group in self.groups if OPTIONS[name] in group.options)
        group.header.setChecked(True)
        row = group.rows[name]
        QTimer.singleShot(0, self, lambda: self._area.ensureWidgetVisible(row))
        return row

    def _fit_text(self) -> None:
        self.setMinimumWidth(_LEAST_WIDTH + (scaled(_TEXT_WIDTH) - _TEXT_WIDTH))
        self._refresh()

    def _refresh(self) -> None:
        review, models = self._workbench.options.review, self._workbench.models
        fresh, self._conflicts = review.conflicts.keys() - self._conflicts, set(review.conflicts)
        for group in self.groups:
            if any(option.name in fresh for option in group.options):
                group.header.setChecked(True)
            group.refresh()
        asked = {option.name: review.values[option.name] for option in LOAD_OPTIONS}
        self.reload.setVisible(bool(models.loaded and not models.wanted and models.loaded.settings != asked))

    def _reload(self) -> None:
        if loaded := self._workbench.models.loaded:
            self._workbench.models.load(loaded.model.name)

    def _filter(self, text: str) -> None:
        shown = [group.filter(text.casefold().split()) for group in self.groups]
        self._no_match.setVisible(not any(shown))

    def _remember_groups(self) -> None:
        self._workbench.layout.set(
            "open_groups", [group.title for group in self.groups if group.header.isChecked()]
        )

    def _show_help(self, option: Option) -> None:
        self.help.setText(f"{option.help}\n{option.flag}")

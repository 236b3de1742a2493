"""Light and dark colours, the style sheet, and icons tinted to match."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

CHOICES = ("system", "light", "dark")
_RESOURCES = files("wordlathe_resources")
_ICON_INK = "#85879a"
_ICON_PIXELS = 72
_PALETTE = {
    "page": ("Window",),
    "field": ("Base", "Button"),
    "side": ("AlternateBase",),
    "raised": ("ToolTipBase",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Link", "Accent"),
    "on_accent": ("HighlightedText",),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(QApplication.instance())
        self._schemes = tomllib.loads(_RESOURCES.joinpath("themes/colours.toml").read_text(encoding="utf-8"))
        self.choice = "system"
        self.scheme = ""
        QApplication.setStyle("Fusion")
        font = QApplication.font()
        font.setPointSizeF(max(font.pointSizeF(), 10))
        QApplication.setFont(font)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def choose(self, choice: str) -> None:
        self.choice = choice if choice in CHOICES else "system"
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        QApplication.styleHints().setColorScheme(
            schemes.get(self.choice, Qt.ColorScheme.Unknown)
        )  # Title bars.
        self._apply()

    def colour(self, name: str) -> QColor:
        return QColor(self._schemes[self.scheme][name])

    def _apply(self) -> None:
        system = "dark" if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
        scheme = system if self.choice == "system" else self.choice
        if scheme == self.scheme:
            return
        self.scheme = scheme
        palette = QPalette(self.colour("page"))
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(QPalette.ColorRole[role], self.colour(name))
        for role in _PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], self.colour("faint"))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(palette)
        size = application.font().pointSizeF()
        sheet = Template(_RESOURCES.joinpath("themes/style.qss").read_text(encoding="utf-8"))
        icons = Path(str(_RESOURCES / "icons")).as_posix()
        application.setStyleSheet(
            sheet.substitute(self._schemes[scheme], icons=icons, title_size=size * 1.7, small_size=size * 0.9)
        )
        for widget in application.allWidgets():
            if isinstance(widget, QAbstractButton) and (chosen := widget.property("icon_choice")):
                set_icon(widget, *chosen.split())
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def colour(name: str) -> QColor:
    return theme().colour(name)


def icon(name: str, ink: str = "muted") -> QIcon:
    return _tinted(name, colour(ink).name(), colour("faint").name())


def set_icon(button: QAbstractButton, name: str, ink: str = "muted") -> None:
    """Unlike `setIcon`, it follows later changes of theme."""
    button.setProperty("icon_choice", f"{name} {ink}")
    button.setIcon(icon(name, ink))


def app_icon() -> QIcon:
    return QIcon(_render(_RESOURCES.joinpath("icons/wordlathe.svg").read_text(encoding="utf-8"), 256))


def reading_font() -> QFont:
    """For the user's and the model's text."""
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * 1.1)
    return font


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


@cache
def _tinted(name: str, normal: str, disabled: str) -> QIcon:
    drawing = _RESOURCES.joinpath(f"icons/{name}.svg").read_text(encoding="utf-8")
    tinted = QIcon()
    for mode, ink in (
        (QIcon.Mode.Normal, normal),
        (QIcon.Mode.Selected, normal),
        (QIcon.Mode.Disabled, disabled),
    ):
        tinted.addPixmap(_render(drawing.replace(_ICON_INK, ink), _ICON_PIXELS), mode)
    return tinted


def _render(drawing: str, pixels: int) -> QPixmap:
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.encode()).render(painter)
    return pixmap

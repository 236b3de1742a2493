"""Light and dark colours, the style sheet, and icons tinted to match."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

CHOICES = ("system", "light", "dark")
TEXT_SIZES = (80, 90, 100, 110, 125, 150, 175, 200)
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
        self._usual_points = max(QApplication.font().pointSizeF(), 10)
        self.text_scale = 1.0
        QApplication.setFont(_sized(QApplication.font(), self._usual_points))
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def choose(self, choice: str) -> None:
        self.choice = choice if choice in CHOICES else "system"
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        QApplication.styleHints().setColorScheme(
            schemes.get(self.choice, Qt.ColorScheme.Unknown)
        )  # Title bars.
        self._apply()

    def set_text_size(self, percent: int) -> None:
        if (ratio := percent / 100 / self.text_scale) == 1:
            return
        self.text_scale = percent / 100
        # A widget that was given a font of its own no longer follows the application's.
        own_fonts = [
            (widget, _sized(widget.font(), widget.font().pointSizeF() * ratio))
            for widget in QApplication.allWidgets()
            if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont) and widget.font().pointSizeF() > 0
        ]
        QApplication.setFont(_sized(QApplication.font(), self._usual_points * self.text_scale))
        self._restyle(own_fonts)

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
        QApplication.setPalette(palette)
        self._restyle()

    def _restyle(self, fonts: Iterable[tuple[QWidget, QFont]] = ()) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        size = application.font().pointSizeF()
        sheet = Template(_RESOURCES.joinpath("themes/style.qss").read_text(encoding="utf-8"))
        icons = Path(str(_RESOURCES / "icons")).as_posix()
        application.setStyleSheet(
            sheet.substitute(
                self._schemes[self.scheme], icons=icons, title_size=size * 1.7, small_size=size * 0.9
            )
        )
        for widget, font in fonts:
            widget.setFont(font)
        for widget in application.allWidgets():
            if isinstance(widget, QAbstractButton) and (chosen := widget.property("icon_choice")):
                set_icon(widget, *chosen.split())
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def colour(name: str) -> QColor:
    return theme().colour(name)


def scaled(pixels: int) -> int:
    """A length that has to grow with the text."""
    return round(pixels * theme().text_scale)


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
    return _sized(QApplication.font(), QApplication.font().pointSizeF() * 1.1)


def code_font() -> QFont:
    return _sized(
        QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont), QApplication.font().pointSizeF()
    )


def _sized(font: QFont, points: float) -> QFont:
    sized = QFont(font)
    sized.setPointSizeF(points)
    return sized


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

"""Light and dark colours, the style sheet, and icons tinted to match."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget
from shiboken6 import isValid

CHOICES = ("system", "light", "dark")
TEXT_SIZES = (80, 90, 100, 110, 125, 150, 175, 200)
_RESOURCES = files("wordlathe_resources")
_ICON_PIXELS = 72
_PALETTE = {
    "page": ("Window",),
    "field": ("Base", "Button"),
    "side": ("AlternateBase",),
    "raised": ("ToolTipBase",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "border": ("Mid",),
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
        self.scheme = self.sheet = ""
        self._parts: list[QWidget] = []
        self._outdated: list[QWidget] = []
        self._is_unannounced = False
        self._catching_up = QTimer(self, interval=1)
        self._catching_up.timeout.connect(self._catch_up)
        QApplication.setStyle("Fusion")
        self._usual_points = max(QApplication.font().pointSizeF(), 10)
        self.text_scale = 1.0
        QApplication.setFont(_sized(QApplication.font(), self._usual_points))
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def style(self, *parts: QWidget) -> None:
        """Give the style sheet to a page, dialog or bar, once it is built and has its parent.

        A sheet on the whole application doubles the time to build a page, and takes a second to change.
        """
        self._parts = [*filter(isValid, self._parts), *parts]
        for part in parts:
            part.setStyleSheet(self.sheet)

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
        for widget, font in own_fonts:
            widget.setFont(font)
        self._restyle()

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

    def _restyle(self) -> None:
        """One part in each turn of the event loop, those on show first."""
        size = QApplication.font().pointSizeF()
        sheet = Template(_RESOURCES.joinpath("themes/style.qss").read_text(encoding="utf-8"))
        icons = Path(str(_RESOURCES / "icons")).as_posix()
        self.sheet = sheet.substitute(
            self._schemes[self.scheme], icons=icons, title_size=size * 1.7, small_size=size * 0.9
        )
        self._outdated = sorted(filter(isValid, self._parts), key=QWidget.isVisible)
        self._is_unannounced = True
        self._catching_up.start()

    def _catch_up(self) -> None:
        if self._outdated and isValid(part := self._outdated.pop()):
            part.setStyleSheet(self.sheet)
            for button in part.findChildren(QAbstractButton):
                if chosen := button.property("icon_choice"):
                    set_icon(button, *chosen.split())
        if self._is_unannounced and not any(isValid(part) and part.isVisible() for part in self._outdated):
            self._is_unannounced = False
            self.changed.emit()
        if not self._outdated:
            self._catching_up.stop()


@cache
def theme() -> Theme:
    return Theme()


def colour(name: str) -> QColor:
    return theme().colour(name)


def styled_size(widget: QWidget) -> QSize:
    """The size that it will ask for, while it is not yet in a part that has the style sheet."""
    widget.setStyleSheet(theme().sheet)
    size = widget.sizeHint()
    widget.setStyleSheet("")
    return size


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
    return QIcon(_render("wordlathe", 256))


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
    tinted = QIcon()
    for ink, modes in (
        (normal, (QIcon.Mode.Normal, QIcon.Mode.Selected)),
        (disabled, (QIcon.Mode.Disabled,)),
    ):
        pixmap = _render(name, _ICON_PIXELS).copy()
        with QPainter(pixmap) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
            painter.fillRect(pixmap.rect(), QColor(ink))
        for mode in modes:
            tinted.addPixmap(pixmap, mode)
    return tinted


@cache
def _render(name: str, pixels: int) -> QPixmap:
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(_RESOURCES.joinpath(f"icons/{name}.svg").read_bytes()).render(painter)
    return pixmap

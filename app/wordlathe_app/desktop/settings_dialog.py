"""File > Settings. Each change applies at once."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from wordlathe_app.desktop.text_size import TextSize
from wordlathe_app.desktop.theme import CHOICES, TEXT_SIZES, scaled, theme
from wordlathe_app.desktop.widgets.account_section import AccountSection
from wordlathe_app.desktop.widgets.basics import STRETCH, L, M, column, frame, label, named, row, scrolling
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.widgets.folder_section import FolderSection
from wordlathe_app.desktop.workbench import Workbench

_WIDTH, _BUTTONS_HEIGHT = 580, 120


def show_settings(parent: QWidget, workbench: Workbench, text_size: TextSize) -> QDialog:
    def choose_theme(at: int) -> None:
        workbench.preferences.set("theme", CHOICES[at])
        theme().choose(CHOICES[at])

    themes, sizes = named(QComboBox(), "Theme"), named(QComboBox(), "Text size")
    themes.addItems([choice.capitalize() for choice in CHOICES])
    themes.setCurrentIndex(CHOICES.index(theme().choice))
    themes.activated.connect(choose_theme)
    sizes.addItems([f"{percent}%" for percent in TEXT_SIZES])
    sizes.setCurrentIndex(TEXT_SIZES.index(text_size.percent))
    sizes.activated.connect(lambda at: text_size.choose(TEXT_SIZES[at]))
    appearance = row(row(label("Theme"), themes), row(label("Text size"), sizes), STRETCH, spacing=2 * M)
    sections = {
        "Appearance": frame(appearance),
        "Models folder": FolderSection(workbench),
        "Hugging Face": AccountSection(workbench),
    }
    cards = (
        frame(column(label(title, "heading"), body, margins=L), "card") for title, body in sections.items()
    )
    # It scrolls, since the text size may change while it is open.
    content = frame(column(*cards, STRETCH, spacing=M))
    window = dialog(parent, "Settings", scrolling(content))
    width = scaled(_WIDTH)
    height = content.heightForWidth(width - 2 * L) + scaled(_BUTTONS_HEIGHT)
    window.resize(QSize(width, height).boundedTo(parent.size()))
    return window

"""Help > About."""

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import label
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_engine.version import __version__


def show_about(parent: QWidget) -> None:
    summary = label("A desktop workbench for local text generation, on CTranslate2 and Qt.", wrap=True)
    dialog(parent, "About Wordlathe", label(f"Wordlathe {__version__}", "title"), summary)

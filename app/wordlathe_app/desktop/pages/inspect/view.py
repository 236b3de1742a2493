"""What the page expects of its three views."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.inspect.marked_edit import MarkedEdit
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_engine.tasks import LoadedModel


def is_same_model(one: LoadedModel, other: LoadedModel) -> bool:
    """It is loaded anew after a visit to a page that uses another."""
    return (one.model, one.compute_type) == (other.model, other.compute_type)


class InspectView(QObject):
    """The page places the widgets around the editor, and shows those of one view at a time."""

    side: QWidget
    below: QWidget

    def __init__(self, page: DocumentPage, editor: MarkedEdit) -> None:
        super().__init__(page)
        self.page, self.workbench, self.editor = page, page.workbench, editor
        self.is_shown = False

    def set_shown(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        self.side.setVisible(is_shown)
        self.below.setVisible(is_shown)

    def refresh(self) -> None:
        """It has come into view, or the user has paused in typing."""

    def follow_model(self) -> None:
        """The page is in view, and its model may be another."""

    def forget(self) -> None:
        """The text has changed, so results and work in progress are out of date."""

    def go(self) -> None:
        """Ctrl+Enter was pressed."""

    def stop(self) -> None:
        """Escape was pressed."""

"""Results that stand below the editor, side by side."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea

from wordlathe_app.desktop.pages.write.passage import Version
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    M,
    S,
    button,
    clear_layout,
    column,
    copy_to_clipboard,
    frame,
    icon_button,
    row,
)
from wordlathe_app.desktop.widgets.lens.overlay import Overlay
from wordlathe_app.desktop.widgets.text_edit import TextEdit, qt_length


class ResultCard(QFrame):
    def __init__(self, title: str, version: Version, lead: str, skip: int) -> None:
        """It shows `lead`, then the version's text without its first `skip` characters."""
        super().__init__()
        self.setProperty("role", "card")
        self.setMinimumWidth(170)
        self.version = version
        self._title = title
        self._offset = qt_length(lead) - qt_length(version.continuation.text[:skip])
        self.heading = ElidedLabel(title, "small")
        self.view = TextEdit(title, role="bare")
        self.view.set_read_only(True)
        self.view.setUndoRedoEnabled(False)
        self.view.setPlainText(lead + version.continuation.text[skip:])
        self.overlay = Overlay(self.view)
        self.use = button("Use", role="link", tip="Carry on with this one")
        copy = icon_button("copy", f"Copy {title.lower()}", lambda: copy_to_clipboard(self.view.text()))
        self.setLayout(
            column(
                row(self.heading, STRETCH, self.use, copy, spacing=XS),
                self.view,
                spacing=0,
                margins=(M, XS, S, S),
            )
        )

    def refresh(self, tinted: bool, difference: int | None) -> None:
        continuation = self.version.continuation
        self.heading.setText(
            self._title if continuation.score is None else f"{self._title} · score {continuation.score:.3f}"
        )
        self.overlay.show(continuation, self._offset, tinted, difference)


class WriteResults(QScrollArea):
    used = Signal(object)
    token_selected = Signal(object, int)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cards: list[ResultCard] = []
        self._row = row()
        content = frame(self._row)
        content.setObjectName("content")
        self.setWidget(content)
        self.hide()

    def show_versions(self, versions: list[Version], lead: str = "", skip: int = 0) -> None:
        clear_layout(self._row)
        self.cards = []
        for number, version in enumerate(versions, 1):
            card = ResultCard(f"Result {number}" if len(versions) > 1 else "Result", version, lead, skip)
            card.use.clicked.connect(lambda _, version=version: self.used.emit(version))
            card.overlay.selected.connect(
                lambda index, version=version: self.token_selected.emit(version, index)
            )
            self._row.addWidget(card, 1)
            card.use.setVisible(len(versions) > 1)
            self.cards.append(card)
        self.setVisible(bool(versions))

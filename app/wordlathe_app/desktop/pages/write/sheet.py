"""The editor and the results below it, kept in step with a passage's versions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.write.edits import Edited
from wordlathe_app.desktop.pages.write.examples import Examples
from wordlathe_app.desktop.pages.write.passage import Passage, Version, WritePlan
from wordlathe_app.desktop.pages.write.results import WriteResults
from wordlathe_app.desktop.widgets.basics import M, column
from wordlathe_app.desktop.widgets.lens.overlay import Overlay
from wordlathe_app.desktop.widgets.text_edit import TextEdit, qt_length
from wordlathe_engine.history import Part
from wordlathe_engine.tasks import Continuation


class Sheet(QWidget):
    typed = Signal()
    """The user, not the model, has changed the text."""
    token_selected = Signal(object, int)

    def __init__(self) -> None:
        super().__init__()
        self.passage = Passage()
        self.current: Version | None = None
        """The version on show, unless the text has been edited since or several are side by side."""
        self.edited: Edited | None = None
        """The version that was on show before the edits, while any of its last run is left."""
        self._indices: list[int | None] = []
        self.editor = TextEdit("Your text", "Write here…")
        self.editor.document().setDocumentMargin(M)
        self.results = WriteResults()
        self.examples = Examples()
        self.overlay = Overlay(self.editor)
        self._is_own_change = False
        self._has_undo_step = False
        layout = column(spacing=M)
        for widget, share in ((self.editor, 2), (self.results, 3), (self.examples, 4)):
            layout.addWidget(widget, share)
        self.setLayout(layout)
        self.setFocusProxy(self.editor)
        self.editor.textChanged.connect(self._follow_text)
        self.overlay.selected.connect(self._select_token)
        self.results.token_selected.connect(self.token_selected)

    @property
    def shown(self) -> list[Version]:
        return [card.version for card in self.results.cards] or ([self.current] if self.current else [])

    def last_origin(self, inline: bool) -> Continuation | None:
        """Where the last run began, unless edits have left nothing of it or the kind of model differs."""
        if inline != self.passage.inline:
            return None
        if last := self.edited or self.current:
            return last.origin
        origin = self.shown[0].origin if self.shown else None
        return origin if origin and self.passage.editor_text(origin) == self.editor.text() else None

    def plan_from(self, origin: Continuation) -> WritePlan:
        if self.edited:
            return WritePlan(self.edited.prompt, origin, replaced=self.edited.as_version())
        return WritePlan(self.passage.prompt, origin)

    def enter(self, plan: WritePlan, inline: bool) -> list[Part]:
        """Turn to the passage that `plan` writes in. Returns what is new to history."""
        parts = []
        if (plan.prompt, inline) != (self.passage.prompt, self.passage.inline):
            self.passage = Passage(plan.prompt, inline)
            parts.append(self.passage.prompt_part())
        if plan.replaced:
            self.passage.versions.append(plan.replaced)
            parts.append(self.passage.part(plan.replaced))
        return parts

    def reset(self, text: str, passage: Passage, shown: list[Version]) -> None:
        self.passage, self.edited = passage, None
        self.current = shown[0] if len(shown) == 1 else None
        self.overlay.clear()
        self._is_own_change = True
        self.editor.setPlainText(text)
        self._is_own_change = False
        self.editor.moveCursor(self.editor.textCursor().MoveOperation.End)
        if len(shown) > 1 or not passage.inline:
            self._show_cards(shown)
        else:
            self.results.show_versions([])
        self._follow_text()

    def show_versions(self, versions: list[Version], with_prompt: bool = False) -> None:
        """Whatever this and the `append` calls after it do to the editor is one step of undo."""
        passage, first = self.passage, versions[0]
        self._has_undo_step = False
        self.overlay.clear()
        self.edited = None
        self.current = first if len(versions) == 1 else None
        if passage.inline:
            self._is_own_change = True
            self._has_undo_step = self.editor.become(
                passage.editor_text(first.continuation if self.current else first.origin)
            )
            self._is_own_change = False
        self._show_cards([] if passage.inline and self.current else versions, with_prompt)

    def append(self, result: int, text: str) -> None:
        if self.results.cards:
            self.results.cards[result].view.append_text(text)
            return
        self._is_own_change = True
        self.editor.append_text(text, join_undo=self._has_undo_step)
        self._is_own_change, self._has_undo_step = False, True

    def mark(self, tinted: bool, difference: int | None = None) -> None:
        """Show what the model wrote, tinted by probability if asked."""
        for card in self.results.cards:
            card.refresh(tinted, difference)
        if self.edited:
            continuation, self._indices = self.edited.shown()
            self.overlay.show(continuation, qt_length(self.edited.prompt), tinted)
        else:
            continuation = (
                self.current.continuation if self.current and self.passage.inline else Continuation()
            )
            self.overlay.show(continuation, qt_length(self.passage.prompt), tinted, difference)

    def select_any(self, words: list[str]) -> bool:
        """Select where one of them first stands, in the editor or a result."""
        for view in (self.editor, *(card.view for card in self.results.cards)):
            for word in words:
                if not (found := view.document().find(word)).isNull():
                    view.setTextCursor(found)
                    view.centerCursor()
                    return True
        return False

    def _select_token(self, index: int) -> None:
        if self.edited is None:
            self.token_selected.emit(self.current, index)
        elif (own := self._indices[index]) is not None:
            self.token_selected.emit(self.edited.version, own)

    def _show_cards(self, versions: list[Version], with_prompt: bool = False) -> None:
        skip = len(versions[0].origin.text) if versions and self.passage.inline and not with_prompt else 0
        self.results.show_versions(versions, self.passage.prompt if with_prompt else "", skip)

    def _follow_text(self) -> None:
        self.examples.setVisible(self.editor.document().isEmpty() and not self.results.cards)
        if self._is_own_change:
            return
        text, passage = self.editor.text(), self.passage
        if passage.inline:
            edited = self.edited or (Edited(passage, self.current) if self.current else None)
            self.current = passage.version_showing(text)  # Undo can bring a version back.
            if edited:
                edited.follow(text)
            self.edited = None if self.current or edited is None or edited.is_gone else edited
        else:
            self.current = self.shown[0] if text == passage.prompt and len(self.results.cards) == 1 else None
        self.typed.emit()

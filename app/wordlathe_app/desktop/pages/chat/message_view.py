"""One message of a chat."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from wordlathe_app.desktop.continuations import ReplyDetails
from wordlathe_app.desktop.pages.chat.message_editor import MessageEditor
from wordlathe_app.desktop.pages.chat.sources import sources_of
from wordlathe_app.desktop.theme import set_icon
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    M,
    S,
    button,
    column,
    copy_to_clipboard,
    frame,
    icon_button,
    label,
    row,
)
from wordlathe_app.desktop.widgets.lens.overlay import Overlay
from wordlathe_app.desktop.widgets.markdown.view import GrowingText
from wordlathe_app.desktop.widgets.stepper import Stepper
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.attachments import Attachment
from wordlathe_engine.history import Part, split_attachments
from wordlathe_engine.models import short_name
from wordlathe_engine.tasks import STOP_REASONS, Continuation
from wordlathe_engine.text import split_reasoning


def shown_texts(part: Part) -> tuple[str, str]:
    """Its reasoning, and what was typed or answered."""
    if part.role == "user":
        return "", split_attachments(part)[0]
    thoughts, answer = split_reasoning(part.text, ReplyDetails.of(part).thinking)
    return thoughts or "", answer


class MessageActions(QObject):
    """What the user asks of any message. Each signal carries the message's id first."""

    edited = Signal(str, str, object)
    regenerated = Signal(str)
    continued = Signal(str)
    stepped = Signal(str, int)
    token_selected = Signal(str, int)
    menu_wanted = Signal(str, object)
    text_selected = Signal()
    failed = Signal(object)

    def __init__(
        self, workbench: Workbench, attached_to: Callable[[Part], list[Attachment]], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.workbench, self.attached_to = workbench, attached_to


class MessageView(QWidget):
    def __init__(self, part: Part, actions: MessageActions) -> None:
        super().__init__()
        self.part = part
        self._actions = actions
        self._is_reply = part.role != "user"
        self._in_lens: Continuation | None = None
        self._overlay: Overlay | None = None
        self.thoughts: GrowingText | None = None
        self.editor: MessageEditor | None = None
        self.left_out = label("Left out: this no longer fits the model's context.", "warning")
        self.body = GrowingText(
            "Reply" if self._is_reply else "Your message", self._is_reply, actions.workbench.bridge
        )
        self.body.copyAvailable.connect(self._report_selection)
        self._content = column(self.body, spacing=XS, margins=0 if self._is_reply else (M, S, M, S))
        self._frame = frame(self._content, "" if self._is_reply else "bubble")
        if not self._is_reply and (sources := sources_of(part)):
            self._content.insertWidget(0, sources)
        self.body.setVisible(self._is_reply or bool(shown_texts(part)[1].strip()))

        self.stepper = Stepper()
        self.stepper.stepped.connect(partial(actions.stepped.emit, part.id))
        self.caption = ElidedLabel(role="small")
        self.copy = icon_button(
            "copy", "Copy the message", lambda: copy_to_clipboard(shown_texts(self.part)[1])
        )
        self.edit = icon_button("write", "Edit the message", self.start_editing)
        self.regenerate = icon_button(
            "regenerate", "Write another reply", partial(actions.regenerated.emit, part.id)
        )
        self.carry_on = icon_button("play", "Continue this reply", partial(actions.continued.emit, part.id))
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(partial(actions.menu_wanted.emit, part.id, self._menu))
        self._tools = frame(
            row(
                self.copy,
                self.edit,
                self.regenerate,
                self.carry_on,
                icon_button("more", "More actions", menu=self._menu),
                spacing=0,
            )
        )
        footer = (
            row(self._tools, self.stepper, self.caption, STRETCH)
            if self._is_reply
            else row(STRETCH, self.stepper, self._tools)
        )
        footer.addStrut(26)
        self._layout = column(
            self.left_out, self._frame, footer, spacing=2, margins=(0 if self._is_reply else 64, 0, 0, 0)
        )
        self.setLayout(self._layout)
        self.left_out.hide()
        self.show_part(part)

    def show_part(self, part: Part) -> None:
        self.part = part
        thoughts, text = ("", part.text) if self._in_lens else shown_texts(part)
        self._show_thoughts(thoughts, is_over=bool(text or part.details.get("stop_reason")))
        self.body.set_text(text)

    def show_state(
        self, position: tuple[int, int], *, is_last: bool, is_busy: bool, lens: Continuation | None
    ) -> None:
        """With a `lens`, the reply is shown exactly as written and tinted."""
        details, is_writing = ReplyDetails.of(self.part), is_busy and is_last and self._is_reply
        self.stepper.show_position(*position)
        for widget in (self.stepper, self.edit, self.regenerate, self.carry_on):
            widget.setEnabled(not is_busy)
        self.regenerate.setVisible(self._is_reply or is_last)
        self.carry_on.setVisible(self._is_reply and is_last and details.stop_reason != "end")
        self._tools.setVisible(not is_writing)
        facts = [short_name(details.model), "edited" if details.edited else ""]
        if details.stop_reason != "end" and not details.edited:
            facts.append(STOP_REASONS[details.stop_reason] if details.stop_reason else "interrupted")
        facts.append("" if details.score is None else f"score {details.score:.3f}")
        self.caption.setText("Writing…" if is_writing else " · ".join(filter(None, facts)))
        if self._is_reply and lens is not self._in_lens:
            self._show_lens(lens)

    def start_editing(self) -> None:
        if self.editor:
            return
        actions = self._actions
        attachments = None if self._is_reply else actions.attached_to(self.part)
        self.editor = MessageEditor(actions.workbench, shown_texts(self.part)[1], attachments)
        self.editor.submitted.connect(partial(actions.edited.emit, self.part.id))
        self.editor.cancelled.connect(self.stop_editing)
        self.editor.failed.connect(actions.failed)
        self._layout.insertWidget(1, self.editor)
        self._frame.hide()
        self.editor.setFocus()

    def stop_editing(self) -> None:
        if self.editor:
            if self.isAncestorOf(self.window().focusWidget()):
                self.edit.setFocus()
            self.editor.tray.set_attachments([])
            self.editor.hide()
            self.editor.deleteLater()
            self.editor = None
            self._frame.show()

    def mark(self, sought: str, wanted: int = -1) -> GrowingText:
        """Occurrences are counted through the reasoning and then the answer. Returns where `wanted` is."""
        if self._in_lens:  # The tints are marks too.
            return self.body
        hidden = shown_texts(self.part)[0].lower().count(sought.lower()) if sought else 0
        self.body.mark(sought, wanted - hidden if wanted >= hidden else -1)
        if self.thoughts is None:
            return self.body
        is_in_thoughts = 0 <= wanted < hidden
        if is_in_thoughts:
            self.fold.setChecked(True)
        self.thoughts.mark(sought, wanted if is_in_thoughts else -1)
        return self.thoughts if is_in_thoughts else self.body

    def _report_selection(self, has_selection: bool) -> None:
        if has_selection:
            self._actions.text_selected.emit()

    def _show_thoughts(self, thoughts: str, is_over: bool) -> None:
        if thoughts and self.thoughts is None:
            self.thoughts = GrowingText("Reasoning", True, self._actions.workbench.bridge)
            self.fold = button("Reasoning", role="flat", icon="right")
            self.fold.setCheckable(True)
            self.fold.toggled.connect(self._unfold)
            self._card = frame(column(self.thoughts, margins=M), "card")
            self._content.insertWidget(0, self.fold, alignment=Qt.AlignmentFlag.AlignLeft)
            self._content.insertWidget(1, self._card)
        if self.thoughts is not None:
            is_open = bool(thoughts) and self.fold.isChecked()
            self.fold.setText("Reasoning" if is_over else "Reasoning…")
            self.fold.setVisible(bool(thoughts))
            self._card.setVisible(is_open)
            self.thoughts.set_text(thoughts if is_open else "")

    def _unfold(self, is_open: bool) -> None:
        set_icon(self.fold, "down" if is_open else "right")
        self.show_part(self.part)

    def _show_lens(self, continuation: Continuation | None) -> None:
        self.body.mark("")
        self._in_lens = continuation
        if self._overlay is None:
            self._overlay = Overlay(self.body)
            self._overlay.selected.connect(partial(self._actions.token_selected.emit, self.part.id))
            self.body.drawn.connect(self._tint)
        self.body.set_markdown(continuation is None)
        self.show_part(self.part)
        self._tint()

    def _tint(self) -> None:
        if self._overlay and self._in_lens and self._in_lens.stop_reason:
            self._overlay.show(self._in_lens, tinted=True)
        elif self._overlay:
            self._overlay.clear()

"""One message of a chat."""

from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from wordlathe_app.desktop.model_control import short_name
from wordlathe_app.desktop.pages.chat.composer import MessageField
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
from wordlathe_app.desktop.widgets.dialogs import show_text
from wordlathe_app.desktop.widgets.lens.overlay import Overlay
from wordlathe_app.desktop.widgets.markdown.view import GrowingText
from wordlathe_app.desktop.widgets.stepper import Stepper
from wordlathe_engine.history.conversation import split_attachments
from wordlathe_engine.history.records import Part
from wordlathe_engine.tasks.run import STOP_REASONS
from wordlathe_engine.tasks.take import Take
from wordlathe_engine.text.reasoning import split_reasoning


class MessageActions(QObject):
    """What the user asks of any message. Each signal carries the message's id first."""

    edited = Signal(str, str)
    regenerated = Signal(str)
    continued = Signal(str)
    stepped = Signal(str, int)
    token_selected = Signal(str, int)
    menu_wanted = Signal(str, object)
    text_selected = Signal()


class MessageView(QWidget):
    def __init__(self, part: Part, actions: MessageActions) -> None:
        super().__init__()
        self.part = part
        self._actions = actions
        self._is_reply = part.role != "user"
        self._lens_take: Take | None = None
        self._overlay: Overlay | None = None
        self.thoughts: GrowingText | None = None
        self.editor: MessageField | None = None
        self._editing: QWidget | None = None
        self.left_out = label("Left out: this no longer fits the model's context.", "warning")
        self.body = GrowingText("Reply" if self._is_reply else "Your message", markdown=self._is_reply)
        self.body.copyAvailable.connect(self._report_selection)
        self._content = column(self.body, spacing=XS, margins=0 if self._is_reply else (M, S, M, S))
        self._frame = frame(self._content, "" if self._is_reply else "bubble")
        for at, (name, text) in enumerate(split_attachments(part)[1]):
            chip = button(
                name[:60], partial(show_text, self, name, "Sent as part of this message.", text), icon="file"
            )
            self._content.insertWidget(at, chip, alignment=Qt.AlignmentFlag.AlignLeft)

        self.stepper = Stepper()
        self.stepper.stepped.connect(partial(actions.stepped.emit, part.id))
        self.caption = ElidedLabel(role="small")
        self.copy = icon_button("copy", "Copy the message", lambda: copy_to_clipboard(self._own_text()))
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
        if not self._is_reply or self._lens_take:
            thoughts, text = None, self._own_text()
        else:
            thoughts, text = split_reasoning(part.text, part.details.get("thinking", False))
        self._show_thoughts(thoughts, is_over=bool(text or part.details.get("stop_reason")))
        self.body.set_text(text)

    def show_state(
        self, position: tuple[int, int], *, is_last: bool, is_busy: bool, lens: Take | None
    ) -> None:
        """With a `lens`, the reply is shown exactly as written and tinted."""
        details, is_writing = self.part.details, is_busy and is_last and self._is_reply
        self.stepper.show_position(*position)
        for widget in (self.stepper, self.edit, self.regenerate, self.carry_on):
            widget.setEnabled(not is_busy)
        self.regenerate.setVisible(self._is_reply or is_last)
        self.carry_on.setVisible(self._is_reply and is_last and details.get("stop_reason") != "end")
        self._tools.setVisible(not is_writing)
        reason = details.get("stop_reason")
        facts = [short_name(details.get("model", "")), "edited" if details.get("edited") else ""]
        if reason != "end" and not details.get("edited"):
            facts.append(STOP_REASONS.get(reason, "interrupted"))  # type: ignore[arg-type]
        facts.append("" if details.get("score") is None else f"score {details['score']:.3f}")
        self.caption.setText("Writing…" if is_writing else " · ".join(filter(None, facts)))
        if self._is_reply and lens is not self._lens_take:
            self._show_lens(lens)

    def start_editing(self) -> None:
        if self._editing:
            return
        self.editor = editor = MessageField("Edit the message")
        editor.setPlainText(self._own_text())

        def submit() -> None:
            self._actions.edited.emit(self.part.id, editor.text())

        editor.submitted.connect(submit)
        save = button("Save" if self._is_reply else "Send", submit, "primary")
        hint = label("The original stays as another version.", "small")
        self._editing = frame(column(editor, row(hint, STRETCH, button("Cancel", self.stop_editing), save)))
        self._layout.insertWidget(1, self._editing)
        self._frame.hide()
        editor.moveCursor(editor.textCursor().MoveOperation.End)
        editor.setFocus()

    def stop_editing(self) -> None:
        if self._editing:
            self.edit.setFocus()
            self._editing.hide()
            self._editing.deleteLater()
            self._editing = self.editor = None
            self._frame.show()

    def _own_text(self) -> str:
        return split_attachments(self.part)[0]

    def _report_selection(self, has_selection: bool) -> None:
        if has_selection:
            self._actions.text_selected.emit()

    def _show_thoughts(self, thoughts: str | None, is_over: bool) -> None:
        if thoughts and self.thoughts is None:
            self.thoughts = GrowingText("Reasoning", markdown=False)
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
            self.thoughts.set_text(thoughts or "" if is_open else "")

    def _unfold(self, is_open: bool) -> None:
        set_icon(self.fold, "down" if is_open else "right")
        self.show_part(self.part)

    def _show_lens(self, take: Take | None) -> None:
        self._lens_take = take
        if self._overlay is None:
            self._overlay = Overlay(self.body)
            self._overlay.selected.connect(partial(self._actions.token_selected.emit, self.part.id))
            self.body.drawn.connect(self._tint)
        self.body.set_markdown(take is None)
        self.show_part(self.part)
        self._tint()

    def _tint(self) -> None:
        if self._overlay and self._lens_take and self._lens_take.stop_reason:
            self._overlay.show(self._lens_take, tinted=True)
        elif self._overlay:
            self._overlay.clear()

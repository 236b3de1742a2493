"""A chat's system prompt and template."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from wordlathe_app.desktop.model_control import ModelControl
from wordlathe_app.desktop.theme import code_font, theme
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    Action,
    ElidedLabel,
    M,
    S,
    button,
    column,
    frame,
    label,
    row,
)
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.widgets.text_edit import TextEdit


class ChatSetup(QFrame):
    changed = Signal()

    def __init__(self, models: ModelControl, show_prompt: Action) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._models = models
        self.template = ""
        """Empty for the model's own."""
        self.message_template = ""
        self.toggle = button(
            "System prompt", role="flat", icon="options", tip="The system prompt and chat template"
        )
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._open)
        self.system = TextEdit(
            "System prompt", "How the model should behave. Leave it empty for the model's default."
        )
        theme().changed.connect(self._fit)
        self._fit()
        self.system.textChanged.connect(self._announce)
        self._template_button = button("Edit the template", self.edit_template, "link")
        links = row(self._template_button, button("Show the exact prompt", show_prompt, "link"), spacing=M)
        self._wrapping = ElidedLabel(role="small")
        stop_wrapping = button("Send messages as typed", self._drop_message_template, "link")
        self._wrapping_row = frame(row(self._wrapping, STRETCH, stop_wrapping))
        self.setLayout(
            column(
                row(label("System prompt", "heading"), STRETCH, links),
                self.system,
                self._wrapping_row,
                spacing=XS,
                margins=(M, S, M, M),
            )
        )
        self.hide()

    def set_values(self, system: str, template: str, message_template: str) -> None:
        self.template, self.message_template = template, message_template
        self.system.setPlainText(system)
        self._announce()

    def edit_template(self) -> None:
        from wordlathe_engine.text import PLAIN_TEMPLATE

        own = (self._models.loaded and self._models.loaded.text.chat_template) or PLAIN_TEMPLATE
        field = TextEdit("Chat template")
        field.setMinimumSize(680, 320)
        field.setFont(code_font())
        field.setPlainText(self.template or own)

        def accept() -> None:
            self.template = "" if field.text().strip() in ("", own.strip()) else field.text()
            self._announce()

        explanation = label(
            "The Jinja template that turns this chat into a prompt. It applies to this chat only.",
            "muted",
            wrap=True,
        )
        restore = row(button("Restore the model's own", lambda: field.setPlainText(own), "link"), STRETCH)
        dialog(self, "Chat template", explanation, field, restore, accept="Use it", on_accept=accept)

    def _drop_message_template(self) -> None:
        self.message_template = ""
        self.system.setFocus()
        self._announce()

    def _fit(self) -> None:
        self.system.setFixedHeight(self.system.fontMetrics().lineSpacing() * 3 + 22)

    def _open(self, is_open: bool) -> None:
        self.setVisible(is_open)
        if is_open:
            self.system.setFocus()

    def _announce(self) -> None:
        is_set = self.template or self.message_template or self.system.text().strip()
        self.toggle.setText("System prompt" + (" •" if is_set else ""))
        self._wrapping.setText(
            f"The preset puts each message into: {' '.join(self.message_template.split())}"
        )
        self._wrapping_row.setVisible(bool(self.message_template))
        self._template_button.setText("Edit the template" + (" (changed)" if self.template else ""))
        self.changed.emit()

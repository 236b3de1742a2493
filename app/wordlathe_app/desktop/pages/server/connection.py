"""The server's switch, and what a client needs in order to connect."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QLineEdit, QSpinBox

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.theme import code_font, set_icon
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    L,
    M,
    S,
    button,
    column,
    copy_to_clipboard,
    icon_button,
    label,
    named,
    restyle,
    row,
)
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_app.server import access


class Connection(QFrame):
    switched = Signal()
    changed = Signal()
    """The address or the key is another, or the key was shown or hidden."""
    failed = Signal(object)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._workbench = workbench
        self.key = ""
        """The server's threads read it, so that a new one holds at once."""
        self._title, self._state = label(role="heading"), label(role="small", wrap=True)
        self.switch = button("", self.switched.emit)
        self.address = named(QLineEdit(readOnly=True), "Address")
        self._key_field = named(QLineEdit(readOnly=True, echoMode=QLineEdit.EchoMode.Password), "API key")
        for field in (self.address, self._key_field):
            field.setFont(code_font())
        self._reveal = button("Show the key", self._toggle_key, "link")
        renew = button("Make a new key…", self._ask_for_new_key, "link")
        renew.setEnabled(not access.key_from_environment())
        self.port = named(QSpinBox(minimum=1, maximum=65535), "Port")
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.port.setValue(workbench.preferences.get("server_port", access.DEFAULT_PORT))
        self.port.valueChanged.connect(self._follow_port)
        self.shared = named(QCheckBox("Let other computers connect"), "Let other computers connect")
        self.shared.clicked.connect(self._ask_to_share)

        form = QFormLayout(horizontalSpacing=M, verticalSpacing=S)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in (("Address", self.address), ("Key", self._key_field)):
            copy = icon_button("copy", f"Copy the {name.lower()}", partial(self._copy, field))
            form.addRow(label(name, "muted"), row(field, copy, spacing=XS))
        form.addRow("", row(self._reveal, renew, STRETCH, spacing=L))
        form.addRow(label("Port", "muted"), row(self.port, STRETCH))
        form.addRow("", self.shared)
        heading = column(self._title, self._state, spacing=XS)
        top = row(heading, column(self.switch, STRETCH), spacing=L, grow=heading)
        self.setLayout(column(top, form, STRETCH, spacing=L, margins=L))

        self._keying = JobSlot(workbench, self)
        self._keying.failed.connect(self.failed)
        self.address.setText(access.base_url(self.host, self.port.value()))
        self.show_state(False)

    @property
    def host(self) -> str:
        return access.EVERYWHERE if self.shared.isChecked() else access.LOOPBACK

    @property
    def is_key_shown(self) -> bool:
        return self._key_field.echoMode() == QLineEdit.EchoMode.Normal

    def read_key(self) -> None:
        self._keying.start("light", lambda _: access.current_key(), on_result=self._take_key)

    def show_state(self, is_on: bool) -> None:
        self._title.setText("The server is on" if is_on else "The server is off")
        who = "Programs on this network" if self.shared.isChecked() else "Programs on this computer"
        self._state.setText(
            f"{who} can use your models and presets, if they have the key."
            if is_on
            else "Start it to use your models and presets from any program that speaks OpenAI's API."
        )
        self.switch.setText("Stop" if is_on else "Start")
        self.switch.setAccessibleName(f"{self.switch.text()} the server")
        restyle(self.switch, "role", "" if is_on else "primary")
        set_icon(self.switch, "stop" if is_on else "play", "muted" if is_on else "on_accent")
        for control in (self.port, self.shared):
            control.setEnabled(not is_on)
            restyle(control, "dimmed", is_on)

    def _copy(self, field: QLineEdit) -> None:
        copy_to_clipboard(field.text())
        self._workbench.status.emit("Copied.")

    def _take_key(self, key: str) -> None:
        self.key = key
        self._key_field.setText(key)
        self._key_field.setCursorPosition(0)
        self.changed.emit()

    def _toggle_key(self) -> None:
        modes = QLineEdit.EchoMode
        self._key_field.setEchoMode(modes.Password if self.is_key_shown else modes.Normal)
        self._reveal.setText("Hide the key" if self.is_key_shown else "Show the key")
        self._reveal.setAccessibleName(self._reveal.text())
        self.changed.emit()

    def _follow_port(self, port: int) -> None:
        self._workbench.preferences.set("server_port", port)
        self.address.setText(access.base_url(self.host, port))
        self.changed.emit()

    def _ask_for_new_key(self) -> None:
        def renew() -> None:
            self._keying.start("light", lambda _: access.new_key(), on_result=self._take_key)

        warning = label("Programs that have the present key will be refused from now on.", wrap=True)
        dialog(self, "Make a new key", warning, accept="Make a new key", on_accept=renew)

    def _ask_to_share(self, is_checked: bool) -> None:
        """It is not remembered: the next network may be a stranger's."""
        if is_checked:
            self.shared.setChecked(False)
            warning = label(
                "Anyone who can reach this computer and has the key could use your models. Requests and the "
                "key cross the network unencrypted, so allow it only on a network that you trust.",
                wrap=True,
            )
            title = "Let other computers connect"
            dialog(self, title, warning, accept="Allow", on_accept=lambda: self.shared.setChecked(True))

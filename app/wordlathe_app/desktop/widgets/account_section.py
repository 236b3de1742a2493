"""Signing in to Hugging Face, in Settings."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import button, column, label, named, row
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.models import account
from wordlathe_engine.progress import Cancel, Work

_WHY = (
    "Only gated and private models need this. Make a token with read access at "
    "huggingface.co/settings/tokens. It is stored where all Hugging Face tools keep it."
)


class AccountSection(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._account = account.Account()
        self._job = JobSlot(workbench, self)
        self.state = label(wrap=True)
        self.token = named(QLineEdit(placeholderText="hf_…"), "Hugging Face token")
        self.token.setEchoMode(QLineEdit.EchoMode.Password)
        self._sign_in = button("Sign in", self._send_token)
        self._sign_out = button("Sign out…", self._ask_to_sign_out)
        self.banner = Banner()
        self.setLayout(
            column(
                row(self.state, self._sign_out, grow=self.state),
                row(self.token, self._sign_in, grow=self.token),
                self.banner,
                label(_WHY, "small", wrap=True),
            )
        )
        self.token.returnPressed.connect(self._send_token)
        self.token.textChanged.connect(self._show)
        self._job.changed.connect(self._show)
        self._job.failed.connect(self.banner.show_error)
        self._start("Looking for a token…", account.look)

    def _send_token(self) -> None:
        if (token := self.token.text().strip()) and not self._job.is_running:
            self._start("Signing in…", lambda cancel: account.sign_in(token, cancel), self.token.clear)

    def _ask_to_sign_out(self) -> None:
        warning = "This removes every stored Hugging Face token, so other programs are signed out too."
        dialog(
            self,
            "Sign out",
            label(warning, wrap=True),
            accept="Sign out",
            on_accept=lambda: self._start("Signing out…", account.sign_out),
        )

    def _start(
        self, doing: str, task: Callable[[Cancel], Work[account.Account]], then: Callable[[], object] = bool
    ) -> None:
        def take(found: account.Account) -> None:
            self._account = found
            then()

        self.banner.hide()
        self.state.setText(doing)
        self._job.start("library", task, on_result=take)

    def _show(self) -> None:
        is_idle = not self._job.is_running
        if is_idle:
            self.state.setText(self._account.describe())
        self._sign_in.setEnabled(is_idle and bool(self.token.text().strip()))
        self._sign_out.setVisible(is_idle and self._account.has_stored_token)

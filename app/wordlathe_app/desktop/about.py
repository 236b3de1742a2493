"""Help > About, with the third-party licences."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QWidget

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_app.desktop.theme import code_font
from wordlathe_app.desktop.widgets.basics import M, label, named, row
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.licences import Notice, notices
from wordlathe_engine.version import __version__


class Licences(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._notices: list[Notice] = []
        self.names = named(QListWidget(), "Libraries")
        self.names.setFixedWidth(220)
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Licence")
        self.text.setFont(code_font())
        self.setLayout(row(self.names, self.text, spacing=M))
        self.names.currentRowChanged.connect(self._show)
        job = bridge.start(Job("light", lambda _: notices(), on_result=self._fill))
        self.destroyed.connect(lambda: job.drop())

    def _fill(self, found: list[Notice]) -> None:
        self._notices = found
        self.names.addItems([notice.title for notice in found])
        self.names.setCurrentRow(0)

    def _show(self, index: int) -> None:
        notice = self._notices[index]
        text = notice.text or "This package was installed without the text of its licence."
        self.text.setPlainText(f"{notice.title}\n{notice.licence}\n\n{text}")


def show_about(window: QWidget, bridge: Bridge) -> QDialog:
    licences = Licences(bridge)
    about = dialog(
        window,
        "About Wordlathe",
        label(f"Wordlathe {__version__}", "title"),
        label(
            "A desktop workbench for local text generation, on CTranslate2, ONNX Runtime and Qt.", wrap=True
        ),
        label("Third-party licences", "heading"),
        licences,
    )
    about.resize(940, 580)
    return about

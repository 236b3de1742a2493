"""The user's glossaries, one for each pair of languages."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from wordlathe_app.desktop.bridge import Job, Newest
from wordlathe_app.desktop.widgets.basics import STRETCH, button, label, row
from wordlathe_app.desktop.widgets.dialogs import ask_file, dialog
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.documents.languages import language_name
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.translation.glossary import Glossary, parse_terms, read_terms, write_terms

_SETTING = "glossaries"


class Glossaries(QObject):
    built = Signal(object)
    """The chosen pair's `Glossary`, or None."""

    def __init__(self, workbench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self._workbench = workbench
        self._window = parent
        self._pair = ("", "")
        self._tokenizer: Tokenizer | None = None
        self._building = Newest()

    def choose(self, source: str, target: str, tokenizer: Tokenizer | None) -> None:
        self._pair, self._tokenizer = (source, target), tokenizer
        text = self._texts().get(" ".join(self._pair), "")
        self._building.drop()
        if text and tokenizer:
            job = Job("light", lambda _: Glossary(parse_terms(text), tokenizer), on_result=self.built.emit)
            self._building.hold(self._workbench.bridge.start(job))
        else:
            self.built.emit(None)

    def edit(self) -> QDialog:
        key = " ".join(self._pair)
        editor, problem = (
            TextEdit("Glossary", "file = Datei\nfolder = Ordner | Verzeichnis"),
            label(role="danger", wrap=True),
        )
        editor.setPlainText(self._texts().get(key, ""))

        def judge() -> None:
            try:
                parse_terms(editor.text())
                problem.clear()
            except WordlatheError as error:
                problem.setText(str(error))
            accept.setEnabled(not problem.text())

        def add(path: Path) -> None:
            job = Job(
                "light",
                lambda _: write_terms(read_terms(path, self._pair[1])),
                on_result=editor.appendPlainText,
            )
            job.on_error = lambda error: problem.setText(str(error))
            window.finished.connect(lambda: job.drop())
            self._workbench.bridge.start(job)

        def save() -> None:
            self._workbench.preferences.set(_SETTING, self._texts() | {key: editor.text().strip()})
            self.choose(*self._pair, self._tokenizer)

        explanation = (
            "One term on each line, as term = translation. A sentence is flagged when it has the term and "
            "its translation has none of the renderings."
        )
        load = button(
            "Import…", lambda: ask_file(window, "Import terms", "*.csv *.tsv *.txt", add), icon="file"
        )
        title = f"Glossary for {language_name(self._pair[1])}"
        items = (label(explanation, "muted", wrap=True), editor, problem, row(load, STRETCH))
        window = dialog(self._window, title, *items, accept="Save", on_accept=save)
        (buttons,) = window.findChildren(QDialogButtonBox)
        accept = next(each for each in buttons.buttons() if each.text() == "Save")
        editor.textChanged.connect(judge)
        return window

    def _texts(self) -> dict[str, str]:
        return self._workbench.preferences.get(_SETTING, dict[str, str]())

"""The user's glossaries, one for each pair of languages."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.widgets.basics import STRETCH, button, label, row
from wordlathe_app.desktop.widgets.dialogs import ask_file, dialog
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.documents import base_code, language_name
from wordlathe_engine.files import EncodingChoice, read_text
from wordlathe_engine.text import MAX_LIST_BYTES
from wordlathe_engine.translation import Glossary, parse_terms, terms_in_file, write_terms

_SETTING = "glossaries"


class Glossaries(QObject):
    built = Signal(object)
    """The chosen pair's `Glossary`, or None."""
    failed = Signal(object)

    def __init__(self, workbench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self._workbench = workbench
        self._window = parent
        self._pair = ("", "")
        self._built_from = ("", "")
        self.glossary: Glossary | None = None
        self.was_edited = False
        """Just now, as opposed to having come with a pair."""
        self._building = JobSlot(workbench, self)
        self._building.failed.connect(lambda _: self._take(None))
        self._building.failed.connect(self.failed)
        workbench.preferences.changed_elsewhere.connect(lambda: self.choose(*self._pair))

    @property
    def is_building(self) -> bool:
        return self._building.is_running

    def choose(self, source: str, target: str) -> None:
        self._pair = (source, target)
        if (wanted := (source, text := self._text())) == self._built_from or not (
            text or self._built_from[1]
        ):
            return
        self._built_from = wanted
        self._building.start(
            "light",
            lambda _: Glossary(terms, source) if (terms := parse_terms(text)) else None,
            on_result=self._take,
        )

    def edit(self) -> QDialog:
        (source, target), workbench = self._pair, self._workbench
        editor, problem = (
            TextEdit("Glossary", "file = Datei\nfolder = Ordner | Verzeichnis"),
            label(role="danger", wrap=True),
        )
        editor.setPlainText(self._text())
        opener = FileOpener(workbench.bridge)

        def judge() -> None:
            text = editor.text()
            judging.start("light", lambda _: parse_terms(text), on_result=lambda _: tell(""), on_error=tell)

        def tell(error: object) -> None:
            problem.setText(str(error))
            accept.setEnabled(not error)

        def add(path: Path) -> None:
            def read(decoding: EncodingChoice) -> str:
                text, notices = read_text(path, MAX_LIST_BYTES, decoding), list[str]()
                terms = terms_in_file(text, path.name, target, source, notices.append)
                return "".join(f"# {notice}\n" for notice in notices) + write_terms(terms)

            before = editor.text().strip()
            opener.open(read, lambda terms: editor.setPlainText(f"{before}\n{terms}".lstrip()))

        def save() -> None:
            workbench.preferences.set(_SETTING, self._texts() | {f"{source} {target}": editor.text().strip()})
            self.choose(*self._pair)
            self.was_edited = self.is_building

        explanation = (
            "One term on each line, as term = translation. A sentence that lacks its term is translated "
            "again to get it, and is flagged if that fails."
        )
        load = button(
            "Import…", lambda: ask_file(window, "Import terms", "*.csv *.tsv *.txt", add), icon="file"
        )
        items = (label(explanation, "muted", wrap=True), opener, editor, problem, row(load, STRETCH))
        window = dialog(
            self._window, f"Glossary for {language_name(target)}", *items, accept="Save", on_accept=save
        )
        (buttons,) = window.findChildren(QDialogButtonBox)
        accept = next(b for b in buttons.buttons() if buttons.buttonRole(b) == buttons.ButtonRole.AcceptRole)
        judging = JobSlot(workbench, window)
        editor.textChanged.connect(judge)
        window.finished.connect(lambda: judging.drop())
        window.finished.connect(lambda: opener.forget())
        return window

    def _take(self, glossary: Glossary | None) -> None:
        self.glossary = glossary
        self.built.emit(glossary)
        self.was_edited = False

    def _text(self) -> str:
        """A region with no glossary of its own uses its language's."""
        texts, plain = self._texts(), " ".join(map(base_code, self._pair))
        return texts.get(" ".join(self._pair), texts.get(plain, ""))

    def _texts(self) -> dict[str, str]:
        return self._workbench.preferences.get(_SETTING, {}, dict[str, str])

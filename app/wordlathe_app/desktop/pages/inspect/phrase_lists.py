"""The user's phrase lists: choosing, typing, importing and deleting them. They are kept between starts."""

from itertools import count
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.settings import Settings
from wordlathe_app.desktop.widgets.basics import XS, column, icon_button, named, row
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_text
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_engine.text import read_phrases

_FIRST_NAME = "My phrases"
_FILES = "Phrase lists (*.txt *.csv *.tsv);;All files (*)"
_TYPING_MS = 250
_CHARACTERS_AT_ONCE = 60_000


class PhraseLists(QWidget):
    changed = Signal()

    def __init__(self, page: DocumentPage) -> None:
        super().__init__()
        self._page = page
        self.opener = FileOpener(page.workbench.bridge)
        self._store = Settings("phrase-lists", page.workbench.bridge)
        if self._store.problem:
            page.show_error(self._store.problem)
        self._lists = self._stored()
        self._unshown = ""
        self._filling = QTimer(self, singleShot=True, interval=0)
        self._filling.timeout.connect(self._fill_some)
        self._name = ""
        self.names = named(QComboBox(minimumContentsLength=8), "Phrase list")
        self.names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.editor = TextEdit(
            "Phrases",
            "One phrase on each line. They are highlighted in the text, and kept whole in its tree.",
        )
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        buttons = (
            icon_button(
                "plus", "New list", lambda: ask_text(page, "New list", "Its name:", "Create", self.add)
            ),
            icon_button(
                "folder", "Import a list", lambda: ask_file(page, "Import a list", _FILES, self.import_file)
            ),
            icon_button("trash", "Delete this list", self._delete),
        )
        self.setLayout(column(row(self.names, *buttons, spacing=XS, grow=self.names), self.editor))
        self._show(self._store.get("chosen", ""))
        self.names.textActivated.connect(self._show)
        self.editor.textChanged.connect(self._typing.start)
        self.editor.refused.connect(page.show_error)
        self._typing.timeout.connect(self._keep_typed)
        self._store.changed_elsewhere.connect(self._follow_other_window)

    @property
    def text(self) -> str:
        """The chosen list, a phrase a line."""
        self._keep_if_typing()
        return self._lists[self._name]

    def add(self, name: str, text: str = "") -> None:
        free = next(each for n in count(1) if (each := f"{name} {n}" if n > 1 else name) not in self._lists)
        self._lists[free] = text
        self._show(free)

    def import_file(self, path: Path) -> None:
        name = path.stem

        def add(text: str) -> None:
            nonlocal name
            self.add(name, text)
            name = self._name

        def put_right(text: str) -> None:
            self._keep_if_typing()
            self._lists[name] = text
            self._show(name)

        self.opener.open(lambda decoding: "\n".join(read_phrases(path, decoding)), add, put_right)

    def flush(self) -> None:
        self._keep_if_typing()
        self._store.flush()

    def _delete(self) -> None:
        name, text = self._name, self.text
        del self._lists[name]
        self._show("")
        if text:
            self._page.banner.show_notice(
                f"Deleted the list “{name}”.", "Undo", lambda: self._restore(name, text)
            )

    def _restore(self, name: str, text: str) -> None:
        if self._lists.get(name) == "":
            del self._lists[name]
        self.add(name, text)

    def _show(self, name: str) -> None:
        self._keep_if_typing()
        self._lists = self._lists or {_FIRST_NAME: ""}
        self._name = name if name in self._lists else next(iter(self._lists))
        self._list_names()
        self.editor.setPlainText("")
        self._unshown = self._lists[self._name]
        self._fill_some()
        self._keep()

    def _fill_some(self) -> None:
        """A long list reaches the editor in parts, and can be changed once it is all there."""
        part, self._unshown = self._unshown[:_CHARACTERS_AT_ONCE], self._unshown[_CHARACTERS_AT_ONCE:]
        self.editor.setUndoRedoEnabled(False)
        position = self.editor.verticalScrollBar().value()
        self.editor.append_text(part)
        self.editor.verticalScrollBar().setValue(position)
        self.editor.setUndoRedoEnabled(True)
        self.editor.set_read_only(bool(self._unshown))
        self._typing.stop()
        self._filling.start() if self._unshown else self._filling.stop()

    def _stored(self) -> dict[str, str]:
        stored = self._store.get("lists", dict[str, object]())
        return {name: text for name, text in stored.items() if isinstance(text, str)}

    def _follow_other_window(self) -> None:
        self._keep_if_typing()
        own, self._lists = self._lists[self._name], self._stored()
        if self._lists.get(self._name) != own:
            self._show(self._name)
        else:
            self._list_names()

    def _list_names(self) -> None:
        self.names.clear()
        self.names.addItems(list(self._lists))
        self.names.setCurrentIndex(list(self._lists).index(self._name))

    def _keep_if_typing(self) -> None:
        if self._typing.isActive():
            self._typing.stop()
            self._keep_typed()

    def _keep_typed(self) -> None:
        self._lists[self._name] = self.editor.text()
        self._keep()

    def _keep(self) -> None:
        self._store.set("lists", dict(self._lists))
        self._store.set("chosen", self._name)
        self.changed.emit()

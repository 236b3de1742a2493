"""Opening a file, with the work that was done on its last version."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.pages.translate.languages import LanguageBar
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_engine.documents import FORMATS, format_of, read_source
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import EncodingChoice
from wordlathe_engine.history import History
from wordlathe_engine.translation import Manuscript, Memory, Worksheet, with_earlier_work

_PATTERNS = " ".join(f"*{suffix}" for each in FORMATS.values() for suffix in each.suffixes)
_FILTER = f"Documents ({_PATTERNS});;All files (*)"


class Opening(QObject):
    opened = Signal(object, list, bool)
    """The `Worksheet`, what to tell the user, and whether it is the open file in another encoding."""

    def __init__(self, page: Page, languages: LanguageBar) -> None:
        super().__init__(page)
        self._page, self._languages = page, languages
        self.notice = FileOpener(page.workbench.bridge)

    def ask(self, on_path: Callable[[Path], object]) -> None:
        ask_file(self._page, "Open a document", _FILTER, on_path)

    def read(self, path: Path) -> None:
        source, target = self._languages.source.code, self._languages.target.code
        # It follows whatever is being saved, which may be the work on this very file.
        saved = self._page.workbench.history.read(lambda _: None, lambda _: None).ended

        def read(decoding: EncodingChoice) -> tuple[Worksheet, list[str]]:
            format = format_of(path)
            manuscript = Manuscript.cut(read_source(path, format, decoding), format, source)
            if not manuscript.sentences:
                raise UsageError(f"{path.name} has nothing to translate.", " ".join(manuscript.notices))
            saved.wait()
            with History() as history:
                earlier = with_earlier_work(history, manuscript, target)
            sheet, notices = earlier or Worksheet(manuscript, target), list(manuscript.notices)
            if earlier:
                notices.insert(
                    0, f"The work on the last {path.name} is kept for the sentences that it shares."
                )
            with suppress(WordlatheError):  # Translating reports it.
                sheet.remember(Memory(source, target).recall({each[:2] for each in sheet.sentences}), target)
            return sheet, notices

        self.notice.open(
            read, lambda found: self.opened.emit(*found, False), lambda found: self.opened.emit(*found, True)
        )

"""Opening a text file on the Write page, and saving the text as one."""

from collections.abc import Callable
from pathlib import Path

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_save
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_engine.files import read_text, write_output
from wordlathe_engine.text import MAX_CHARACTERS


class TextFiles(FileOpener):
    def __init__(self, page: DocumentPage, text: Callable[[], str], show: Callable[[str], object]) -> None:
        super().__init__(page.workbench.bridge)
        self._page, self._text, self._show_text = page, text, show
        self._opened: Path | None = None
        self._saved: tuple[Path, int] | None = None
        """The file that this document was last saved as, and when it changed."""

    def choose(self) -> None:
        ask_file(self._page, "Open a text file", "", self.open_file)

    def open_file(self, path: Path) -> None:
        """As a new document, so that the present one stays in history."""

        def show(text: str) -> None:
            self._page.take_text(text)
            self._opened = path

        self.open(lambda decoding: read_text(path, MAX_CHARACTERS, decoding), show, self._show_text)

    def save(self) -> None:
        """It asks for a name the first time, and again if another program has changed the file since."""
        self._write(*self._saved) if self._saved else self.save_as()

    def save_as(self) -> None:
        like = self._saved[0] if self._saved else self._opened
        name, suffix = (like.stem, like.suffix[1:]) if like else (self._page.describe()[0], "")
        chooser = ask_save(self._page, "Save the text", name, suffix or "txt", self._write)
        if like:
            chooser.selectFile(str(like))

    def reset(self) -> None:
        """Another document is showing."""
        self._opened = self._saved = None
        self.forget()

    def _write(self, path: Path, changed_ns: int | None = None) -> None:
        text, page, document = self._text(), self._page, self._page.document.id

        def write(_: object) -> int | None:
            if changed_ns is not None and not (path.exists() and path.stat().st_mtime_ns == changed_ns):
                return None
            write_output(path, text, may_replace=True)
            return path.stat().st_mtime_ns

        def done(written_ns: int | None) -> None:
            if written_ns is None:
                page.banner.show_notice(
                    f"{path.name} has changed on disk, so it was left alone.", "Save as…", self.save_as
                )
                return
            page.workbench.status.emit(f"Saved {path}")
            if page.document.id == document:
                self._saved = path, written_ns

        page.workbench.bridge.start(Job("disk", write, on_result=done, on_error=page.show_error))

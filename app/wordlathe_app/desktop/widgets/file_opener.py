"""Reading a file that a person saved, and letting them put a guessed encoding right."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import label, named
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import EncodingChoice, Guess, NotText

_CHOOSE = "Choose the encoding…"
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16-le": "Unicode (UTF-16 LE)",
    "utf-16-be": "Unicode (UTF-16 BE)",
    "cp1252": "Western (Windows-1252)",
    "iso8859-15": "Western (ISO 8859-15)",
    "mac-roman": "Western (Mac Roman)",
    "cp850": "Western (DOS 850)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "koi8-u": "Cyrillic (KOI8-U)",
    "cp866": "Cyrillic (DOS 866)",
    "cp1253": "Greek (Windows-1253)",
    "iso8859-7": "Greek (ISO 8859-7)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp1258": "Vietnamese (Windows-1258)",
    "gb18030": "Chinese, simplified (GB 18030)",
    "big5hkscs": "Chinese, traditional (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "cp949": "Korean (Windows-949)",
}


class FileOpener(Banner):
    """A banner of its own, so that a page's other notices cannot push the guess out of sight."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._job: Job | None = None

    def open[T](
        self,
        read: Callable[[EncodingChoice], T],
        on_result: Callable[[T], object],
        on_reread: Callable[[T], object] | None = None,
        encoding: str = "",
    ) -> None:
        """`read` runs off the main thread. If the user then picks another encoding it runs again, and
        `on_reread`, or else `on_result`, gets the new result. Only the newest call is heard from.
        """
        guesses: list[Guess] = []
        next_result = on_result

        def choose() -> None:
            self._ask(guesses, lambda chosen: self.open(read, next_result, on_reread, chosen))

        def show(result: T) -> None:
            nonlocal next_result
            next_result = on_reread or on_result
            on_result(result)
            if guesses:
                self.show_notice(str(guesses[0]), _CHOOSE, choose)

        def fail(error: WordlatheError) -> None:
            self.show_error(error, _CHOOSE if guesses or isinstance(error, NotText) else "", choose)

        self.forget()
        job = Job(
            "light", lambda _: read(EncodingChoice(encoding, guesses.append)), on_result=show, on_error=fail
        )
        self._job = self._bridge.start(job)

    def forget(self) -> None:
        """What was read is no longer on the page."""
        if self._job:
            self._job.drop()
        self.hide()

    def _ask(self, guesses: list[Guess], on_encoding: Callable[[str], object]) -> QDialog:
        choices = named(QComboBox(), "Encoding")
        for encoding, name in _ENCODINGS.items():
            choices.addItem(name, encoding)
        preview = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Preview")
        if guesses:
            guess = guesses[0]
            choices.currentIndexChanged.connect(
                lambda: preview.setPlainText(guess.preview(choices.currentData()))
            )
            choices.setCurrentIndex(max(0, choices.findData(guess.encoding)))
            preview.setPlainText(guess.preview(choices.currentData()))
        else:
            preview.hide()
        window = dialog(
            self.window(),
            "Encoding",
            label("Choose the one in which the text reads rightly.", wrap=True),
            choices,
            preview,
            accept="Read again",
            on_accept=lambda: on_encoding(choices.currentData()),
        )
        window.rejected.connect(self.show)
        return window

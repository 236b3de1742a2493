"""The result as a file or on the clipboard."""

from collections.abc import Callable
from pathlib import Path

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.widgets.basics import copy_to_clipboard
from wordlathe_app.desktop.widgets.dialogs import ask_save
from wordlathe_engine.documents.word_paragraph import TAG
from wordlathe_engine.files import write_atomically
from wordlathe_engine.translation.export import suggested_name
from wordlathe_engine.translation.worksheet import Worksheet


def save_translation(page: Page, sheet: Worksheet) -> None:
    def prepare() -> Callable[[], bytes]:
        source, rewrites, target = sheet.manuscript.source, sheet.rewrites(), sheet.target
        return lambda: source.render(rewrites, target)

    name = Path(suggested_name(sheet.manuscript.source.name, sheet.target))
    _save(page, name, prepare, lambda: _unfinished(sheet))


def save_text(page: Page, text: str) -> None:
    _save(page, Path("Result.txt"), lambda: text.encode, str)


def copy_translation(page: Page, sheet: Worksheet) -> None:
    source, rewrites, target = sheet.manuscript.source, sheet.rewrites(), sheet.target

    def text(_: object) -> str:
        if source.is_binary:
            pairs = zip(rewrites, source.passages, strict=True)
            return "\n".join(TAG.sub("", each.text if each else passage) for each, passage in pairs)
        return source.render(rewrites, target).decode()

    def copy(text: str) -> None:
        copy_to_clipboard(text)
        page.workbench.status.emit(f"Copied. {_unfinished(sheet)}")

    page.workbench.bridge.start(Job("light", text, on_result=copy, on_error=page.show_error))


def _save(
    page: Page, name: Path, prepare: Callable[[], Callable[[], bytes]], caveat: Callable[[], str]
) -> None:
    def write(path: Path) -> None:
        content, message = prepare(), f"Saved {path}. {caveat()}".strip()
        job = Job("disk", lambda _: write_atomically(path, content()), on_error=page.show_error)
        job.on_result = lambda _: page.banner.show_notice(message)
        page.workbench.bridge.start(job)

    ask_save(page, "Save the result", name.stem, name.suffix[1:], write)


def _unfinished(sheet: Worksheet) -> str:
    missing = sum(sheet.text(row) is None for row in range(len(sheet.sentences)))
    return f"{missing:,} of its sentences are still in the source language." if missing else ""

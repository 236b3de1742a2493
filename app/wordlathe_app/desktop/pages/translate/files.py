"""The result as a file or on the clipboard."""

from collections.abc import Callable
from pathlib import Path

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.pages.translate.view import TranslateView
from wordlathe_app.desktop.widgets.basics import copy_to_clipboard
from wordlathe_app.desktop.widgets.dialogs import ask_save
from wordlathe_engine.documents import TAG
from wordlathe_engine.files import write_output
from wordlathe_engine.translation import Worksheet, suggested_name

_TITLE = "Save the result"


def save(page: Page, view: TranslateView) -> None:
    def write(path: Path) -> None:
        snapshot = view.rows.sheet.copy()
        _write(page, path, snapshot.render, _unfinished(snapshot))

    if text := view.whole_result:
        ask_save(page, _TITLE, "Result", "txt", lambda path: _write(page, path, text.encode))
    else:
        name = Path(suggested_name(view.rows.sheet.manuscript.source.name, view.rows.sheet.target))
        ask_save(page, _TITLE, name.stem, name.suffix[1:], write)


def copy(page: Page, view: TranslateView) -> None:
    if text := view.whole_result:
        copy_to_clipboard(text)
    else:
        _copy_translation(page, view.rows.sheet)


def _copy_translation(page: Page, sheet: Worksheet) -> None:
    source, snapshot = sheet.manuscript.source, sheet.copy()

    def text(_: object) -> str:
        if source.is_binary:
            pairs = zip(snapshot.rewrites(), source.passages, strict=True)
            return "\n".join(TAG.sub("", each.text if each else passage) for each, passage in pairs)
        return snapshot.render().decode()

    def copy(text: str) -> None:
        copy_to_clipboard(text)
        page.workbench.status.emit(f"Copied. {_unfinished(snapshot)}")

    page.workbench.bridge.start(Job("light", text, on_result=copy, on_error=page.show_error))


def _write(page: Page, path: Path, content: Callable[[], bytes], caveat: str = "") -> None:
    job = Job(
        "disk",
        lambda _: write_output(path, content(), may_replace=True),
        on_result=lambda _: page.banner.show_notice(f"Saved {path}. {caveat}".strip()),
        on_error=page.show_error,
    )
    page.workbench.bridge.start(job)


def _unfinished(sheet: Worksheet) -> str:
    missing = sheet.count_untranslated()
    return f"{missing:,} of its sentences are still in the source language." if missing else ""

"""What can be done with a generated text and its run, as menu entries."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.widgets.basics import copy_to_clipboard
from wordlathe_app.desktop.widgets.dialogs import show_text
from wordlathe_engine.tasks import Run
from wordlathe_engine.text import Message

_TAKE_TEXT = ("inspect", "translate", "compare")


def show_prompt(page: Page, text: str, tokens: int) -> None:
    show_text(page, "The exact prompt", f"What the model reads, markers included: {tokens:,} tokens.", text)


def fill_run_menu(
    menu: QMenu, page: Page, text: str, run_id: str | None, prompt: str | Sequence[Message] = ""
) -> None:
    """`prompt` is what `text` answers, or the chat as far as `text`. Compare takes that."""
    from wordlathe_engine.reproduction import as_command, as_python

    workbench, library = page.workbench, page.workbench.models.engine.library

    def add(title: str, act: Callable[[Run], object]) -> None:
        action = menu.addAction(
            title, lambda: workbench.history.read(lambda history: history.read_run(run_id or ""), act)
        )
        action.setEnabled(run_id is not None)

    def copy(form: str, make: Callable[[], str]) -> None:
        def done(code: str) -> None:
            copy_to_clipboard(code)
            workbench.status.emit(f"Copied as {form}")

        workbench.bridge.start(Job("library", lambda _: make(), on_result=done, on_error=page.show_error))

    menu.clear()
    add("Show the exact prompt", lambda run: show_prompt(page, run.prompt, len(run.prompt_ids)))
    add("Copy as Python", lambda run: copy("Python", lambda: as_python(library, run)))
    add("Copy as command", lambda run: copy("a command", lambda: as_command(library, run, run_id or "")))
    menu.addSeparator()
    for entry in PAGES:
        if entry.key == "compare" and prompt:
            menu.addAction(f"Send to {entry.title}", partial(workbench.prompt_sent.emit, prompt))
        elif entry.key in _TAKE_TEXT and text.strip():
            menu.addAction(f"Send to {entry.title}", partial(workbench.page_wanted.emit, entry.key, text))

"""What can be done with a generated text and its run, as menu entries."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.pages.registry import PAGES
from wordlathe_app.desktop.widgets.dialogs import show_text
from wordlathe_engine.tasks.run import Run

_TAKE_TEXT = ("inspect", "translate", "compare")


def show_prompt(page: Page, text: str, tokens: int) -> None:
    show_text(page, "The exact prompt", f"What the model reads, markers included: {tokens:,} tokens.", text)


def fill_run_menu(menu: QMenu, page: Page, text: str, run_id: str | None) -> None:
    workbench = page.workbench

    def add(title: str, act: Callable[[Run], object]) -> None:
        action = menu.addAction(
            title, lambda: workbench.history.read(lambda history: history.read_run(run_id or ""), act)
        )
        action.setEnabled(run_id is not None)

    menu.clear()
    add("Show the exact prompt", lambda run: show_prompt(page, run.prompt, len(run.prompt_ids)))
    menu.addSeparator()
    for entry in PAGES:
        if entry.key in _TAKE_TEXT and text.strip():
            menu.addAction(f"Send to {entry.title}", partial(workbench.page_wanted.emit, entry.key, text))

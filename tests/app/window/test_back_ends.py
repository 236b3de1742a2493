"""The window's main flows, on each back end."""

import pytest
from PySide6.QtCore import Qt

from real_models import INT8, SMOL


@pytest.fixture(params=["step", "ctranslate2"])
def app(request, stocked_home, open_window):
    driver = open_window()
    driver.load(SMOL, INT8 | {"backend": request.param})
    assert driver.workbench.models.loaded.backend == request.param
    return driver


def ask(app, page, text):
    page.composer.field.setPlainText(text)
    app.qtbot.keyClick(page.composer.field, Qt.Key.Key_Return)


def test_a_chat_is_answered_stopped_and_carried_on(app):
    page = app.go("chat")
    app.set(sampling_topk=1, min_length=2000, max_length=2000)
    ask(app, page, "Tell me a story.")
    app.until(lambda: page.generation.is_writing)
    page.stop()
    app.until(lambda: not page.generation.is_running)
    app.set(min_length=0, max_length=12)
    ask(app, page, "What is the capital of France?")
    app.until(lambda: not page.generation.is_running)
    _, stopped, _, answer = page.conversation.path()
    assert stopped.text and "Paris" in answer.text


def test_write_follows_a_format_and_the_lens_explains_it(app):
    page = app.go("write")
    page.lens.toggle.setChecked(True)
    app.set(sampling_topk=1, choices=["Lyon", "Rome"])
    app.qtbot.keyClicks(page.editor, "The capital of France is")
    page.go()
    app.until(lambda: not page.generation.is_running)
    continuation = page._current().continuation
    assert continuation.text in ("Lyon", "Rome")
    page._inspect(page._current(), 0)
    app.settle()
    assert page.lens.bars.topLevelItem(0).text(3) == "cut by the format"
    assert page.lens.choices.text().startswith(f"Choices: {continuation.text} ")

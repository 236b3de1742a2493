"""Every page by keyboard alone. Nothing here clicks, or calls a page."""

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit, QTextEdit

from real_models import GREEDY, INT8, T5
from window_driver import Driver


class Keyboard:
    def __init__(self, app: Driver):
        self.app, self.window = app, app.window

    @property
    def page(self):
        return self.window.stack.page

    def press(self, *presses):
        for keys in presses:
            combination = QKeySequence(keys)[0]
            self.app.press(combination.key(), combination.keyboardModifiers())
        self.app.settle()

    def type(self, text):
        self.app.qtbot.keyClicks(QApplication.focusWidget(), text)

    def tab_to(self, name):
        for _ in range(100):
            if self.window.focusWidget().accessibleName() == name:
                return
            self.press("Tab")
        pytest.fail(f"Tab never reaches {name!r}")

    def activate(self, name):
        self.tab_to(name)
        self.press("Return")
        self.app.qtbot.wait(200)  # The button is shown pressed first.
        self.app.settle()

    def check_the_focus_always_shows(self):
        """Each stop of Tab is in view, and looks different once the focus has left it."""
        first, unmarked = self.window.focusWidget(), []
        for _ in range(150):
            stop = self.window.focusWidget()
            in_view, focused = not stop.visibleRegion().isEmpty(), stop.grab().toImage()
            self.press("Tab")
            has_cursor = isinstance(stop, QPlainTextEdit | QTextEdit)
            if not in_view or not (has_cursor or stop.grab().toImage() != focused):
                unmarked.append(stop.accessibleName() or stop)
            if self.window.focusWidget() is first:
                assert not unmarked
                return
        pytest.fail("Tab does not come round")


@pytest.fixture
def keys(app):
    app.set(max_length=6, min_length=6, **GREEDY)
    return Keyboard(app)


def test_a_newcomer_starts_on_the_download_button(open_window):
    assert open_window().window.focusWidget().accessibleName().startswith("Download")


def test_f1_lists_the_keys(open_window):
    Keyboard(app := open_window()).press("F1")
    assert "Next flagged sentence" in [label.text() for label in app.dialog().findChildren(QLabel)]
    app.dialog().close()


def test_chat(keys):
    keys.press("Ctrl+1")
    keys.type("Name a colour.")
    keys.press("Return")
    keys.press("Ctrl+R")
    keys.activate("Previous version")
    reply = keys.page.conversation.path()[-1]
    assert reply.text and keys.page.conversation.siblings(reply.id).index(reply.id) == 0
    keys.check_the_focus_always_shows()


def test_write_and_a_lens_that_is_opened_afterwards(keys):
    keys.press("Ctrl+2")
    keys.type("The ferry left the")
    keys.press("Ctrl+Enter")
    first = keys.page.editor.text()
    assert not keys.page.lens.is_on and "score" not in keys.window.status.text()
    keys.activate("Lens")
    assert len(keys.page.editor.extraSelections()) > 1, "the tokens are tinted"
    keys.press("Ctrl+2", "Left", "Left")
    keys.check_the_focus_always_shows()
    keys.tab_to("Candidates")
    keys.press("Down", "Down", "Return")
    assert keys.page.editor.text() != first


def test_the_lens_says_when_it_has_no_tints(keys):
    keys.app.set(beam_size=2)
    keys.press("Ctrl+2")
    keys.type("The ferry left the")
    keys.press("Ctrl+Return")
    keys.activate("Lens")
    assert "no tint" in keys.page.lens.summary.text()


def test_translate(keys):
    keys.app.workbench.options.adopt({})
    keys.app.load(T5, INT8)
    keys.press("Ctrl+3")
    keys.type("The house is wonderful. We leave at dawn.")
    keys.app.until(lambda: len(keys.page.sheet.machine) == 2)
    keys.tab_to("Sentences")
    keys.press("Down", "Up", "Return", "Home", "Alt+Down")
    before = keys.page.sheet.text(0)
    keys.check_the_focus_always_shows()
    keys.tab_to("Suggestions")
    keys.press("Down", "Return")
    assert keys.page.sheet.text(0) != before and keys.page.sheet.edit(0)


def test_compare(keys):
    keys.app.workbench.options.reset("sampling_topk")
    keys.press("Ctrl+4")
    keys.type("The sea is")
    keys.press("Ctrl+Return")
    keys.tab_to("Results")
    keys.press("Down")
    keys.check_the_focus_always_shows()
    keys.activate("Adopt")
    assert keys.app.workbench.options.generation["sampling_temperature"] == 0.6
    keys.tab_to("Views of the results")
    keys.press("Right")
    assert keys.page.results.trend.isVisible()
    keys.check_the_focus_always_shows()


def test_inspect(keys):
    keys.press("Ctrl+5")
    keys.type("She buttered a slice of saxophone.")
    keys.press("Ctrl+Return")
    assert keys.page.score.surprises.count
    for _ in ("Tokens", "Phrases"):
        keys.check_the_focus_always_shows()
        keys.tab_to("View")
        keys.press("Right")
    keys.press("Ctrl+Return")
    assert "saxophone" in keys.page.phrases.tree.tree.words
    keys.check_the_focus_always_shows()


def test_models(keys):
    keys.press("Ctrl+6")
    keys.check_the_focus_always_shows()
    keys.activate("Unload SmolLM2-135M-Instruct")
    assert keys.app.workbench.models.loaded is None
    keys.tab_to("Lists of models")
    keys.press("Right")
    assert keys.page.catalogue.isVisible()
    keys.check_the_focus_always_shows()


def test_options_and_history(keys):
    keys.press("Ctrl+2")
    keys.type(
        "A line worth keeping, and long enough for history to take its title from it at the first save."
    )
    keys.press("Ctrl+Shift+K")
    keys.type("penalty")
    keys.check_the_focus_always_shows()
    keys.tab_to("Repetition penalty")
    keys.press("Up")
    assert keys.app.workbench.options.generation["repetition_penalty"] == 1.01
    keys.press("Ctrl+2", "Ctrl+N")
    keys.press("Ctrl+K", "Return", "Down")
    keys.window.sidebar.history.refresh()  # As a save would. The selection must stay where it was put.
    keys.app.settle()
    keys.press("Return")
    assert keys.page.editor.text().startswith("A line worth keeping")

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt

from chat_driver import long_chat, say, shown, start_long_reply
from real_models import GREEDY, SMOL_360
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History


@pytest.fixture
def page(app):
    app.set(max_length=6, **GREEDY)
    return app.go("chat")


@pytest.mark.parametrize("is_left", [False, True])
def test_a_chat_that_is_deleted_in_mid_reply_stays_deleted(app, page, is_left):
    id = start_long_reply(app, page, 4000)
    if is_left:
        page.open()
    app.until(lambda: app.window.sidebar.history.listings)
    with History() as history:
        history.delete(id)
        app.settle()
        assert not history.find() and page.is_blank() and not page.background.isVisible()
    assert "deleted" in app.window.notices.general.message.text()


def test_a_deleted_message_leaves_the_disk_and_undo_brings_it_back(app, page, home):
    def on_disk():
        app.settle()
        return any(b"hunter2" in file.read_bytes() for file in home.glob("history.sqlite3*"))

    for text in ("My password is hunter2", "Name a fruit."):
        say(app, page, text)
    before, id = shown(page), page.document.id
    menu = page.transcript.views[0]._menu
    menu.aboutToShow.emit()
    menu.actions()[-1].trigger()
    assert shown(page) == before[2:] and not on_disk()
    with History() as history:
        contents = history.read(id)
        assert contents.document.title == "Name a fruit." and not contents.runs
        app.click("Undo", page.banner)
        assert shown(page) == before and on_disk()
        contents = history.read(id)
    assert [part.text for part in contents.parts] == before and len(contents.runs) == 2


def test_find_steps_through_a_long_chat_and_history_search_lands_on_its_match(app, page):
    def found():
        marked = [view.body for view in page.transcript.views if view.body.found]
        viewport = page.transcript.viewport()
        in_view = [
            body
            for body in marked
            if viewport.rect().contains(body.mapTo(viewport, body.cursorRect(body.found).center()))
        ]
        return [(body.toPlainText(), body.found.selectedText()) for body in in_view]

    page.open(contents := long_chat(300))
    app.press(Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    app.qtbot.keyClicks(page.find_bar.field, "GE 3")
    app.until(lambda: found() == [("Message 39.", "ge 3")])
    assert page.find_bar.count.text() == "11 of 11" and len(page.transcript.views) < 20
    app.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    app.until(lambda: found() == [("Message 3.", "ge 3")])
    app.press(Qt.Key.Key_Escape)
    assert not found() and page.composer.field.hasFocus()
    page.reveal(contents.parts[150].id, ["absent", "150"])
    app.until(lambda: found() == [("Message 150.", "150")])
    app.click("Latest")
    assert shown(page)[-1] == "Message 299."


def test_a_chat_comes_back_with_its_own_model_options_and_system_prompt(app, page):
    models = app.workbench.models
    model, options = models.loaded.model.name, app.workbench.options.generation
    page.setup.system.setPlainText("Be brief.")
    say(app, page, "Hello")
    id = page.document.id
    page.open()
    app.load(SMOL_360, {})
    app.set(max_length=3)
    app.window.stack.open_document(id)
    app.until(lambda: models.serving == model)
    assert (app.workbench.options.generation, page.setup.system.text()) == (options, "Be brief.")


@pytest.mark.parametrize(
    ("state", "details"), [({"draft": 3}, {}), ({}, {"attachments": [["a", -1]]}), ({"attachments": [7]}, {})]
)
def test_a_damaged_chat_is_refused(open_window, state, details):
    page = open_window().go("chat")
    page.open(Contents(Document("chat", "Odd", state), [Part("user", "Hi", details=details)]))
    assert "cannot be read" in page.banner.message.text() and page.is_blank()


def test_search_rename_delete_and_undo_in_the_sidebar(app, page):
    sidebar = app.window.sidebar.history
    say(app, page, "Tell me about the Danube.")
    app.press(Qt.Key.Key_N, Qt.KeyboardModifier.ControlModifier)
    app.qtbot.keyClicks(page.composer.field, "an unsent draft")
    app.until(lambda: len(sidebar.listings) == 2)
    app.qtbot.keyClicks(sidebar.search, "danub")
    app.until(lambda: len(sidebar.listings) == 1)
    app.qtbot.mouseClick(
        sidebar.list.viewport(),
        Qt.MouseButton.LeftButton,
        pos=sidebar.list.visualItemRect(sidebar.list.item(0)).center(),
    )
    app.settle()
    assert shown(page)[0] == "Tell me about the Danube."

    next(action for action in sidebar.list.actions() if "Rename" in action.text()).trigger()
    app.answer("Rivers")
    app.until(lambda: sidebar.listings[0].title == "Rivers")
    sidebar.list.actions()[-1].trigger()
    app.until(lambda: not sidebar.listings)
    assert page.is_blank()
    app.click("Undo")
    app.until(lambda: [listing.title for listing in sidebar.listings] == ["Rivers"])
    sidebar.search.clear()
    app.until(lambda: len(sidebar.listings) == 2)
    app.window.stack.open_document(next(each.id for each in sidebar.listings if not each.title))
    app.settle()
    assert page.composer.field.text() == "an unsent draft"


KILLED_IN_THE_THIRD_TURN = """
import os, time
from PySide6.QtCore import QTimer
from wordlathe_app.desktop.application import create_application
from wordlathe_app.desktop.window import MainWindow

application, window = create_application(), MainWindow()
page, questions = window.stack.go("chat"), ["One?", "Two?", "Three?"]

def ask():
    if len(questions) == 1:
        window.workbench.options.set({"max_length": 4000, "min_length": 4000})
        page.generation.text.connect(watch)
    page.composer.set_draft(questions.pop(0))
    page.send()

def watch():
    if len(text := page.conversation.path()[-1].text) > 20:
        page.generation.text.disconnect(watch)
        print(text, end="", flush=True)
        QTimer.singleShot(2500, lambda: os.kill(os.getpid(), 9))

page.generation.ended.connect(ask)
QTimer.singleShot(100, ask)
application.exec()
"""


def test_a_kill_in_mid_reply_loses_nothing(app, page, open_window):
    app.window.close()
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_THE_THIRD_TURN], capture_output=True, text=True)
    assert killed.returncode == -9, killed.stderr
    again = open_window()
    texts = shown(again.window.stack.page)
    assert texts[::2] == ["One?", "Two?", "Three?"] and all(texts) and texts[5].startswith(killed.stdout)
    assert "interrupted" in again.window.stack.page.transcript.views[-1].caption.text()

import subprocess
import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from real_models import GREEDY, SMOL_360
from wordlathe_app.desktop.widgets.preset_bar import PresetBar
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Preset, Presets


@pytest.fixture
def page(app):
    app.set(max_length=6, **GREEDY)
    return app.go("chat")


def say(app, page, text):
    page.composer.field.setPlainText(text)
    app.qtbot.keyClick(page.composer.field, Qt.Key.Key_Return)
    app.settle()
    return page.transcript.views[-1] if page.transcript.views else None


def shown(page):
    return [view.part.text for view in page.transcript.views]


def long_chat(count, text="Message {}."):
    parts = []
    for at in range(count):
        details = {"stop_reason": "end"} if at % 2 else {}
        parts.append(
            Part(
                "assistant" if at % 2 else "user",
                text.format(at),
                parts[-1].id if parts else None,
                details=details,
            )
        )
    return Contents(Document("chat", "Long"), parts)


def test_a_conversation_with_a_system_prompt_and_a_file(app, page, tmp_path):
    app.click("System prompt")
    app.qtbot.keyClicks(page.setup.system, "Be brief.")
    (path := tmp_path / "notes.txt").write_text("The café opens at nine.", encoding="utf-16")
    page.composer.tray.attach(path)
    app.settle()
    reply = say(app, page, "When?").part.text
    last = say(app, page, "Thanks")
    assert page.composer.is_empty and last.body.toPlainText()
    page.transcript.asked.menu_wanted.emit(last.part.id, last._menu)
    last._menu.actions()[0].trigger()
    assert app.dialog().findChild(QPlainTextEdit).toPlainText() == (
        "<|im_start|>system\nBe brief.<|im_end|>\n"
        "<|im_start|>user\nFile: notes.txt\nThe café opens at nine.\n\n"
        f"When?<|im_end|>\n<|im_start|>assistant\n{reply}<|im_end|>\n<|im_start|>user\nThanks<|im_end|>\n"
        "<|im_start|>assistant\n"
    )
    assert [listing.title for listing in app.window.sidebar.history.listings] == ["When?"]


def test_editing_regenerating_and_continuing_overwrite_nothing(app, page):
    start = say(app, page, "Name two rivers in Europe.").part.text
    app.click("Continue this reply")
    app.settle()
    original = shown(page)
    assert original[1].startswith(start) and original[1] != start

    question = page.transcript.views[0]
    app.click(question.edit)
    question.editor.field.setPlainText("Name a fruit.")
    app.press(Qt.Key.Key_Return)
    app.settle()
    app.click(page.transcript.views[1].regenerate)
    app.settle()
    assert shown(page)[0] == "Name a fruit." and page.transcript.views[1].stepper.position.text() == "2 / 2"

    reply = page.transcript.views[1]
    app.click(reply.edit)
    reply.editor.field.setPlainText("A quince.")
    app.click("Save")
    assert page.transcript.views[1].copy.hasFocus()
    assert shown(page)[1] == "A quince." and len(page.conversation.parts) == 6
    app.click(page.transcript.views[0].stepper.previous)
    assert shown(page) == original


def test_an_oversized_message_is_refused_and_stays_in_the_composer(app, page):
    say(app, page, text := "word " * 9000)
    assert "9,0" in page.banner.message.text() and "tokens long" in page.banner.message.text()
    assert page.composer.field.text() == text and not page.conversation.parts


def test_turns_that_no_longer_fit_are_marked(app, page):
    models = app.workbench.models
    models.loaded = models.engine.loaded = replace(
        models.loaded, model=replace(models.loaded.model, context_length=100)
    )
    page.open(long_chat(8))
    say(app, page, "And now?")
    marked = [view.left_out.isVisible() for view in page.transcript.views]
    assert marked[0] and not any(marked[-3:]) and marked == sorted(marked, reverse=True)


def test_a_reader_who_scrolls_up_or_selects_is_not_moved(app, page):
    page.open(long_chat(8, "Line {}\n\nand\n\nmore"))
    app.set(max_length=400, min_length=400)
    page.composer.field.setPlainText("List twenty animals.")
    app.click("Send")
    app.until(lambda: len(shown(page)) == 10 and len(page.transcript.views[-1].body.toPlainText()) > 20)
    bar, body = page.transcript.verticalScrollBar(), page.transcript.views[-1].body
    assert bar.value() == bar.maximum() > 200
    cursor = body.textCursor()
    cursor.setPosition(2)
    cursor.setPosition(12, QTextCursor.MoveMode.KeepAnchor)
    body.setTextCursor(cursor)
    bar.setValue(100)
    selected, end = cursor.selectedText(), bar.maximum()
    app.until(lambda: bar.maximum() > end)
    assert (bar.value(), body.textCursor().selectedText()) == (100, selected)
    app.click("Stop")


def test_a_long_chat_builds_its_earlier_messages_on_demand(app, page):
    page.open(long_chat(1000))
    assert shown(page) == [f"Message {at}." for at in range(990, 1000)]
    page.transcript.earlier.click()
    assert shown(page)[0] == "Message 980."


def test_reasoning_folds_away(app, page):
    contents = long_chat(1)
    contents.parts.append(Part("assistant", "<think>\nLet me see.</think>\n\nYes.", contents.parts[0].id))
    page.open(contents)
    view = page.transcript.views[-1]
    assert view.body.toPlainText() == "Yes." and not view.thoughts.isVisible()
    QApplication.processEvents()
    app.click("Reasoning")
    assert view.thoughts.isVisible() and view.thoughts.toPlainText() == "Let me see."


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_reasoning_stays_folded_through_an_edit_and_out_of_the_next_prompt(app, page, opening):
    contents, details = long_chat(1), {"thinking": not opening}
    contents.parts.append(
        Part("assistant", f"{opening}Hmm.</think>Yes.", contents.parts[0].id, details=details)
    )
    page.open(contents)
    app.click("Edit the message", view := page.transcript.views[-1])
    assert view.editor.field.text() == "Yes."
    view.editor.field.setPlainText("No.")
    app.click("Save")
    view = page.transcript.views[-1]
    assert view.body.toPlainText() == "No." and app.button("Reasoning", view)
    for version in page.conversation.siblings(view.part.id):
        page.conversation.select(version)
        page.generation.finished.connect((runs := []).append)
        say(app, page, "Sure?")
        assert "Hmm" not in runs[0].prompt and "think>" not in runs[0].prompt


def test_enter_belongs_to_an_input_method_while_it_composes(app, page):
    field = page.composer.field
    field.setPlainText("Say ")
    QApplication.sendEvent(field, QInputMethodEvent("にほん", []))
    app.qtbot.keyClick(field, Qt.Key.Key_Return)
    assert not page.generation.is_running
    (commit := QInputMethodEvent()).setCommitString("日本")
    QApplication.sendEvent(field, commit)
    app.qtbot.keyClick(field, Qt.Key.Key_Return)
    app.settle()
    assert "日本" in shown(page)[0]


def start_long_reply(app, page, tokens):
    app.set(max_length=tokens, min_length=tokens)
    page.composer.set_draft("List twenty animals.")
    page.send()
    app.until(lambda: len(shown(page)) == 2 and shown(page)[1])
    return page.document.id


def test_a_reply_goes_on_while_another_chat_is_open(app, page):
    id = start_long_reply(app, page, 60)
    page.open()
    assert "List twenty animals." in page.background.message.text() and page.composer.send.isVisible()
    app.window.stack.open_document(id)
    app.until(lambda: page.document.id == id)
    assert page.composer.stop.isVisible() and not page.background.isVisible()
    page.open()
    app.set(max_length=2, min_length=0)
    assert say(app, page, "Hello").part.text and len(shown(page)) == 2
    with History() as history:
        _, reply = history.read(id).parts
    assert (reply.details["stop_reason"], len(reply.details["tokens"])) == ("length", 60)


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


def test_a_new_chat_starts_from_the_preset_and_a_begun_one_is_asked(app, open_window):
    def choose(name):
        box = app.window.findChild(PresetBar).box
        box.activated.emit(box.findText(name))

    Presets().save(Preset("Judge", {"max_length": 2}, system="Be brief.", template="Rate: {text}"))
    Presets().save(Preset("Poet", {"max_length": 3}, system="Rhyme."))
    app.workbench.presets_changed.emit()
    app.settle()
    choose("Judge")
    app.window.close()
    app = open_window()
    page = app.go("chat")
    assert page.setup.system.text() == "Be brief." and page.is_blank()
    say(app, page, "Soup")
    assert shown(page)[0] == "Rate: Soup"
    choose("Poet")
    assert page.setup.system.text() == "Be brief."
    app.click("Use the preset's")
    assert page.next_request().prompt[0].content == "Rhyme."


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


def test_a_reply_has_no_length_limit_and_a_loop_is_stopped_with_the_reason(app, page):
    app.workbench.options.reset("max_length")
    page.open(contents := long_chat(1))
    page.conversation.put(
        reply := Part("assistant", "I am a parrot and I say so. " * 12, contents.parts[0].id)
    )
    assert page.next_request().options["max_length"] > 8192
    app.set(min_length=4000)
    page.carry_on(reply.id)
    app.settle()
    assert "kept repeating itself" in page.transcript.views[-1].caption.text()
    assert "kept repeating itself" in app.window.status.text() and len(shown(page)[1]) < 2000


@pytest.mark.parametrize(
    ("state", "details"), [({"draft": 3}, {}), ({}, {"attachments": [["a", -1]]}), ({"attachments": [7]}, {})]
)
def test_a_damaged_chat_is_refused(open_window, state, details):
    page = open_window().go("chat")
    page.open(Contents(Document("chat", "Odd", state), [Part("user", "Hi", details=details)]))
    assert "cannot be read" in page.banner.message.text() and page.is_blank()


def test_the_lens_branches_a_reply(app, page):
    app.click("Lens")
    view = say(app, page, "Name a colour.")
    first = view.part.text
    view.body.setFocus()
    app.until(lambda: not view.body.is_behind)
    view.body.moveCursor(QTextCursor.MoveOperation.End)
    view.body.moveCursor(QTextCursor.MoveOperation.Start)
    page.lens.bars.setCurrentItem(page.lens.bars.topLevelItem(1))
    app.click("Branch from the selected candidate")
    app.settle()
    assert shown(page)[1] != first and page.transcript.views[1].stepper.position.text() == "2 / 2"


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

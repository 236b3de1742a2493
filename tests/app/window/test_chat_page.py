from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from chat_driver import long_chat, say, shown, start_long_reply
from real_models import GREEDY
from wordlathe_app.desktop.widgets.preset_bar import PresetBar
from wordlathe_engine.history.records import Part
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Preset, Presets


@pytest.fixture
def page(app):
    app.set(max_length=6, **GREEDY)
    return app.go("chat")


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

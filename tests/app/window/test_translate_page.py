import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from real_models import DATA, FLAN, INT8, T5
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_engine.history.store import History

FILM = DATA / "translate" / "film.srt"
CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def translator(stocked_home, open_window):
    driver = open_window()
    driver.load(T5, INT8)
    return driver, driver.go("translate")


def texts(page):
    return [page.sheet.text(row) for row in range(len(page.sheet.sentences))]


def wait_for(app, page, count):
    app.until(lambda: len(texts(page)) == count and all(texts(page)))
    app.settle()


def drop(page, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    action, button, keys = Qt.DropAction.CopyAction, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    page.dropEvent(QDropEvent(QPointF(), action, data, button, keys))


def choose(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def test_typing_redoes_only_what_changed(translator):
    app, page = translator
    arrived = []
    page.translating.arrived.connect(arrived.extend)
    page.view.editor.append_text("The house is old.")
    wait_for(app, page, 1)
    page.view.editor.append_text(" The garden is large.")
    wait_for(app, page, 2)
    assert arrived == [0, 1]
    app.click("Copy the result")
    app.settle()
    assert QApplication.clipboard().text() == "Das Haus ist alt. Der Garten ist groß."
    choose(page.view.languages.target, "French")
    wait_for(app, page, 2)
    assert "maison" in texts(page)[0]
    choose(page.view.languages.target, "Japanese")
    app.settle()
    assert "m2m100" in page.banner.message.text()
    app.click("Show that model")
    assert app.window.stack.key == "models"


def test_correcting_subtitles_and_finding_them_again(translator, open_window, tmp_path):
    app, page = translator
    drop(page, FILM)
    wait_for(app, page, 7)
    panel, editor = page.view.panel, page.view.panel.editor
    page.view.show_row(3)
    app.until(panel.suggestions.count)
    editor.setFocus()
    editor.selectAll()
    app.qtbot.keyClicks(editor, "Er steht ")
    app.press(Qt.Key.Key_Return, CONTROL)
    app.until(lambda: editor.text() == "Er steht hinter der Kirche.")
    app.press(Qt.Key.Key_Return)
    assert panel.row == 4

    cursor = editor.document().find("Meer")
    cursor.setPosition(cursor.position() - 2)
    app.qtbot.mouseClick(editor.viewport(), Qt.MouseButton.LeftButton, pos=editor.cursorRect(cursor).center())
    app.until(panel.suggestions.count)
    assert [each.cursor.selectedText() for each in panel.source.extraSelections()] == ["sea"]
    panel.suggestions.itemClicked.emit(panel.suggestions.item(0))
    chosen = editor.text()
    assert chosen.startswith("<i>Ich habe das ") and "das Meer " not in chosen

    app.set(beam_size=2)
    app.settle()
    assert texts(page)[3:5] == ["Er steht hinter der Kirche.", chosen]
    app.click("Save as…")
    app.dialog().fileSelected.emit(str(out := tmp_path / "film.de.srt"))
    app.dialog().close()
    app.settle()
    assert "- Er steht hinter der Kirche.\n\n3\n00:00:07,000" in out.read_text(encoding="utf-8")

    before = texts(page)
    app.window.close()
    again = open_window()
    wait_for(again, page := again.window.stack.page, 7)
    assert texts(page) == before
    page.view.show_row(3)
    again.click("Revert")
    wait_for(again, page, 7)
    assert texts(page)[3] != before[3]


def test_the_glossary_steers_and_flags_and_a_bad_file(translator, tmp_path):
    app, page = translator
    page.take_text("The house is old. My brother lives in Berlin.")
    wait_for(app, page, 2)
    app.click("Glossary")
    app.dialog().findChild(QPlainTextEdit).setPlainText("brother = Bruderherz")
    app.click("Save", app.dialog())
    app.until(lambda: "Bruderherz" in texts(page)[1])
    page.view.show_row(1)
    page.view.panel.editor.setPlainText("Mein Bruder lebt in Berlin.")
    page.view.show_row(0)
    app.click("1 to check")
    assert page.view.panel.row == 1 and "Bruderherz" in page.view.panel.flags.text()
    (bad := tmp_path / "bad.docx").write_bytes(b"not a zip")
    drop(page, bad)
    app.settle()
    assert "damaged" in page.findChild(FileOpener).message.text() and len(texts(page)) == 2


def test_stopping_keeps_finished_sentences(translator):
    app, page = translator
    page.take_text(" ".join(f"We bought {n} tickets for the train." for n in range(1500)))
    app.until(lambda: page.sheet.machine)
    with History() as history:  # What a kill would leave.
        app.until(lambda: history.find("Zug"))
    assert page.translating.is_running
    app.click("Stop")
    app.settle()
    assert texts(page)[0] and not all(texts(page))
    assert app.button("Translate", page).isEnabled()


def test_a_decoder_leads_to_an_instruction_model_and_its_tasks(app, library):
    list(library.prepare(FLAN, "int8"))
    page = app.go("translate")
    assert page.view.offer.isVisible()
    page.take_text("The town opened a new library on Monday. It has ten thousand books and a café.")
    app.workbench.models.load(FLAN)
    app.until(page.view.whole_text.isVisible)
    app.click("Run")
    app.settle()
    assert "library" in page.view.whole_result

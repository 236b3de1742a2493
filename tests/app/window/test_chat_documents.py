import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from pdf_files import PICTURE, write_handbook, write_pdf
from real_models import GREEDY
from wordlathe_engine.history.store import History


@pytest.fixture
def page(app):
    app.set(max_length=2, **GREEDY)
    return app.go("chat")


def drop(page, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    buttons, keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    page.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, buttons, keys))


def ask(app, page, text):
    page.composer.set_draft(text)
    app.click("Send")
    app.settle()
    return page.conversation.path()[-2]


def test_each_question_takes_its_own_passages_of_a_long_pdf(app, page, tmp_path):
    drop(page, write_handbook(tmp_path / "handbook.pdf"))
    assert "Marta" in ask(app, page, "Who is the keeper?").text  # Sent while the file was still being read.
    app.click("handbook.pdf, page 42")
    assert app.dialog().findChild(QPlainTextEdit).toPlainText() == "The lighthouse keeper is called Marta."
    app.dialog().close()
    assert "Too long to send whole" in page.composer.tray.hint.text() and page.composer.tray.hint.isVisible()

    id = page.document.id
    page.open()
    assert not page.composer.tray.attachments
    app.window.stack.open_document(id)
    app.settle()
    page.composer.set_draft("And the ferry?")
    app.click("System prompt")
    app.click("Show the exact prompt")
    assert "page 77\nThe ferry leaves at nine.\n\nAnd" in app.dialog().findChild(QPlainTextEdit).toPlainText()
    app.dialog().close()
    assert ask(app, page, "And the ferry?").text.startswith("File: handbook.pdf, page 77\nThe ferry leaves")

    assert [("File:" in turn.content) for turn in page.chat.messages(page.conversation.path()[2])] == [
        0,
        0,
        1,
    ]

    first = page.transcript.views[0]
    app.click(first.edit)
    assert app.button("handbook.pdf · 90 pages", first.editor)
    first.editor.field.setPlainText("When is the ferry?")
    app.click("Send", first.editor)
    app.settle()
    assert "page 77" in page.conversation.path()[0].text
    with History() as history:
        assert [part.role for part in history.read(id).parts].count("file") == 1

    app.click("handbook.pdf · 90 pages", page.composer)
    assert ask(app, page, "Thanks").text == "Thanks"


def test_a_bad_file_is_named_costs_no_other_and_is_forgotten_after_a_good_one(app, page, tmp_path):
    def messages():
        app.settle()
        return [reader.message.text() for reader in page.composer.tray.readers if reader.isVisible()]

    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(name)
    drop(page, write_pdf(tmp_path / "scan.pdf", [PICTURE]), tmp_path / "a.txt")
    page.send()
    (message,) = messages()
    assert "scan.pdf has no text" in message and not page.conversation.parts
    drop(page, tmp_path / "b.txt", tmp_path / "a.txt")
    assert not messages()
    assert ask(app, page, "").text == "File: a.txt\na.txt\n\nFile: b.txt\nb.txt\n\n"
    assert page.composer.is_empty


def test_a_guessed_encoding_shows_and_can_be_put_right(app, page, tmp_path):
    (path := tmp_path / "note.txt").write_bytes(content := "It’s 25°C in the café.".encode("cp1252"))
    drop(page, path)
    page.composer.set_draft("How warm?")
    page.send()  # No event has been handled since the drop, so the user cannot have seen the guess yet.
    app.settle()
    assert "25°C" in page.conversation.path()[-2].text
    app.click("Choose the encoding…")
    choices = app.dialog().findChild(QComboBox)
    choices.setCurrentIndex(choices.findData("cp1251"))
    app.click("Read again")
    app.settle()
    assert [each.text for each in page.composer.tray.attachments] == [content.decode("cp1251")]

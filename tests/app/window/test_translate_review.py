"""Reviewing in the window: the memory, filters, find and replace, and what each format shows."""

import shutil
import subprocess

import polib
import pysubs2
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QTreeWidget

from real_models import DATA, INT8, T5
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_engine.translation.memory import Memory

CASES = DATA / "cases"
ENTER, SHIFT = Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier


class Translator:
    def __init__(self, app):
        app.load(T5, INT8 | {"intra_threads": 1})
        self.app, self.page = app, app.go("translate")
        self.view = self.page.view

    @property
    def texts(self):
        return [self.page.sheet.text(row) for row in range(len(self.page.sheet.sentences))]

    def open(self, path):
        self.page.open_file(path)
        self.app.settle()
        assert self.texts and None not in self.texts

    def type(self, row, text):
        self.view.show_row(row)
        self.view.panel.editor.setFocus()
        self.view.panel.editor.selectAll()
        self.app.qtbot.keyClicks(self.view.panel.editor, text)

    def confirm(self, row, text):
        self.type(row, text)
        self.app.qtbot.keyClick(self.view.panel.editor, ENTER)

    def choose_file(self, button, path):
        self.app.click(button)
        chooser = self.app.dialog()
        chooser.fileSelected.emit(str(path))
        chooser.close()
        self.app.settle()
        return path


@pytest.fixture
def user(stocked_home, open_window):
    return Translator(open_window())


def test_what_is_confirmed_fills_repeats_and_later_files(user, tmp_path):
    app, view = user.app, user.view
    (first := tmp_path / "a.txt").write_text(
        "Thank you.\nThe house is old.\nThank you.\nThe garden is large."
    )
    user.open(first)
    user.confirm(0, "Merci vielmal.")
    assert user.texts[2] == "Merci vielmal." and "2 confirmed" in view.summary.text()
    user.type(3, "Ein Riesengarten.")

    view.review.filter.setCurrentText("Unconfirmed")
    assert view.rows.shown == [1, 3]
    view.review.search.setText("haus")
    view.review.replacement.setText("heim")
    app.click("Replace all")
    app.settle()
    assert (view.rows.shown, user.texts[1]) == ([1], "Das Heim ist alt.")
    app.click("Undo")
    assert user.page.sheet.origin(1) == "model"

    first.write_text("Good morning.\nThe house is old.\nThe garden is large.\nThank you.\nThank you.")
    user.open(first)
    assert user.texts == ["Guten Morgen.", "Das Haus ist alt.", "Ein Riesengarten.", *["Merci vielmal."] * 2]

    (second := tmp_path / "b.txt").write_text("Thank you.")
    user.open(second)
    assert user.texts == ["Merci vielmal."] and not user.page.sheet.machine

    app.click("Memory")
    window = app.dialog()
    app.settle()
    tmx = user.choose_file("Export TMX…", tmp_path / "memory.tmx")
    window.findChild(QLineEdit).setText("VIELMAL")
    window.findChild(QTreeWidget).selectAll()
    app.click("Delete", window)
    app.until(lambda: user.texts[0] not in (None, "Merci vielmal."))
    assert Memory("en", "de").count() == 0
    user.choose_file("Import TMX…", tmx)
    assert user.texts == ["Merci vielmal."]
    window.close()


def test_a_catalogue_and_subtitles_from_open_to_export(user, tmp_path):
    app, view, panel = user.app, user.view, user.view.panel
    view.languages.choose("en", "ro")
    user.open(CASES / "context.pot")
    user.confirm(0, "Deschide")
    assert "ticket state" in panel.remarks.text() and user.texts[1] != "Deschide"
    user.confirm(2, "Un fisier a fost sters.")
    view.show_row(2)
    assert "stays fuzzy" in panel.flags.text()
    view.show_row(4)
    assert "form 3 of 3, for 20, 21" in panel.remarks.text()
    out = user.choose_file("Save as…", tmp_path / "ro.po")
    assert [entry.fuzzy for entry in polib.pofile(str(out))][:3] == [False, True, True]
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-c", "-o", tmp_path / "ro.mo", out], check=True)

    user.open(CASES / "ansi.srt")
    assert view.rows.label(1) == "0:00:04"
    user.type(0, "E o zi frumoasa,")
    app.qtbot.keyClick(panel.editor, ENTER, SHIFT)
    app.qtbot.keyClicks(panel.editor, "nu?")
    assert panel.row == 0 and "16 + 3 characters · 10 a second" in panel.remarks.text()
    out = user.choose_file("Save as…", tmp_path / "ro.srt")
    assert pysubs2.load(str(out))[0].plaintext == "E o zi frumoasa,\nnu?"

    user.open(CASES / "ansi.txt")
    assert "Windows-1252" in user.page.findChild(FileOpener).message.text()
    app.click("Choose the encoding…")
    app.dialog().findChild(QComboBox).setCurrentText("Cyrillic (Windows-1251)")
    assert "Add Ѕ cup" in app.dialog().findChild(QPlainTextEdit).toPlainText()
    app.click("Read again")
    app.settle()
    assert user.page.sheet.sentences[1].text == "Add Ѕ cup of milk."

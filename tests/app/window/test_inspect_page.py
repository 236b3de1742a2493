"""The Inspect page, in the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.inspection.tokenizers_for_tests import PROSE, WORLD, train
from real_models import FLOAT32, T5

SENTENCE = "🦊 I wish you a merry Christmas and a happy new xylophonist."
SCORE, TOKENS, PHRASES = range(3)


def tinted(editor):
    return [each.cursor.selectedText() for each in editor.extraSelections()]


def point_at(editor, text):
    editor.setFocus()
    cursor = editor.document().find(text)
    cursor.setPosition(cursor.selectionStart() + 1)
    editor.setTextCursor(cursor)


def test_a_sent_text_is_scored_explained_and_ranked(app):
    app.workbench.page_wanted.emit("inspect", SENTENCE)
    page = app.window.stack.page
    view = page.score
    app.until(lambda: view.score)
    word, _, expected = view.surprises.cells(0)
    assert word == "xylophonist" and expected.startswith("year")
    assert "Perplexity" in view.figures.text() and "".join(tinted(page.editor)) == SENTENCE
    point_at(page.editor, "Christmas")
    assert "·Christmas" in view.detail.text() and tinted(page.editor)[-1] == " Christmas"

    view.tabs.setCurrentIndex(1)
    view.candidates.setPlainText("Them are here.\n\nThey are here.")
    app.click("Rank")
    app.until(lambda: view.ranking.count == 2)
    assert view.ranking.cells(0)[0] == "They are here."

    page.editor.insertPlainText("x")
    assert view.score is None and not tinted(page.editor)

    page.editor.setPlainText(PROSE)
    app.click("Score")
    app.until(lambda: "Scoring" in app.window.status.text())
    app.press(Qt.Key.Key_Escape)
    app.settle()
    assert view.score_button.isVisible()
    assert "Stopped" in app.window.status.text() + page.banner.message.text()


def test_tokens_need_no_model_and_a_megabyte_is_tinted_where_it_is_seen(stocked_home, open_window, tmp_path):
    app = open_window()
    page = app.go("inspect")
    view, details = page.tokens, page.tokens.details
    page.switch.setCurrentIndex(TOKENS)
    lexicon, processor = train(tmp_path, byte_fallback=True)
    page.editor.setPlainText(text := f"{WORLD} Catherine")
    view.first.choose(lexicon.name)
    app.until(lambda: view.first.tokens)
    assert [details.pieces.cells(at)[1] for at in range(3)] == processor.encode(text, out_type=str)[:3]
    assert "".join(tinted(page.editor)) == text and not view.generate.isEnabled()
    point_at(page.editor, "Catherine")
    assert details.merges.steps[-1].symbols == processor.encode("Catherine", out_type=str)
    details.query.setText("atheri")
    app.settle()
    assert 0 < details.vocabulary.count < 5

    app.click("Compare tokenizers")
    view.second.choose(T5)
    app.until(lambda: view.second.tokens)
    assert "unknown" in view.second.counts.text() and "byte" in view.first.counts.text()
    point_at(view.second.editor, "Catherine")
    assert "unigram" in details.facts.cells(0)[1]
    app.click("Compare tokenizers")

    page.editor.setPlainText(PROSE * 58 + "🦊 the end")
    app.until(lambda: view.first.tokens)
    page.editor.moveCursor(page.editor.textCursor().MoveOperation.End)
    app.until(lambda: "".join(tinted(page.editor)).endswith("🦊 the end"))
    assert details.pieces.count > 200_000 and len(tinted(page.editor)) < 3000


def test_generating_from_a_segmentation_records_its_ids(app):
    app.set(max_length=4)
    page = app.go("inspect")
    view = page.tokens
    page.switch.setCurrentIndex(TOKENS)
    page.editor.setPlainText(text := "The capital of France is")
    app.until(lambda: view.first.tokens)
    usual = view.first.tokens.ids
    view.amount.setValue(100)
    app.until(lambda: view.first.tokens)
    assert len(sampled := view.first.tokens.ids) == len(text)
    app.click("Generate from this segmentation")
    app.until(lambda: len(view.trial.parts) == 2)
    results, saved = [result.text() for result in view.trial.results], []
    page.save()
    app.workbench.history.read(lambda history: history.read(page.document.id), saved.append)
    app.settle()
    one, other = saved[0].runs.values()
    assert (one.prompt_ids, other.prompt_ids) == (sampled, usual) and one.options == other.options
    page.open()
    page.open(saved[0])
    assert page.editor.text() == text and [result.text() for result in view.trial.results] == results


@pytest.mark.parametrize("model", [None, T5])
def test_phrases_are_highlighted_banned_kept_whole_and_remembered(app, open_window, tmp_path, model):
    if model:
        app.load(model, FLOAT32)
    page = app.go("inspect")
    view = page.phrases
    page.switch.setCurrentIndex(PHRASES)
    page.editor.setPlainText("We left New York City. 🦊 saw New York.")
    (file := tmp_path / "places.txt").write_text("New York\nYork City\n", encoding="utf-16")
    view.lists.import_file(file)
    app.until(lambda: view.matches.count == 3)
    assert tinted(page.editor) == ["New York", "York City", "New York"]

    app.click("Ban this list")
    assert app.workbench.options.generation["suppress_sequences"] == ["New York", "York City"]
    app.click("Undo", page.banner)
    assert "suppress_sequences" not in app.workbench.options.generation

    app.click("Draw tree")
    app.until(lambda: view.tree.tree)
    assert view.tree.tree.words == ["We", "left", "New York City", "."]
    view.tree.menu.actions()[0].trigger()
    assert QApplication.clipboard().text() == view.tree.tree.brackets()
    view.tree.save_svg(tmp_path / "tree.svg")
    app.click("Next sentence")
    app.settle()
    assert view.tree.tree.words[0] == "🦊" and "New York City" in (tmp_path / "tree.svg").read_text()

    app.click("Delete this list")
    app.click("Undo", page.banner)
    app.workbench.preferences.set("model", "")
    app.window.close()
    lists = open_window().go("inspect").phrases.lists
    assert (lists.names.currentText(), lists.text) == ("places", "New York\nYork City")

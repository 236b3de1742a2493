import os
import signal

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor

from real_models import DATA, FLOAT32, GREEDY, SMOL, T5
from wordlathe_engine import Message, Request
from wordlathe_engine.history.store import History

COLOURS = "The three primary colours are"
ENDLESS = {"min_length": 500}


@pytest.fixture
def page(app):
    app.set(max_length=6)
    return app.go("write")


def finish(app, page, button="Continue"):
    app.click(button, page.toolbar)
    app.until(lambda: not page.generation.is_running)
    return page.editor.text()


def write(app, page, prompt=COLOURS):
    app.qtbot.keyClicks(page.editor, prompt)
    return finish(app, page)


def start_streaming(app, page):
    app.set(max_length=500, **ENDLESS)
    app.qtbot.keyClicks(page.editor, COLOURS)
    app.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    app.until(lambda: len(page.editor.text()) > len(COLOURS) + 8)


def test_continue_streams_and_joins_exactly_and_each_run_is_one_undo(app, page):
    app.load(SMOL, FLOAT32)
    app.set(max_length=5, **GREEDY)
    frames = []
    page.generation.text.connect(lambda _, text: frames.append(text))
    first = write(app, page)
    assert len(frames) > 1 and COLOURS + "".join(frames) == first
    whole = finish(app, page)
    assert whole == COLOURS + " the primary colours, which are the three primary colors"
    assert all(fact in app.window.status.text() for fact in ("First token", "tokens/s", "maximum length"))
    app.until(lambda: app.window.header.meter.text() == "15 / 8,192 tokens")
    for button, text in (("undo", first), ("undo", COLOURS), ("redo", first), ("redo", whole)):
        app.click(getattr(page.toolbar, button))
        assert page.editor.text() == text


def test_regenerate_differs_and_keeps_the_earlier_version(app, page):
    app.set(sampling_temperature=3)
    first, second = write(app, page), finish(app, page, "Regenerate")
    assert first != second and second.startswith(COLOURS)
    app.click("Previous version")
    assert (page.editor.text(), page.toolbar.stepper.position.text()) == (first, "1 / 2")
    page.editor.setPlainText("Something else")
    assert not page.toolbar.regenerate.isEnabled()


def test_an_example_runs_with_one_click(app, page):
    app.click("The lighthouse keeper opened the door and found")
    app.settle()
    assert len(page.editor.text()) > 50 and not page.sheet.examples.isVisible()


def test_no_frame_shows_half_a_character(app, page):
    app.load(SMOL, FLOAT32)
    app.set(max_length=4, **GREEDY)
    page.editor.setPlainText("Zürich café menu: 猫 🦊 and")
    frames = []
    page.editor.textChanged.connect(lambda: frames.append(page.editor.text()))
    assert finish(app, page).endswith("and 丁") and finish(app, page).endswith("and 丁項")
    assert not any("\ufffd" in frame for frame in frames)


def test_stop_keeps_the_text_and_drops_what_comes_later(app, page):
    start_streaming(app, page)
    cursor = page.editor.textCursor()
    cursor.setPosition(4)
    cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
    page.editor.setTextCursor(cursor)
    selected = cursor.selectedText()
    app.until(lambda: len(page.editor.text()) > len(selected) + 12)
    assert page.editor.textCursor().selectedText() == selected
    app.press(Qt.Key.Key_Escape)
    app.until(page.toolbar.go.isVisible)
    text = page.editor.text()
    app.until(lambda: app.workbench.bridge.is_idle and not app.workbench.models.engine.pool.main.is_busy())
    assert page.editor.text() == text and "stopped by you" in app.window.status.text()


def test_beam_search_shows_that_it_is_working_and_can_be_stopped(app, page):
    app.set(beam_size=4, max_length=500, **ENDLESS)
    app.qtbot.keyClicks(page.editor, COLOURS)
    app.click("Continue")
    app.until(lambda: "Beam search is under way" in app.window.status.text())
    app.qtbot.wait(300)
    assert "Beam search is under way" in app.window.status.text()
    assert finish(app, page, "Stop") == COLOURS


def test_several_results_stand_side_by_side_until_one_is_used(app, page):
    app.set(beam_size=3, num_hypotheses=3)
    assert write(app, page) == COLOURS
    cards = page.sheet.results.cards
    texts = [card.view.text() for card in cards]
    assert len(set(texts)) == 3 and all("score -" in card.heading.text() for card in cards)
    app.click(cards[1].use)
    assert page.editor.text() == COLOURS + texts[1] and not page.sheet.results.isVisible()


def test_an_encoder_decoder_answers_below_the_source_and_continues(app, page):
    app.load(T5, FLOAT32)
    source = "translate English to German: The library closes at six on Fridays."
    app.qtbot.keyClicks(page.editor, source)
    assert finish(app, page, "Generate") == source
    app.set(max_length=30, return_attention=True)
    finish(app, page, "Continue")
    assert page.sheet.results.cards[0].view.text() == "Die Bibliothek schließt am Freitag um sechs Uhr."
    page.sheet.results.cards[0].overlay.select(7)
    assert page.lens.isVisible() and "attended to" in page.lens.title.text()


def test_a_refusal_keeps_the_text_and_offers_the_mend(app, page):
    finish(app, page)
    assert "empty" in page.banner.message.text()
    app.set(beam_size=4, sampling_topk=3)
    assert write(app, page) == COLOURS and "at least 8" in page.banner.message.text()
    app.click("Set top-k to 8", page.banner)
    assert len(finish(app, page)) > len(COLOURS)


def test_a_crash_costs_only_that_request(app, page):
    start_streaming(app, page)
    os.kill(app.workbench.models.engine.pool.main.pid, signal.SIGKILL)
    app.until(page.banner.isVisible)
    assert "ended unexpectedly" in page.banner.message.text()
    kept = page.editor.text()
    app.set(max_length=3, min_length=3)
    assert finish(app, page).startswith(kept) and page.editor.text() != kept


def test_closing_in_mid_stream_saves_and_everything_comes_back(app, page, open_window):
    start_streaming(app, page)
    text = page.editor.text()
    app.window.close()
    again = open_window()
    again.until(lambda: again.workbench.models.loaded)
    assert again.window.stack.page.editor.text() == text
    assert again.workbench.options.generation == {"max_length": 500, "min_length": 500}
    assert again.workbench.models.loaded.model.name == SMOL


def test_the_lens_shows_the_real_draw_follows_the_sliders_and_branches(app, page):
    app.click("Lens")
    first = write(app, page)
    for _ in range(3):
        app.press(Qt.Key.Key_Left)
    assert page.lens.summary.text().startswith("As it was drawn.")
    page.sheet.overlay.select(1)
    bars, continuation = page.lens.bars, page.sheet.current.continuation
    assert [row.token for row in bars.rows[:5]] == continuation.tokens[1].candidates.ids[:5]
    app.set(sampling_topk=2, sampling_topp=1)
    assert [row.cut_by for row in bars.rows[:3]] == [
        "",
        "",
        "top-k",
    ] and "2 can be drawn" in page.lens.summary.text()

    rival = next(at for at, row in enumerate(bars.rows) if row.token != continuation.ids[1])
    chosen = bars.rows[rival].token
    bars.setCurrentItem(bars.topLevelItem(rival))
    app.qtbot.keyClick(bars, Qt.Key.Key_Return)
    app.settle()
    assert page.sheet.current.continuation.ids[:2] == [continuation.ids[0], chosen]
    app.click("Previous version")
    assert page.editor.text() == first


def test_candidates_that_were_not_kept_are_worked_out_again(app, page):
    write(app, page)
    app.click("Lens")
    page.sheet.overlay.select(2)
    app.settle()
    assert page.lens.summary.text().startswith("Worked out again") and page.lens.bars.isVisible()


def test_live_mode_holds_the_seed_and_builds_no_queue(app, page):
    app.set(max_length=12, min_length=12)
    first = write(app, page)
    app.click("Live")
    seed, pid, started = app.workbench.options.last_seed, app.workbench.models.engine.pool.main.pid, []
    page.generation.started.connect(started.append)

    def drag_to(*temperatures):
        for temperature in temperatures:
            app.set(sampling_temperature=temperature)
        app.until(lambda: started and not page.generation.is_running and not page.live.is_due)
        return page.editor.text()

    assert drag_to(*(1 + step / 10 for step in range(30))) != first
    assert len(started) == 2 and {event.seed for event in started} == {seed}
    assert "differs from token" in app.window.status.text()
    assert drag_to(0.7) == first
    assert app.workbench.models.engine.pool.main.pid == pid and len(page.sheet.passage.versions) == 2


def test_a_huge_word_is_wrapped_the_quick_way_and_the_next_document_between_words(app):
    page = app.go("write")
    usual = page.editor.wordWrapMode()
    page.take_text("x" * 100_000)
    assert page.editor.wordWrapMode() == usual.WrapAnywhere != usual
    page.take_text("Ordinary words")
    assert page.editor.wordWrapMode() == usual


def test_a_text_that_is_deleted_elsewhere_in_mid_stream_stays_deleted(app, page):
    start_streaming(app, page)
    app.until(lambda: app.window.sidebar.history.listings)
    with History() as history:
        history.delete(page.document.id)
        app.until(page.is_blank)
        app.settle()
        assert not history.find() and "deleted" in app.window.notices.general.message.text()


def tinted(page):
    return [selection.cursor.selectedText() for selection in page.editor.extraSelections()]


def test_typing_keeps_the_tints_and_regenerate_and_what_was_typed(app, page):
    app.set(sampling_temperature=3)
    app.click("Lens")
    first, tints = write(app, page), tinted(page)
    page.editor.textCursor().insertText("§")
    QTextCursor(page.editor.document()).insertText("So. ")
    assert tinted(page) == tints and len(tints) > 1
    page.sheet.overlay.select(2)
    assert page.lens.title.text().startswith("Token 3")
    page.save()
    with History() as history:
        app.settle()
        page.open(history.read(page.document.id))
    second = finish(app, page, "Regenerate")
    assert second.startswith(f"So. {COLOURS}") and "§" not in second
    app.click("Previous version")
    assert page.editor.text() == f"So. {first}§"


def test_a_file_is_opened_and_saved_and_anothers_change_is_left_alone(open_window, tmp_path):
    app = open_window()
    page = app.go("write")
    page.files.open_file(DATA / "cases" / "ansi.txt")
    app.settle()
    text = page.editor.text()
    assert "25°C" in text and "Windows-1252" in page.files.message.text()
    app.until(page.files.isVisible)
    app.click(page.toolbar.save)
    app.dialog().selectFile(str(path := tmp_path / "out.txt"))
    app.dialog().accept()
    app.settle()
    page.editor.append_text("More.")
    app.click(page.toolbar.save)
    app.settle()
    assert path.read_text("utf-8") == f"{text}More."
    os.utime(path, (1, 1))
    page.editor.append_text("Lost?")
    app.click(page.toolbar.save)
    app.settle()
    assert path.read_text("utf-8") == f"{text}More." and "changed on disk" in page.banner.message.text()


def test_a_run_from_elsewhere_opens_in_the_lens_and_is_stored_only_once_it_is_worked_on(app):
    request = Request([Message("user", "Say <|im_end|> twice")], {"max_length": 3}, keeps_log_probs=True)
    run = app.workbench.models.engine.run(request)
    app.workbench.lens_wanted.emit(run, 0)
    page = app.window.stack.page
    assert page.editor.text() == run.prompt + run.outputs[0].text and page.lens.is_on
    assert page.save() is None
    app.set(max_length=1)
    page.generation.finished.connect((runs := []).append)
    finish(app, page, "Regenerate")
    assert runs[0].prompt_ids == run.prompt_ids and " 1 token · " in app.window.status.text()
    app.settle()
    with History() as history:
        assert len(history.read(page.document.id).runs) == 2

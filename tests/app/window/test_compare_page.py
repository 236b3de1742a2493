import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QPlainTextEdit

from real_models import GREEDY, SMOL, T5
from wordlathe_app.cli import main
from wordlathe_app.desktop.pages.compare.cell_model import figures
from wordlathe_app.desktop.pages.compare.drawing import in_lines
from wordlathe_engine import Message
from wordlathe_engine.comparison.sweep import Cell
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Preset, Presets

CAPITALS = {"France": "Paris", "Germany": "Berlin", "Egypt": "Cairo", "Spain": "Madrid"}
BAD, GOOD = "I like {country} and", "The capital of China is Beijing. The capital of {country} is"


@pytest.fixture
def page(app):
    app.set(max_length=5)
    return app.go("compare")


@pytest.fixture
def capitals(app, page, tmp_path):
    """Four cases, a template that fails them all and one that passes them all."""
    app.set(max_length=1, **GREEDY)
    (path := tmp_path / "capitals.csv").write_text(
        "Country;City\n" + "\n".join(map(";".join, CAPITALS.items()))
    )
    page.form.open_file(path)
    app.settle()
    assert (page.form.prompt.text(), page.form.cases.references) == ("{country}", ["city"])
    page.form.prompt.setPlainText(BAD)
    app.click("Add a variant of the prompt")
    page.form.prompt.setPlainText(GOOD)
    app.settle()
    return page


def shown(table):
    return [[figure.text for figure in row] for row in table.figures.rows]


def reopen(app, id):
    app.window.stack.new_document()
    app.window.stack.open_document(id)
    app.settle()


def test_a_sweep_streams_sorts_exports_and_its_winner_is_adopted(app, page, tmp_path):
    app.qtbot.keyClicks(page.form.prompt, "Once upon a time,")
    page.form.rows[0].values.setText("0.5, hot")
    app.until(lambda: "must be a number" in page.toolbar.size_note.text())
    page.form.rows[0].values.setText("3, 0.1")
    page.form.samples.setValue(2)
    app.until(lambda: page.toolbar.size_note.text() == "2 settings × 2 samples = 4 cells")
    app.click("Run")
    app.until(lambda: page.results.grid.cells and page.results.grid.cells.streaming)
    app.settle()
    assert len(page.table.results) == 4 and app.window.status.text() == "4 cells done"

    results = page.results
    parts, metrics = figures(page.table.results[Cell(0, 0, 0)]), results.grid.fontMetrics()
    lines = in_lines(parts, metrics, 150)
    assert " · ".join(lines).split(" · ") == parts and max(map(metrics.horizontalAdvance, lines)) <= 150

    results.tabs.setCurrentWidget(results.trend)
    results.trend.plotted.activated.emit(results.trend.plotted.findText("Mean log-prob."))
    results.trend.table.setCurrentItem(results.trend.table.topLevelItem(0))
    app.click("Adopt")
    assert app.workbench.options.generation == {"max_length": 5, "sampling_temperature": 0.1}

    results.export(path := tmp_path / "sweep.json")
    app.settle()
    assert [run["outputs"][0]["text"] for run in json.loads(path.read_text())] == [
        page.table.results[cell].text for cell in page.table.sweep.cells
    ]


def test_cells_are_saved_as_they_end_and_a_stopped_sweep_carries_on_from_history(app, page, tmp_path):
    (path := tmp_path / "prompts.txt").write_text("Red and\nOne two\n")
    page.form.open_file(path)
    app.settle()
    page.form.add_axis("max_length", "1, 500")
    app.set(min_length=0, **GREEDY)
    app.click("Run")
    with History() as history:
        app.until(
            lambda: page.is_saved and history.has(page.document.id) and history.read(page.document.id).runs
        )
    app.click("Stop")
    kept = dict(page.table.results)
    assert 0 < len(kept) < 4 and "kept" in app.window.status.text()
    reopen(app, page.document.id)
    assert page.table.results == kept and page.toolbar.size_note.text() == "2 cases × 2 settings = 4 cells"
    app.click("Carry on")
    app.until(lambda: page.results.grid.cells.streaming)
    assert {cell.setting for cell in page.results.grid.cells.streaming} == {1}
    app.click("Stop")
    assert page.table.results == kept


def test_a_job_from_the_exact_prompt_to_the_leaderboard_and_the_lens(app, capitals):
    page, results = capitals, capitals.results
    app.click("Show the exact prompt")
    view = app.dialog().findChild(QPlainTextEdit)
    app.click("Next case", app.dialog())
    app.until(lambda: view.toPlainText() == "I like Germany and")
    app.dialog().close()

    page.form.cases.sheet.cases.put(3, 1, [["Lisbon"]])
    app.click("Run")
    app.settle()
    cells = results.grid.cells
    assert [cells.heading(at, Qt.Orientation.Horizontal) for at in (0, 1)] == [
        ("Template A", "0 of 4 · baseline"),
        ("Template B", "3 of 4 pass"),
    ]
    assert cells.heading(0, Qt.Orientation.Vertical) == ("1. France", "Paris")
    results.filter.activated.emit(results.filter.findText("Disagreements"))
    assert [case for case, _ in cells.draws] == [0, 1, 2]

    results.tabs.setCurrentWidget(results.trend)
    assert results.trend.plot.plotted == "pass_rate"
    results.tabs.setCurrentWidget(results.leaderboard)
    app.settle()
    assert [row[:3] for row in shown(results.leaderboard.ranking)] == [
        ["Template B", "75% (30% to 95%)", "Could be noise\nwins 3, loses 0, p = 0.25"],
        ["Template A", "0% (0% to 49%)", "The baseline"],
    ]
    app.click("Adopt")
    assert page.form.templates.texts == [GOOD, BAD]

    first, before = page.document.id, page.table.results[Cell(1, 3, 0)]
    page.form.cases.sheet.cases.put(3, 1, [["Madrid"]])
    app.click("Run")
    app.settle()
    after = page.table.results[Cell(0, 3, 0)]
    assert (
        after.verdict.passed and after.metrics["seconds"] == before.metrics["seconds"]
    )  # Only checked again.

    reopen(app, first)
    page.form.samples.setValue(2)
    reopen(app, first)
    assert page.form.templates.texts == [BAD, GOOD] and page.form.cases.table.rows[3] == ["Spain", "Lisbon"]

    page.reveal("cell-1-0-0", ["Paris"])
    with app.qtbot.waitSignal(app.workbench.lens_wanted) as wanted:
        app.click("Lens", page)
    assert (wanted.args[0].prompt, len(wanted.args[0].outputs[0].log_probs)) == (
        "The capital of China is Beijing. The capital of France is",
        1,
    )


def test_the_best_settings_are_found_and_saved_with_one_click(app, capitals):
    app.click("Find the best settings")
    for box in app.dialog().findChildren(QCheckBox):
        box.setChecked(box.text() == "Template: 2 variants")
    app.click("Start", app.dialog())
    board = capitals.results.leaderboard
    app.settle()
    assert board.headline.text() == "0% before, 100% after"
    assert "2 held-out cases" in board.explanation.text() and "could be noise" in board.explanation.text()
    reopen(app, capitals.document.id)
    app.click("Save the winner")
    app.settle()
    preset = Presets().find("Capitals")
    assert (preset.fill("Peru"), preset.model, preset.options["max_length"]) == (
        "The capital of China is Beijing. The capital of Peru is",
        SMOL,
        1,
    )


def test_typed_and_pasted_labels_get_a_confusion_matrix(app, page):
    app.set(max_length=1, **GREEDY)
    app.qtbot.keyClicks(page.form.prompt, "Go on:")
    app.click("Type cases")
    assert page.form.prompt.text() == "Go on:\n\n{input}"
    page.form.prompt.setPlainText("The capital of China is Beijing. The capital of {input} is")
    sheet = page.form.cases.sheet
    app.press(Qt.Key.Key_Return)
    for text in ("France", "Paris"):
        app.qtbot.keyClicks(QApplication.focusWidget(), text)
        app.press(Qt.Key.Key_Return)
    app.press(Qt.Key.Key_Escape)
    QApplication.clipboard().setText("Egypt\tParis\r\nJapan\tCairo\r\nEgypt \tCairo\r\nOops\t\r\n")
    app.press(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    app.press(Qt.Key.Key_Down)
    sheet.selectRow(4)
    app.press(Qt.Key.Key_Delete)
    sheet.setCurrentIndex(sheet.cases.index(1, 0))
    app.press(Qt.Key.Key_Delete)
    assert sheet.cases.table.rows[:2] == [["France", "Paris"], ["", "Paris"]]
    app.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert [row[0] for row in sheet.cases.table.rows] == ["France", "Egypt", "Japan", "Egypt"]
    app.click("Run")
    app.settle()
    board = page.results.leaderboard
    page.results.tabs.setCurrentWidget(board)
    app.settle()
    assert shown(board.mistakes) == [["Cairo", "1", "0", "1"], ["Paris", "1", "1", "0"]]
    board.mistakes.activated.emit(board.mistakes.model().index(1, 1))
    assert page.results.grid.isVisible() and page.results.grid.cells.draws == [(1, 0)]


def test_the_system_prompt_shows_wherever_the_work_comes_from(app, page):
    def in_form():
        return page.form.systems.editor.text(), page.form.prompt.text(), page.form.chat.isChecked()

    app.workbench.prompt_sent.emit([Message("system", "Be brief."), Message("user", "Hello")])
    assert in_form() == ("Be brief.", "Hello", True)

    assert main(["compare", "-m", SMOL, "--chat", "--system", "Rhyme.", "--max-length", "1", "Hi {you}"]) == 0
    with History() as history:
        reopen(app, history.find("Hi")[0].id)
    assert in_form() == ("Rhyme.", "Hi {you}", True)
    assert page.results.grid.cells.heading(0, Qt.Orientation.Vertical)[0] == "Maximum length 1"
    app.click("Put them in the panel")
    assert app.workbench.options.generation == {"max_length": 1}

    Presets().save(Preset("Pirate", {}, system="Talk like a pirate."))
    app.workbench.presets_changed.emit()
    app.workbench.options.adopt({})
    app.settle()
    assert app.workbench.preset.name == "Model defaults"
    box = app.window.panel.presets.box
    box.activated.emit(box.findText("Pirate"))
    assert app.workbench.preset.name == box.currentText() == "Pirate"
    assert page.form.systems.texts == ["Talk like a pirate.", "Rhyme."]


def test_a_preset_brings_its_model_and_is_not_overruled_by_that_models_default(app):
    Presets().save(Preset("German", {"beam_size": 2}, model=T5))
    Presets().set_default(T5, "Creative")
    app.workbench.presets_changed.emit()
    app.settle()
    box = app.window.panel.presets.box
    box.activated.emit(box.findText("German"))
    app.settle()
    assert (app.workbench.models.loaded.model.name, box.currentText()) == (T5, "German")

import json

import pytest

from wordlathe_engine.comparison.sweep import Cell


@pytest.fixture
def page(app):
    app.set(max_length=5)
    return app.go("compare")


def test_a_sweep_streams_sorts_exports_and_its_winner_is_adopted(app, page, tmp_path):
    app.qtbot.keyClicks(page.form.prompt, "Once upon a time,")
    page.form.rows[0].values.setText("3, 0.1")
    page.form.samples.setValue(2)
    assert page.form.size_note.text() == "4 cells"
    app.click("Run")
    app.until(lambda: page.results.grid.cells and page.results.grid.cells.streaming)
    app.settle()
    assert len(page.table.results) == 4 and app.window.status.text() == "4 cells done"

    results = page.results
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


def test_stop_keeps_finished_cells_and_history_reopens_them(app, page, tmp_path):
    (path := tmp_path / "prompts.txt").write_text("Red and\nOne two\n")
    page.form.open_file(path)
    page.form.rows[0].name.setCurrentIndex(page.form.rows[0].name.findData("seed"))
    page.form.rows[0].values.setText("1..20")
    app.settle()
    app.click("Run")
    app.until(lambda: page.table and Cell(0, 1, 0) in page.table.results)
    app.click("Stop")
    kept, id = dict(page.table.results), page.document.id
    assert 0 < len(kept) < 40 and "kept" in app.window.status.text()
    app.window.stack.new_document()
    assert page.table is None
    app.window.stack.open_document(id)
    app.settle()
    assert page.table.results == kept and page.form.size_note.text() == "40 cells"


def test_a_mistake_in_the_values_shows_as_it_is_typed(app, page):
    page.form.rows[0].values.setText("0.5, hot")
    assert "must be a number" in page.form.size_note.text()

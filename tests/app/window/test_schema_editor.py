import json

import pytest
from PySide6.QtCore import Qt

from wordlathe_app.desktop.widgets.schema_editor import SchemaEditor

UNSUPPORTED = """{
  "title": "🦊",
  "type": "object",
  "properties": {
    "name": {"type": "string"},
    "tags": {"type": "array", "uniqueItems": true}
  }
}"""


def open_editor(app):
    app.click((row := app.window.panel.reveal("json_schema")).control.beside)
    return app.dialog().findChild(SchemaEditor), row


def test_a_schema_from_an_example_shapes_the_result(app):
    page = app.go("write")
    editor, row = open_editor(app)
    editor.example.setPlainText('{"is_city": true, "is_large": false}')
    app.click("Derive the schema", editor)
    app.settle()
    app.click("Use it", app.dialog())
    app.settle()
    assert row.control.caption.text() == "2 fields: is_city, is_large"
    page.take_text(prompt := "Paris, as JSON: ")
    page.go()
    app.settle()
    result = json.loads(page.editor.text().removeprefix(prompt))
    assert {name: type(value) for name, value in result.items()} == {"is_city": bool, "is_large": bool}


@pytest.mark.parametrize(
    ("text", "line", "marked", "cause"),
    [
        (UNSUPPORTED, 6, '"tags": {"type": "array", "uniqueItems": true}', "uniqueItems"),
        (UNSUPPORTED.replace('"string"},', '"string"}'), 6, '"', "not JSON"),
        ('{"type":\n"object"\n\n', 2, '"', "not JSON"),
    ],
    ids=["unsupported", "comma", "cut short"],
)
def test_a_fault_is_marked_at_its_place_and_keeps_the_editor_open(open_window, text, line, marked, cause):
    (app := open_window()).go("inspect")
    app.window.panel.show()
    editor, _ = open_editor(app)
    editor.schema.setPlainText(text)
    app.click("Use it", dialog := app.dialog())
    app.settle()
    assert cause in editor.problem.message.text() and app.workbench.options.generation == {}
    assert editor.schema.extraSelections()[1].cursor.selectedText() == marked
    app.click(f"Go to line {line}", editor)
    assert editor.schema.textCursor().blockNumber() == line - 1
    dialog.close()


def test_a_result_typed_as_the_schema_becomes_its_example(open_window):
    (app := open_window()).go("inspect")
    app.window.panel.show()
    editor, _ = open_editor(app)
    app.qtbot.keyClicks(editor.schema, "{")
    app.qtbot.keyClick(editor.schema, Qt.Key.Key_Return)
    app.qtbot.keyClicks(editor.schema, '"age": 36}')
    app.until(lambda: "looks like a result" in editor.problem.message.text())
    app.click("Use it as the example", editor)
    app.settle()
    assert json.loads(editor.schema.text())["properties"] == {"age": {"type": "integer"}}
    editor.schema.undo()
    assert editor.schema.text() == '{\n  "age": 36}'
    app.dialog().close()

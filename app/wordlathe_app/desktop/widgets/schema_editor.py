"""Writing a JSON schema, with its faults shown where they are."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from wordlathe_app.desktop.bridge import ignore
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.theme import scaled, styled_size
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import STRETCH, ElidedLabel, L, button, column, label, row, shortcut
from wordlathe_app.desktop.widgets.dialogs import ask_file, dialog
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.widgets.json_edit import INDENT, JsonEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_text
from wordlathe_engine.sampling import MAX_FORMAT_CHARACTERS, BadFormat, schema_grammar
from wordlathe_engine.text import schema_from_examples, span_of

_TYPING_MS = 200
_LARGEST_FILE = 4 * MAX_FORMAT_CHARACTERS
_SIZE = (900, 580)
_KEYWORDS = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}
_EXAMPLE = '{"name": "Ada", "age": 36, "tags": ["maths"]}'


@dataclass(frozen=True)
class _Fault:
    message: str
    span: tuple[int, int] | None = None
    """None if the whole text is at fault."""
    is_example: bool = False


class SchemaEditor(QWidget):
    def __init__(self, workbench: Workbench, text: str) -> None:
        super().__init__()
        self.example = JsonEdit("Example", _EXAMPLE)
        self.schema = JsonEdit("Schema", "Type or paste a JSON schema, or derive one from an example.")
        self.schema.setPlainText(text)
        self.problem = Banner()
        self.summary = ElidedLabel(role="muted")
        self._opener = FileOpener(workbench.bridge)
        self._checking = JobSlot(workbench, self)
        self._rewriting = JobSlot(workbench, self)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        derive = button("Derive the schema", self._derive, icon="right")
        tidy = button("Tidy", self._tidy, "flat")
        load = button("Open…", lambda: ask_file(self, "Open a schema", "*.json", self._open), "flat", "file")
        hint = label("With several examples, a field that some lack is optional.", "small", wrap=True)
        heading = row(label("Example of a result", "heading"))
        heading.addStrut(styled_size(load).height())
        left = column(heading, self.example, hint, derive)
        right = column(row(label("Schema", "heading"), STRETCH, tidy, load), self.schema)
        sides = row(left, right, spacing=L)
        sides.setStretch(0, 2)
        sides.setStretch(1, 3)
        self.setLayout(column(sides, self._opener, self.problem, self.summary, grow=sides))
        self.setFocusProxy(self.schema if text else self.example)
        self.schema.textChanged.connect(self._typing.start)
        self._typing.timeout.connect(self.check)
        for failed in (
            self._checking.failed,
            self._rewriting.failed,
            self.schema.refused,
            self.example.refused,
        ):
            failed.connect(self.problem.show_error)
        self.check()

    def check(self, if_usable: Callable[[str], object] = ignore) -> None:
        text = self.schema.text()

        def show(fault: _Fault | None) -> None:
            if text == self.schema.text():
                self._show(text, fault)
                if fault is None:
                    if_usable(text if text.strip() else "")

        self._typing.stop()
        self._checking.start("light", lambda _: _find_fault(text), on_result=show)

    def _show(self, text: str, fault: _Fault | None) -> None:
        self.schema.mark(fault.span if fault else None)
        self.summary.setVisible(fault is None)
        if fault is None:
            self.problem.hide()
            self.summary.setText(
                f"Usable. {summarise(text)}" if text.strip() else "No schema: the result is free."
            )
        elif fault.is_example:
            self.problem.show_error(WordlatheError(fault.message), "Use it as the example", self._move_over)
        elif fault.span:
            line = text.count("\n", 0, fault.span[0]) + 1
            self.problem.show_error(WordlatheError(fault.message), f"Go to line {line}", self._go_to_fault)
        else:
            self.problem.show_error(WordlatheError(fault.message))

    def _go_to_fault(self) -> None:
        self.problem.show()
        self.schema.go_to_mark()

    def _move_over(self) -> None:
        self.example.replace_all(self.schema.text())
        self._derive()

    def _derive(self) -> None:
        typed = self.example.text()
        self._rewriting.start(
            "light", lambda _: _laid_out(schema_from_examples(typed)), on_result=self._replace
        )

    def _tidy(self) -> None:
        def tidy(text: str) -> None:
            if text:
                self._rewriting.start("light", lambda _: _laid_out(json.loads(text)), on_result=self._replace)

        self.check(tidy)

    def _open(self, path: Path) -> None:
        self._opener.open(lambda decoding: read_text(path, _LARGEST_FILE, decoding), self._replace)

    def _replace(self, text: str) -> None:
        self.schema.replace_all(text)
        self.check()


def edit_schema(
    parent: QWidget, workbench: Workbench, text: str, on_schema: Callable[[str], object]
) -> QDialog:
    """`on_schema` gets a schema that can be used, or an empty text for none."""

    def use(schema: str) -> None:
        window.accept()
        on_schema(schema)

    editor = SchemaEditor(workbench, text)
    window = dialog(parent, "JSON schema", editor, accept="Use it")
    (buttons,) = window.findChildren(QDialogButtonBox)
    buttons.accepted.disconnect()
    buttons.accepted.connect(lambda: editor.check(use))
    shortcut("Ctrl+Return", window, lambda: editor.check(use))
    window.resize(QSize(*map(scaled, _SIZE)).boundedTo(parent.window().size()))
    editor.setFocus()
    return window


def summarise(text: str) -> str:
    """In a line. The text may be anything."""
    try:
        schema = json.loads(text) if len(text) <= MAX_FORMAT_CHARACTERS else {}
        fields = list(schema["properties"])
    except ValueError, TypeError, KeyError, RecursionError:
        return " ".join(text[:200].split())
    return f"{len(fields)} field{'s' * (len(fields) != 1)}: {', '.join(map(str, fields[:20]))}"


def _find_fault(text: str) -> _Fault | None:
    if not text.strip():
        return None
    try:
        schema = json.loads(text)
    except json.JSONDecodeError as error:
        at = min(error.pos, len(text.rstrip()) - 1)
        return _Fault(f"This is not JSON: {error.msg}.", (at, at + 1))
    except ValueError, RecursionError:
        return _Fault("The schema is nested too deeply, or has too long a number.")
    if (
        schema
        and isinstance(schema, dict | list)
        and not (isinstance(schema, dict) and _KEYWORDS & schema.keys())
    ):
        return _Fault("This looks like a result, not a schema: it names no type.", is_example=True)
    try:
        schema_grammar(text)
    except BadFormat as error:
        return _Fault(str(error), span_of(text, error.path) if error.path else None)
    return None


def _laid_out(schema: object) -> str:
    return json.dumps(schema, indent=INDENT, ensure_ascii=False)

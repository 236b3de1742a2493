import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextFormat
from PySide6.QtWidgets import QApplication

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.markdown.view import GrowingText

REPLY = """# Title

Some **bold** and *slanted* text with `code`.

1. one
2. two
   - inner

```cpp
#include <map>
```

| a | b |
|---|--:|
| 1 | 2 |

> quoted
"""


@pytest.fixture
def draw(qtbot):
    def drawn(text, step=None):
        qtbot.addWidget(view := GrowingText("Reply", markdown=True))
        view.resize(600, 100)
        view.show()
        for end in range(step or len(text), len(text) + (step or 1), step or 1):
            view.set_text(text[:end])
            view._draw_if_behind()
        qtbot.waitUntil(lambda: not view.is_behind, timeout=60_000)
        return view

    return drawn


@pytest.mark.parametrize(
    "text",
    [
        "<sighs> tea is $3, cake $5",
        '<img src="file:///etc/hostname"><b>x</b> <!-- hidden -->',
        "![a cat](http://127.0.0.1:9/cat.png) [link](file:///notes.txt) <http://127.0.0.1:9>",
        "[note]: http://127.0.0.1:9",
        r"&amp; &lt; C:\*\_",
        "Delete *.tmp and then compute 2*3.",
        "(a+b)*(c+d)*(e+f)",
        "Match src/**/test/**/x and *.py, or foo.*",
        "From $3 to $5, or $3-$5; US$4 and 5$; $HOME/$USER:$PATH",
        "Price: $$ and parking: $$",
        r"$\nosuchcommand{x}_1 + y_2$",
        r"\( a_1 + \frac{b_2}{\)",
        r"$\text{猫}_1$ $\phantom{x}y$ $\href{a}{b}$ $x \tag{7}$",
        "$" + r"\left(" * 30 + "x" + r"\right)" * 30 + "$",
        "$$\na_1\n+ 3x\n- b_1",
        "def f(s):\n    return s",
        "2*3*4 in __init__ and snake_case_name",
        "| a |\n|---|\n| one | surplus |",
        "مرحبا 猫 🦊",
    ],
)
def test_every_character_shows_and_nothing_is_live(draw, text):
    view = draw(text)
    assert text in view.toPlainText()
    assert not any(each.isImageFormat() for each in view.document().allFormats())


def test_markup_becomes_formatting_and_streaming_draws_the_same(draw):
    whole = draw(REPLY)
    assert " ".join(whole.toPlainText().split()) == (
        "Title Some bold and slanted text with code. 1. one 2. two • inner "
        "cpp Copy #include <map> a b 1 2 quoted"
    )
    assert whole.document().find("bold").charFormat().font().bold()
    assert whole.document().find("include").charFormat().foreground().color() != colour("text")
    streamed = draw(REPLY, step=1)
    assert streamed.toPlainText() == whole.toPlainText()
    streamed.anchorClicked.emit(QUrl("copy:0"))
    assert QApplication.clipboard().text() == "#include <map>"


@pytest.mark.parametrize(
    ("opening", "line"),
    [
        ("", "{} "),
        ("", "{}"),
        ("", "- {}\n"),
        ("", "> {}\n"),
        ("```\n", "{}\n"),
        ("| h |\n|---|\n", "| {} |\n"),
    ],
)
def test_one_very_long_block_loses_nothing(draw, opening, line):
    words = [f"w{number}x" for number in range(2500)]
    view = draw(opening + "".join(map(line.format, words)), step=997)
    drawn = "".join(view.toPlainText().split()).replace("•", "").replace("h", "").removeprefix("codeCopy")
    assert drawn == "".join(words)
    if opening.startswith("```"):
        view.anchorClicked.emit(QUrl("copy:0"))
        assert QApplication.clipboard().text() == "\n".join(words)


def formulas(view):
    found, cursor = [], QTextCursor(view.document())
    while not (cursor := view.document().find("\ufffc", cursor)).isNull():
        found.append(cursor.charFormat().stringProperty(QTextFormat.Property.ImageAltText))
    return found


@pytest.mark.parametrize("step", [None, 1])
@pytest.mark.parametrize(
    ("before", "formula", "after"),
    [
        ("", r"\[ \mathbf{v}_{k} + w_{k} \]", ""),
        ("So:\n", "$$\ny\n+ 3x\n- 1\n=\n0\n$$", "\nDone."),
        ("We get ", "$$\ny\n+ 3x\n$$", ""),
        ("Tea is $3, and ", "$x_1$", " is not."),
        ("About ", r"\(50% x\)", "."),
    ],
)
def test_a_formula_is_typeset_and_copies_as_written(draw, before, formula, after, step):
    view = draw(before + formula + after, step)
    assert formulas(view) == [formula]
    view.selectAll()
    view.copy()
    assert QApplication.clipboard().text().split() == (before + formula + after).split()


def test_dollars_that_rate_a_price_leave_a_list_alone(draw):
    assert draw("- Price: $$\n- Open late\n- Price: $$").toPlainText().count("•") == 3


@pytest.mark.parametrize("step", [None, 7])
@pytest.mark.parametrize("lines", [1, 900])
def test_a_fenced_document_that_holds_a_fence_is_one_block(draw, step, lines):
    document = "# Install\n\n```sh\n" + "make all\n" * lines + "```\n\nThat is all."
    view = draw(f"```markdown\n{document}\n```\n\nEnjoy **it**.", step and step * lines)
    view.anchorClicked.emit(QUrl("copy:0"))
    assert QApplication.clipboard().text() == document
    assert view.toPlainText().count("Copy") == 1 and view.toPlainText().endswith("Enjoy it.")


@pytest.mark.parametrize("item", ["1. פריט ראשון", "- عنصر أول", "> - פריט", "1. First"])
def test_a_list_item_lies_inside_the_view_in_either_direction(draw, item):
    view = draw(item)
    cursor, places = QTextCursor(view.document()), []
    for position in range(view.document().characterCount()):
        cursor.setPosition(position)
        places.append(view.cursorRect(cursor).x())
    assert 0 <= min(places) < max(places) <= view.viewport().width()
    assert (places[0] > places[-1]) == (not item.isascii())


def test_tasks_quotes_and_line_breaks_in_cells(draw):
    view = draw("- [ ] open\n- [x] done\n\n| h |\n|---|\n| one<br>two |\n\n> quoted")
    assert all(text in view.toPlainText() for text in ("☐\topen", "☑\tdone", "one\ntwo"))
    line = view.cursorRect(view.document().find("quoted")).center().y()
    assert view.viewport().grab().toImage().pixelColor(9, line) == colour("faint")


def test_a_link_shows_its_address_and_opens_only_on_a_click(draw, qtbot, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    view = draw("See [the **docs**](http://127.0.0.1:9/a_b_(c)) or http://127.0.0.1:9/*x*y.")
    assert view.toPlainText() == "See the docs (http://127.0.0.1:9/a_b_(c)) or http://127.0.0.1:9/*x*y."
    assert not opened
    place = view.cursorRect(view.document().find("127")).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert opened == [QUrl("http://127.0.0.1:9/a_b_(c)")]

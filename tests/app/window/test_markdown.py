import pytest
from PySide6.QtCore import QUrl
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
        "![a cat](http://127.0.0.1:9/cat.png) [link](http://127.0.0.1:9) <http://127.0.0.1:9>",
        "[note]: http://127.0.0.1:9",
        r"&amp; &lt; C:\*\_ \(x\)",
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

"""Inputs of any size, from the documentation that ships with Python (PSF licence)."""

import ast
import csv
import random
import re
import sysconfig
import textwrap
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from pydoc_data.topics import topics

import docx
import sentencex
from side_by_side import PROSE

from pdf_files import write_pdf
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History
from wordlathe_engine.translation import MemoryEntry, to_tmx

MANUAL = "\n\n".join(" ".join(each.split()) for text in topics.values() for each in text.split("\n\n"))
PLAIN_SENTENCE = re.compile(r"[A-Z][a-z]* [A-Za-z0-9 ,;:’'-]{15,}[a-z][.?!]")


def text_of(characters):
    return (MANUAL * (1 + characters // len(MANUAL)))[:characters]


@cache
def _distinct_sentences():
    texts = [PROSE, *topics.values()]
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                texts.append(ast.get_docstring(node) or "")
    paragraphs = (" ".join(each.split()) for text in texts for each in text.split("\n\n"))
    found = (each.strip() for paragraph in paragraphs for each in sentencex.segment("en", paragraph))
    return random.Random(0).sample(list(dict.fromkeys(filter(PLAIN_SENTENCE.fullmatch, found))), 2000)


def sentences(count, distinct=2000):
    """With few `distinct` ones, translating them takes little of the model's time."""
    return list(islice(cycle(_distinct_sentences()[:distinct]), count))


def phrases(count):
    draw, words = random.Random(0), MANUAL.split()
    return "\n".join(" ".join(draw.sample(words, 2)) for _ in range(count))


def write_document(path, lines):
    """In the format that its suffix names."""
    if path.suffix == ".docx":
        document = docx.Document()
        end = document.add_paragraph()
        for line in lines:
            end.insert_paragraph_before(line)
        document.save(str(path))
        return path
    form = {
        ".txt": "{line}\n",
        ".md": "- **{line}**\n",
        ".srt": "{at}\n00:00:01,000 --> 00:00:02,000\n{line}\n",
        ".po": 'msgctxt "{at}"\nmsgid "{line}"\nmsgstr ""\n',
    }[path.suffix]
    path.write_text("\n".join(form.format(at=at, line=line) for at, line in enumerate(lines, 1)), "utf-8")
    return path


def write_long_pdf(path, pages):
    lines = cycle(textwrap.wrap(re.sub(r"[^\w,. ]", " ", PROSE, flags=re.ASCII), 100))
    return write_pdf(path, [list(islice(lines, 50)) for _ in range(pages)])


def write_cases(path, count, distinct=2000):
    """Whether a sentence is long."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((line, "long" if len(line) > 60 else "short") for line in sentences(count, distinct))
        csv.writer(file).writerows([("prompt", "label"), *rows])
    return path


def write_tmx(path, count):
    lines = sentences(2000)
    entries = [MemoryEntry(f"{lines[n % 2000]} {n}", lines[-n % 2000], "", 1e9) for n in range(count)]
    path.write_text(to_tmx(entries, "en", "de"), encoding="utf-8")
    return path


def markdown_reply(words, seed=0):
    draw, source, blocks = random.Random(seed), PROSE.split(), []
    while words > 0:
        start = draw.randrange(len(source) - 60)
        some, words = source[start : start + 60], words - 60
        thirds = [" ".join(some[at : at + 20]) for at in (0, 20, 40)]
        forms = [
            "{} **{}** {}",
            "{} {} {}",
            "- {}\n- {}\n- {}",
            "```python\nx = {!r}\nprint({!r})\n# {}\n```",
            "| a | b |\n|---|---|\n| {} | {} |\n| {} | 1 |",
        ]
        blocks.append(draw.choice(forms).format(*thirds))
    return "\n\n".join(blocks)


def chat_of(messages, seed=0):
    parts = []
    for at in range(messages):
        text = markdown_reply(120, seed + at) if at % 2 else f"Question {seed + at}?"
        parts.append(Part("assistant" if at % 2 else "user", text, parts[-1].id if parts else None))
    return Contents(Document("chat", f"Chat {seed}"), parts)


def fill_history(chats, messages):
    """Tops history up to so many short chats, and returns the id of one more, of so many messages."""
    with History() as history:
        for number in range(len(history.find("", -1)), chats):
            history.save(chat_of(4, 10 * number))
        history.save(long := chat_of(messages))
    return long.document.id

"""Attaching a long PDF: `python tests/benchmarks/attachments.py [FILE.pdf]`, or else 300 pages of prose."""

import sys
import tempfile
from pathlib import Path
from threading import Event

import pypdfium2
from inputs import write_long_pdf
from side_by_side import report, timed

from wordlathe_engine.attachments.passages import cut, rank
from wordlathe_engine.attachments.reading import read_attachment
from wordlathe_engine.files import EncodingChoice


def read_and_search(path):
    attachment, _ = read_attachment(path, EncodingChoice(), Event())
    rank(list(cut(attachment)), "Who wrote the first letter?", 6)


def extract(path):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


with tempfile.TemporaryDirectory() as folder:
    path = Path(sys.argv[1]) if sys.argv[1:] else write_long_pdf(Path(folder, "prose.pdf"), 300)
    report(
        f"reading and searching {len(extract(path))} pages",
        3,
        {
            "Wordlathe": lambda _: timed(lambda: read_and_search(path)),
            "PDFium's extraction alone": lambda _: timed(lambda: extract(path)),
        },
    )

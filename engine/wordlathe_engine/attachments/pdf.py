"""The text of a PDF. PDFium is native code that serves one thread, so it runs in a process of its own."""

import re
import time
from contextlib import closing
from itertools import pairwise

from wordlathe_engine.attachments.attachment import PAGE_BREAK
from wordlathe_engine.child import Child, ChildDied
from wordlathe_engine.child.link import Link
from wordlathe_engine.errors import Cancelled, UsageError
from wordlathe_engine.progress import Cancel
from wordlathe_engine.text.limits import MAX_CHARACTERS

MAX_PAGES = 5000
MAX_SECONDS = 60
# PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_FULL_LINE = 60


def read_pdf(name: str, content: bytes, cancel: Cancel) -> tuple[str, list[int]]:
    """Its pages, parted by `PAGE_BREAK`, and the numbers of those that have pictures but no text."""
    child, deadline = Child(_serve), time.monotonic() + MAX_SECONDS
    try:
        child.send((name, content))
        while (found := child.receive()) is None:
            if cancel.is_set():
                raise Cancelled
            if time.monotonic() > deadline:
                raise UsageError(
                    f"Reading {name} takes longer than the limit of {MAX_SECONDS} seconds.",
                    "Attach a part of it.",
                )
    except ChildDied:
        raise _damaged(name) from None
    finally:
        child.kill()
    text, scanned = found
    if not text.strip():
        raise UsageError(
            f"{name} has no text" + (": its pages are pictures, as in a scan." if scanned else "."),
            "Run it through text recognition (OCR) first." if scanned else "",
        )
    return text, scanned


def _serve(link: Link) -> None:
    try:
        link.send(_extract(*link.receive()))
    except UsageError as error:
        link.send(error)


def _extract(name: str, content: bytes) -> tuple[str, list[int]]:
    import pypdfium2  # type: ignore[import-untyped]
    from pypdfium2 import raw

    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UsageError(
                f"{name} is locked with a password.", "Save a copy without one, and attach that."
            ) from None
        raise _damaged(name) from None
    if len(document) > MAX_PAGES:
        raise UsageError(
            f"{name} has {len(document):,} pages; the limit is {MAX_PAGES:,}.", "Attach a part of it."
        )
    pages, scanned, size = list[str](), list[int](), 0
    for page in document:
        with closing(page):
            pages.append(text := _unwrapped(_NOT_TEXT.sub("", page.get_textpage().get_text_range())))
            if not text and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scanned.append(len(pages))
        if (size := size + len(text) + 1) > MAX_CHARACTERS:
            raise UsageError(
                f"{name} has more than the limit of {MAX_CHARACTERS:,} characters.",
                "Attach a part of it.",
            )
    return PAGE_BREAK.join(pages), scanned


def _unwrapped(text: str) -> str:
    """Lines that break in mid-sentence are joined, or the model would break its own in the same way."""
    return "".join(
        line + (" " if len(line) >= _FULL_LINE and line[-1] not in ".:" and after[:1].islower() else "\n")
        for line, after in pairwise([*text.split("\n"), ""])
    ).strip()


def _damaged(name: str) -> UsageError:
    return UsageError(f"{name} is damaged or is not a PDF.", "Open it in a PDF reader and save it again.")

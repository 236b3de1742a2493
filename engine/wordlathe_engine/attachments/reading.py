"""From a file to an attachment."""

import os
import re
from pathlib import Path

from wordlathe_engine.attachments.attachment import Attachment
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice, decode_text, read_bytes
from wordlathe_engine.progress import Cancel
from wordlathe_engine.text.limits import check_size

MAX_FILE_BYTES = 200_000_000
MAX_TEXT_BYTES = 16_000_000
_WORD = (".docx", ".docm", ".dotx", ".doc")
_OTHER_OFFICE = (".odt", ".rtf", ".pages", ".epub", ".pptx", ".ppt", ".odp", ".xlsx", ".xls", ".ods")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".tif", ".tiff", ".bmp")
_PDF_START = b"%PDF-"
_LISTED_PAGES = 8


def read_attachment(path: Path, decoding: EncodingChoice, cancel: Cancel) -> tuple[Attachment, str]:
    """Also a notice, unless all of the file could be read."""
    # The model reads the name too, so it has to be one line of valid Unicode.
    name = re.sub(r"\s", " ", os.fsencode(path.name).decode(errors="replace"))
    suffix, notice = path.suffix.lower(), ""
    if suffix in _PICTURES:
        raise UsageError(f"{name} is a picture, and these models read only text.")
    if suffix in _OTHER_OFFICE:
        raise UsageError(f"{name} is in a format that cannot be attached.", "Save it as PDF, DOCX or text.")
    content = read_bytes(path, MAX_FILE_BYTES if suffix in (".pdf", *_WORD) else MAX_TEXT_BYTES)
    if suffix == ".pdf" or content.startswith(_PDF_START):
        from wordlathe_engine.attachments.pdf import read_pdf

        text, scanned = read_pdf(name, content, cancel)
        attachment, notice = Attachment(name, text, "page"), _about_scanned(name, scanned)
    elif suffix in _WORD:
        from wordlathe_engine.attachments.word import read_word

        attachment = Attachment(name, read_word(name, content), "paragraph")
    else:
        attachment = Attachment(name, decode_text(content, name, decoding))
    if not attachment.text.strip():
        raise UsageError(f"{name} has no text.")
    check_size(attachment.text, f"file {name}")
    return attachment, notice


def _about_scanned(name: str, pages: list[int]) -> str:
    if not pages:
        return ""
    more = f" and {len(pages) - _LISTED_PAGES:,} more" if len(pages) > _LISTED_PAGES else ""
    listed = ", ".join(map(str, pages[:_LISTED_PAGES])) + more
    return f"{name} has only pictures on page{'s' * (len(pages) > 1)} {listed}, which the model cannot see."

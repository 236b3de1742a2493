"""Choosing a file's format, and reading it."""

import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from wordlathe_engine.documents.source import Source
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import read_text

MAX_TEXT_BYTES = 5_000_000
MAX_WORD_BYTES = 50_000_000


class Format(NamedTuple):
    module: str
    reader: str
    suffixes: tuple[str, ...]


FORMATS = {
    "text": Format("plain", "PlainText", (".txt", ".text")),
    "markdown": Format("markdown", "Markdown", (".md", ".markdown", ".mdown", ".mkd")),
    "srt": Format("subtitles", "Subtitles", (".srt",)),
    "vtt": Format("subtitles", "Subtitles", (".vtt",)),
    "po": Format("gettext", "Gettext", (".po", ".pot")),
    "docx": Format("word", "Word", (".docx",)),
}
# Read as plain text, these would come out with their structure translated.
_OTHER_FORMATS = re.compile(
    r"\.(ass|ssa|csv|doc|epub|html?|json|odt|pdf|pptx|rtf|tex|xlf|xliff|xlsx|xml|ya?ml)"
)


def format_of(path: Path) -> str:
    suffix = path.suffix.lower()
    if _OTHER_FORMATS.fullmatch(suffix):
        raise UsageError(
            f"{path.name} cannot be translated: {suffix} files are not supported.",
            "Save it as text, Markdown, SRT, WebVTT, PO or DOCX.",
        )
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), "text")


def parse(name: str, format: str, content: bytes) -> Source:
    module, reader, _ = FORMATS[format]
    source: Source = getattr(import_module(f"{__package__}.{module}"), reader)(name, content)
    return source


def read_source(path: Path, format: str) -> Source:
    if format != "docx":
        return parse(path.name, format, read_text(path, MAX_TEXT_BYTES).encode())
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_WORD_BYTES + 1)
    except OSError as error:
        raise WordlatheError(f"Cannot read {path}: {error.strerror}.", "Check the file's name.") from error
    if len(content) > MAX_WORD_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_WORD_BYTES / 1e6:g} MB.", "Split it.")
    return parse(path.name, format, content)

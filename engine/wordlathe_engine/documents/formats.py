"""Choosing a file's format, and reading it."""

import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from wordlathe_engine.documents.source import Source
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice, decode_text, read_bytes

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
    "docx": Format("word", "WordDocument", (".docx",)),
}
# Read as plain text, these would come out with their structure translated.
_OTHER_FORMATS = re.compile(
    r"\.(ass|ssa|sub|sbv|smi|lrc|ttml|dfxp|[ct]sv|doc|docm|dotx|epub|x?html?|jsonl?|od[tps]|pdf|pptx?|rtf|tex|rst|adoc"
    r"|xlf|xliff|sdlxliff|tmx|xlsx?|xml|ya?ml|toml|ini|properties|strings|stringsdict|xcstrings|resx|resw|rc|ts"
    r"|arb|ftl|mo|svg|ipynb|php|js|py)"
)
_PO_CHARSET = re.compile(rb'(?mi)^"Content-Type:[^"]*charset=(?!CHARSET|UTF|ASCII)([\w-]+)')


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


def read_source(path: Path, format: str, decoding: EncodingChoice | None = None) -> Source:
    if format == "docx":
        return parse(path.name, format, read_bytes(path, MAX_WORD_BYTES))
    data = read_bytes(path, MAX_TEXT_BYTES)
    decoding = decoding or EncodingChoice()
    if format == "po" and not decoding.encoding and (stated := _PO_CHARSET.search(data)):
        decoding = replace(decoding, encoding=stated[1].decode(), overrides_unicode=False)
    return parse(path.name, format, decode_text(data, path.name, decoding).encode())

"""TMX 1.4, in which translation tools exchange their memories."""

import io
import re
import time
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from wordlathe_engine.documents.languages import language_name, nearest_code, standard_code
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_bytes
from wordlathe_engine.translation.memory import Memory, MemoryEntry
from wordlathe_engine.version import __version__

MAX_BYTES = 200_000_000
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CONTEXT = "x-context"
_DATE = "%Y%m%dT%H%M%SZ"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Imported(NamedTuple):
    taken: int
    older: int
    """Than what the memory has for the same sentence."""
    lacking: int
    """Units without both languages."""

    def __str__(self) -> str:
        return (
            f"Imported {self.taken:,} {'entry' if self.taken == 1 else 'entries'}."
            + f" Left out {self.older:,} for which the memory has a newer translation." * bool(self.older)
            + f" Left out {self.lacking:,} without both languages." * bool(self.lacking)
        )


def import_tmx(path: Path, memory: Memory) -> Imported:
    """All or nothing. A unit's inline tags give the markup that they stand for."""
    from lxml import etree  # type: ignore[import-untyped]

    entries, units, met = [], 0, set[str]()
    choices: dict[tuple[str, ...], tuple[str | None, str | None]] = {}
    stream = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        for _, unit in etree.iterparse(stream, tag="{*}tu", resolve_entities=False, remove_comments=True):
            units += 1
            texts = {
                each.get(_LANG) or each.get("lang", ""): _segment(each) for each in unit.iterfind("{*}tuv")
            }
            if (languages := tuple(texts)) not in choices:
                choices[languages] = _choose(languages, memory)
                met.update(languages)
            source, target = (texts.get(each, "") for each in choices[languages])
            if source and target:
                context = next((p.text for p in unit.iterfind("{*}prop") if p.get("type") == _CONTEXT), "")
                entries.append(MemoryEntry(source, target, context or "", _changed(unit)))
            unit.clear()
    except etree.XMLSyntaxError as error:
        raise UsageError(f"{path} is not a TMX file: {error.msg}.", "Export it again.") from None
    if not entries:
        has = f"It has {', '.join(sorted(met)[:12])}." if met else "Check that it is a TMX file."
        pair = f"{language_name(memory.source)} into {language_name(memory.target)}".strip()
        raise UsageError(f"{path} has no translations from {pair}.", has)
    taken = memory.add(entries)
    return Imported(taken, len(entries) - taken, units - len(entries))


def to_tmx(entries: Iterable[MemoryEntry], source: str, target: str) -> str:
    def variant(language: str, text: str) -> str:
        return f'<tuv xml:lang="{escape(language or "und")}"><seg>{_escaped(text)}</seg></tuv>'

    def unit(entry: MemoryEntry) -> str:
        context = f'<prop type="{_CONTEXT}">{_escaped(entry.context)}</prop>' if entry.context else ""
        return (
            f'<tu changedate="{time.strftime(_DATE, time.gmtime(entry.updated))}">'
            f"{context}{variant(source, entry.source)}{variant(target, entry.target)}</tu>\n"
        )

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="Wordlathe" creationtoolversion="{__version__}" segtype="sentence" '
        f'o-tmf="Wordlathe" adminlang="en" srclang="{escape(source or "und")}" datatype="plaintext"/>\n'
        f"<body>\n{''.join(map(unit, entries))}</body>\n</tmx>\n"
    )


def _choose(languages: tuple[str, ...], memory: Memory) -> tuple[str | None, str | None]:
    codes = {standard_code(each): each for each in languages}
    target = codes.pop(nearest_code(memory.target, codes) or "", None)
    source = nearest_code(memory.source, codes) if memory.source else next(iter(codes), None)
    return codes.get(source or "und"), target


def _segment(variant: Any) -> str:
    text = "".join(part for segment in variant.iterfind("{*}seg") for part in segment.itertext())
    return unicodedata.normalize("NFC", text.strip())


def _changed(unit: Any) -> float:
    """With no date it counts as older than anything that the user has confirmed."""
    try:
        stated = datetime.fromisoformat(unit.get("changedate") or unit.get("creationdate", ""))
        return max(1.0, stated.replace(tzinfo=UTC).timestamp())
    except ValueError:
        return 1.0


def _escaped(text: str) -> str:
    """XML has no way to write control characters."""
    return escape(_NOT_XML.sub("\ufffd", text), quote=False).replace("\r", "&#13;")

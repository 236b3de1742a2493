"""gettext catalogues. Empty translations are filled in and marked fuzzy; existing ones are kept."""

import re
from dataclasses import dataclass
from typing import Any

import polib

from wordlathe_engine.documents.languages import (
    base_code,
    is_known,
    language_name,
    plural_forms,
    standard_code,
)
from wordlathe_engine.documents.markup import find_marks, without_marks
from wordlathe_engine.documents.plain import prose_spans, unwrap
from wordlathe_engine.documents.source import Rewrites, Source, splice
from wordlathe_engine.errors import UsageError

_ACCELERATOR = re.compile(r"(?<![&A-Z]{2})(?<!&)&(?!#?\w+;)(?=[^\W_])|(?<!\S)_(?=[^\W_])")
_LONGEST_LABEL = 60
_ENTRY_LINE = re.compile(r'\s*(?:msg\w+(?:\[\d+\])?\s+)?"(?:[^"\\]|\\.)*"\s*|\s*(?:#.*)?')


@dataclass(frozen=True)
class _Message:
    text: str
    """Without its accelerator's sign."""
    accelerator: str
    """The sign and its letter, as in `&x` for `E&xit`."""
    spans: list[tuple[int, int]]
    passages: list[int]


class Gettext(Source):
    syntax = "gettext"

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name, content)
        catalogue = self._parse()
        self._language = standard_code(catalogue.metadata.get("Language", ""))
        self._plural_forms: str = catalogue.metadata.get("Plural-Forms", "")
        self._messages: dict[int, list[_Message]] = {}
        self._kept, self._has_plurals = 0, False
        for at, entry in enumerate(catalogue):
            if entry.obsolete or not entry.msgid:
                continue
            if entry.msgstr or any(entry.msgstr_plural.values()):
                self._kept += 1
                continue
            forms = filter(None, (entry.msgid, entry.msgid_plural))
            self._messages[at] = [self._take(text, f"line {entry.linenum or 1}") for text in forms]
            self._has_plurals |= bool(entry.msgid_plural)
        if self._kept:
            self.notices.append(
                f"Messages that already have a translation keep it; this file has {self._kept:,}."
            )

    def check_target(self, language: str) -> None:
        if self._kept and is_known(self._language) and base_code(self._language) != base_code(language):
            raise UsageError(
                f"{self.name} already holds translations into {language_name(self._language)}.",
                f"Translate into that language, or start {language_name(language)} from the .pot template.",
            )
        if self._has_plurals and not self._rule(language):
            raise UsageError(
                f"{self.name} has plurals, but no Plural-Forms header for {language_name(language)}.",
                "Add one, for example with msginit.",
            )

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        catalogue, rule = self._parse(), self._rule(language)
        count = _form_count(rule) or 2
        for at, messages in self._messages.items():
            own = [rewrites[passage] for message in messages for passage in message.passages]
            if not any(own):
                continue
            entry, texts = catalogue[at], [_rewrite(message, rewrites) for message in messages]
            if entry.msgid_plural:
                singular = {1: None, 6: 1}.get(count, 0)  # Arabic's first form is for zero.
                entry.msgstr_plural = {form: texts[form != singular] for form in range(count)}
            else:
                entry.msgstr = texts[0]
            is_reviewed = all(each and each.is_reviewed for each in own) and len(texts) in (1, count)
            entry.flags = ["fuzzy"] * (not is_reviewed) + [flag for flag in entry.flags if flag != "fuzzy"]
        if base_code(self._language) != base_code(language):
            catalogue.metadata["Language"] = language.replace("-", "_")
        catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"
        if rule:
            catalogue.metadata["Plural-Forms"] = rule
        return str(catalogue).encode()

    def _rule(self, language: str) -> str:
        is_own = not is_known(self._language) or base_code(self._language) == base_code(language)
        stated = self._plural_forms if is_own and _form_count(self._plural_forms) else ""
        return stated or plural_forms(language) or ""

    def _parse(self) -> Any:
        text = self.content.decode()
        try:
            for number, line in enumerate(text.split("\n"), 1):
                if not _ENTRY_LINE.fullmatch(line):  # polib would drop the end of an unclosed string.
                    raise ValueError(f"line {number} is not part of a message")
            # polib opens its argument if that names a file, which a text ending in a line break does not.
            catalogue = polib.pofile(text + "\n", encoding="utf-8")
        except (OSError, ValueError) as error:
            raise UsageError(f"{self.name} is damaged: {error}.", "Check it with msgfmt.") from None
        if not catalogue:
            raise UsageError(f"{self.name} has no messages.", "Check that it is a gettext catalogue.")
        return catalogue

    def _take(self, text: str, place: str) -> _Message:
        accelerator = ""
        if len(text) <= _LONGEST_LABEL:
            signs = list(_ACCELERATOR.finditer(without_marks(text, find_marks(text, "gettext"))))
            if len(signs) == 1:
                at = signs[0].start()
                text, accelerator = text[:at] + text[at + 1 :], text[at : at + 2]
        spans = prose_spans(text)
        return _Message(text, accelerator, spans, [self.add(unwrap(text[a:b]), place) for a, b in spans])


def _form_count(rule: str) -> int:
    stated = re.search(r"nplurals\s*=\s*([1-9])\b", rule)
    return int(stated[1]) if stated else 0


def _rewrite(message: _Message, rewrites: Rewrites) -> str:
    own = (rewrites[passage] for passage in message.passages)
    text = splice(message.text, message.spans, [each and each.text for each in own])
    if not message.accelerator:
        return text
    sign, letter = list(message.accelerator)
    prose = without_marks(text, find_marks(text, "gettext"))
    found = re.search(re.escape(letter), prose, re.IGNORECASE) or re.search(r"[^\W\d_]", prose)
    return text[: found.start()] + sign + text[found.start() :] if found else f"{text} ({sign}{letter})"

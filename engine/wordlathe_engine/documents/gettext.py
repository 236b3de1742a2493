"""gettext catalogues. Empty and fuzzy translations are offered; whatever nobody confirmed is marked fuzzy."""

import re
import time
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import polib

from wordlathe_engine.documents.gettext_message import Accelerators, PoMessage
from wordlathe_engine.documents.gettext_rules import MOST_FORMS, counts_by_form, format_fault
from wordlathe_engine.documents.languages import (
    base_code,
    is_known,
    language_name,
    plural_forms,
    standard_code,
)
from wordlathe_engine.documents.markup import has_prose
from wordlathe_engine.documents.plain import unwrap
from wordlathe_engine.documents.source import Fault, Note, Rewrites, Source
from wordlathe_engine.errors import UsageError

_ENTRY_LINE = re.compile(r'\s*(?:msg\w+(?:\[\d+\])?\s+)?"(?:[^"\\]|\\.)*"\s*|\s*(?:#.*)?')
_SINGULAR = -1
_EXAMPLES = 4
_ENDS = (str.startswith, str.endswith)
_TEMPLATE_VALUE = re.compile(r"$|PACKAGE VERSION|FULL NAME|LANGUAGE <")


@dataclass(frozen=True)
class _Form:
    """A message's source, for one of its translations. Which are needed depends on the language."""

    message: PoMessage
    passages: list[int]
    entry: Any
    number: int
    draft: str
    """As the file has it."""


class Gettext(Source):
    syntax = "gettext"
    has_rules = True

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name, content)
        catalogue = self._parse()
        self._language = standard_code(catalogue.metadata.get("Language", ""))
        self._plural_forms: str = catalogue.metadata.get("Plural-Forms", "")
        self._accelerators = Accelerators(entry.msgid for entry in catalogue)
        self._forms: dict[int, dict[int, _Form]] = {}
        self._form_of: list[_Form] = []
        self._kept, self._drafts, self._has_plurals = 0, 0, False
        for at, entry in enumerate(catalogue):
            if entry.obsolete or not entry.msgid:
                continue
            is_translated = bool(entry.msgstr or any(entry.msgstr_plural.values()))
            if is_translated and not entry.fuzzy:
                self._kept += 1
                continue
            self._drafts += is_translated
            self._has_plurals |= bool(entry.msgid_plural)
            numbers = range(_SINGULAR, MOST_FORMS if entry.msgid_plural else 0)
            self._forms[at] = {number: self._take(entry, number) for number in numbers}
        if self._kept:
            self.notices.append(
                f"Messages that already have a translation keep it; this file has {self._kept:,}."
            )
        if self._drafts:
            self.notices.append(f"Fuzzy translations stay until you review them; it has {self._drafts:,}.")

    def check_target(self, language: str) -> None:
        is_begun = self._kept or self._drafts
        if is_begun and is_known(self._language) and base_code(self._language) != base_code(language):
            raise UsageError(
                f"{self.name} already holds translations into {language_name(self._language)}.",
                f"Translate into that language, or start {language_name(language)} from the .pot template.",
            )
        if self._has_plurals and not self._rule(language):
            raise UsageError(
                f"{self.name} has plurals, but no Plural-Forms header for {language_name(language)}.",
                "Add one, for example with msginit.",
            )

    def unneeded(self, language: str) -> set[int]:
        return {
            passage
            for forms in self._forms.values()
            if len(forms) > 1
            for number in forms.keys() - self._numbers(forms[_SINGULAR].entry, language)
            for passage in forms[number].passages
        }

    def faults(self, passage: int, translation: str, language: str) -> list[Fault]:
        fault = _fault(self._form_of[passage], self.passages[passage], translation)
        return [Fault("format", f"{fault} The message stays fuzzy.")] if fault else []

    def describe(self, passage: int, translation: str, language: str) -> str:
        form = self._form_of[passage]
        numbers, counts = self._numbers(form.entry, language), counts_by_form(self._rule(language))
        facts = []
        if form.entry.msgid_plural and counts and form.number in numbers:
            at = numbers.index(form.number)
            examples = ", ".join(map(str, counts[at][:_EXAMPLES])) + "…" * (len(counts[at]) > _EXAMPLES)
            facts.append(f"Plural form {at + 1} of {len(counts)}" + f", for {examples}" * bool(examples))
        if form.message.original.strip() != self.passages[passage]:
            facts.append(f"Whole message: {form.message.original.strip()[:400]}")
        return "\n".join(facts)

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        catalogue = self._parse()
        for at, forms in self._forms.items():
            self._fill(catalogue[at], [forms[n] for n in self._numbers(catalogue[at], language)], rewrites)
        self._write_header(catalogue, language)
        return str(catalogue).encode()

    def _fill(self, entry: Any, forms: list[_Form], rewrites: Rewrites) -> None:
        own = [each for form in forms for passage in form.passages if (each := rewrites[passage])]
        if not own:
            return
        texts, is_sound = [], True
        for form in forms:
            parts = [(each := rewrites[passage]) and each.text for passage in form.passages]
            is_untouched = form.draft.strip() and parts == [self.notes[form.passages[0]].draft]
            ends_agree = all(test(form.draft, "\n") == test(form.message.text, "\n") for test in _ENDS)
            texts.append(text := form.draft if is_untouched and ends_agree else form.message.rewrite(parts))
            is_sound &= bool(text.strip()) and not _fault(form, form.message.original, text)
            is_sound &= all(
                part or not has_prose(self.passages[at], "gettext")
                for part, at in zip(parts, form.passages, strict=True)
            )
        if entry.msgid_plural:
            entry.msgstr_plural = dict(enumerate(texts))
        else:
            entry.msgstr = texts[0]
        is_reviewed = is_sound and all(each.is_reviewed for each in own)
        entry.flags = ["fuzzy"] * (not is_reviewed) + [flag for flag in entry.flags if flag != "fuzzy"]
        if is_reviewed:
            entry.previous_msgctxt = entry.previous_msgid = entry.previous_msgid_plural = None

    def _write_header(self, catalogue: Any, language: str) -> None:
        """Where a template has no value, these are msginit's."""
        header = catalogue.metadata
        catalogue.metadata_is_fuzzy = False
        for field, value in (
            ("Project-Id-Version", PurePath(self.name).stem or "messages"),
            ("Last-Translator", "Automatically generated"),
            ("Language-Team", "none"),
            ("MIME-Version", "1.0"),
        ):
            if _TEMPLATE_VALUE.match(header.get(field, "")):
                header[field] = value
        if base_code(self._language) != base_code(language):
            header["Language"] = language.replace("-", "_")
        header["PO-Revision-Date"] = time.strftime("%Y-%m-%d %H:%M%z")
        header["Content-Type"] = "text/plain; charset=UTF-8"
        header["Content-Transfer-Encoding"] = "8bit"
        header.pop("Plural-Forms", None)
        if rule := self._rule(language):
            header["Plural-Forms"] = rule

    def _numbers(self, entry: Any, language: str) -> list[int]:
        """For each of the language's forms, the one of ours that it is translated from."""
        if not entry.msgid_plural:
            return [_SINGULAR]
        counts = counts_by_form(self._rule(language)) or ((1,), (2,))
        # Russian's form for 1 is also that for 21, so it cannot do without the number.
        has_number = not format_fault(entry.msgid_plural, entry.msgid, entry.flags)
        return [
            _SINGULAR if 1 in own and len(counts) > 1 and (has_number or len(own) <= 2) else at
            for at, own in enumerate(counts)
        ]

    def _rule(self, language: str) -> str:
        is_own = not is_known(self._language) or base_code(self._language) == base_code(language)
        stated = self._plural_forms if is_own and counts_by_form(self._plural_forms) else ""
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

    def _take(self, entry: Any, number: int) -> _Form:
        draft = entry.msgstr
        if entry.msgid_plural and any(entry.msgstr_plural.values()):
            numbers = self._numbers(entry, self._language)
            draft = entry.msgstr_plural.get(numbers.index(number), "") if number in numbers else ""
        original = entry.msgid if number == _SINGULAR else entry.msgid_plural
        message = PoMessage.read(original, self._accelerators, is_whole=bool(draft.strip()))
        shown = PoMessage.read(draft, self._accelerators, is_whole=True) if message.accelerator else None
        if shown and shown.accelerator:
            message = replace(message, accelerator=shown.accelerator)
        form = _Form(message, [], entry, number, draft)
        context = f"Context: {entry.msgctxt}" if entry.msgctxt else ""
        files = " ".join(":".join(filter(None, place)) for place in entry.occurrences[:2])
        note = Note(
            (entry.msgctxt or "") + f" [{number}]" * (number != _SINGULAR),
            "\n".join(filter(None, (context, entry.comment, entry.tcomment, files))),
            (shown.text if shown else draft).strip(),
            "It is marked fuzzy"
            + f", and was made for “{entry.previous_msgid}”" * bool(entry.previous_msgid),
        )
        for start, end in message.spans:
            text = message.text[start:end]
            form.passages.append(self.add(text if note.draft else unwrap(text), f"line {entry.linenum or 1}"))
            self.notes[form.passages[-1]] = note
            self._form_of.append(form)
        return form


def _fault(form: _Form, source: str, translation: str) -> str:
    """The singular may also name the number that only the plural does in the source."""
    entry = form.entry
    fault = format_fault(source, translation, entry.flags)
    is_like_plural = (
        fault and entry.msgid_plural and not format_fault(entry.msgid_plural, translation, entry.flags)
    )
    return "" if is_like_plural else fault

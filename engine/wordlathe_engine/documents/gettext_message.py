"""One gettext message: where its prose is, and how to put a translation back around its syntax."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wordlathe_engine.documents.markup import find_marks, without_marks
from wordlathe_engine.documents.plain import prose_spans
from wordlathe_engine.documents.source import splice

_LONGEST_LABEL = 80
# Not an entity, the `&&` that stands for the sign itself, or a name such as Q&A.
_AMPERSAND = re.compile(r"(?<!&)(?!(?<=[A-Z])&[A-Z]+s?\b)&(?!#?\w+;)(?=[^\W_])")
_UNDERSCORE = re.compile(r"(?<![\w-])_(?=[^\W_]+(?!\w))")
_SPLIT_WORD = re.compile(r"(?<![\w$%{(<`'\"./=-])([^\W\d_]+)_([^\W\d_]+)(?![\w(=]|\.\w)")
_IN_ANGLES = re.compile(r"<((?!br>|hr>)[^\W_][\w .'-]+)>")
_ICU_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,")
_ICU_TOKEN = re.compile(rf"{_ICU_CHOICE.pattern}|[{{}}]")
_NARROWEST_WRAP = 60


class Accelerators:
    """Tells `Pre_ferences` from `user_id` by what the rest of the catalogue does."""

    def __init__(self, messages: Iterable[str]) -> None:
        texts = list(messages)
        self._words = set(re.findall(r"\w+", " ".join(texts).lower()))
        self._are_common = 20 * sum(bool(_UNDERSCORE.search(text)) for text in texts) > max(len(texts), 60)

    def find(self, text: str) -> int | None:
        """Where the sign is, if there is exactly one."""
        if len(text) > _LONGEST_LABEL or not ("&" in text or "_" in text):
            return None
        prose = without_marks(text, find_marks(text, "gettext"))
        # In a sentence that starts in lower case, `_build` is a name.
        is_capitalised = text.lstrip("_")[:1].isupper()
        patterns = (_AMPERSAND, _UNDERSCORE) if is_capitalised or self._are_common else (_AMPERSAND,)
        signs = [match.start() for pattern in patterns for match in pattern.finditer(prose)]
        if not signs and is_capitalised and text.count("_") == 1 and (word := _SPLIT_WORD.search(text)):
            joined, is_label = word[1] + word[2], not text.endswith((".", "\n")) and "%" not in text
            if joined.istitle() or (
                joined.islower() and is_label and (self._are_common or joined in self._words)
            ):
                signs = [word.end(1)]
        return signs[0] if len(signs) == 1 else None


@dataclass(frozen=True)
class PoMessage:
    original: str
    text: str
    """Without its accelerator's sign, and with `&` for `&&`."""
    accelerator: str
    """The sign and its letter, as in `&x` for `E&xit`."""
    spans: list[tuple[int, int]]

    @classmethod
    def read(cls, original: str, accelerators: Accelerators, is_whole: bool = False) -> PoMessage:
        text, accelerator = original, ""
        if (at := accelerators.find(text)) is not None:
            text, accelerator = text[:at] + text[at + 1 :], text[at : at + 2]
        if len(text) <= _LONGEST_LABEL and text[:1].isupper():
            text = text.replace(" && ", " & ")
        if is_whole:
            spans = [(len(text) - len(text.lstrip()), len(text.rstrip()))]
        elif named := _IN_ANGLES.fullmatch(text):
            spans = [named.span(1)]
        else:
            spans = [(at + a, at + b) for at, end in _outside_icu(text) for a, b in prose_spans(text[at:end])]
            # After a brace, `#` is the count and not a bullet.
            spans = [(a - 2 * text.endswith("{# ", 0, a), b) for a, b in spans]
        return cls(original, text, accelerator, spans)

    def rewrite(self, translations: Sequence[str | None]) -> str:
        wrapped = [
            each and self._wrap(each, *span) for each, span in zip(translations, self.spans, strict=True)
        ]
        if (text := splice(self.text, self.spans, wrapped)) == self.text:
            return self.original
        if self.accelerator.startswith("&") or self.original.count("&&") > self.text.count("&&"):
            text = text.replace(" & ", " && ")
        return self._with_accelerator(text) if self.accelerator else text

    def _wrap(self, translation: str, start: int, end: int) -> str:
        """What was wrapped for a terminal is wrapped again, under the same indent."""
        lead = self.text[self.text.rfind("\n", 0, start) + 1 : start]
        lines = (lead + self.text[start:end]).split("\n")
        if len(lines) == 1 or "\n" in translation:
            return translation
        return textwrap.fill(
            translation,
            max(_NARROWEST_WRAP, *map(len, lines)),
            initial_indent=lead,
            subsequent_indent=lines[1].removesuffix(lines[1].lstrip()),
            break_long_words=False,
            break_on_hyphens=False,
        ).removeprefix(lead)

    def _with_accelerator(self, text: str) -> str:
        sign, letter = list(self.accelerator)
        pattern = _AMPERSAND if sign == "&" else re.compile("_")
        if len(pattern.findall(text)) > len(pattern.findall(self.text)):
            return text  # The translator chose one.
        prose = without_marks(text, find_marks(text, "gettext"))
        places = (rf"\b{re.escape(letter)}", re.escape(letter), r"[^\W\d_]")
        found = next(filter(None, (re.search(each, prose, re.IGNORECASE) for each in places)), None)
        if found and found[0] < "\u0e00":  # Scripts from Thai on are not typed a letter at a time.
            return text[: found.start()] + sign + text[found.start() :]
        label = text.rstrip(".…:： ")
        return f"{label}({sign}{letter.upper()}){text[len(label) :]}"


def _outside_icu(text: str) -> list[tuple[int, int]]:
    """The stretches of prose around and inside the choices of ICU's MessageFormat."""
    if not _ICU_CHOICE.search(text) or text.count("{") != text.count("}"):
        return [(0, len(text))]
    stretches, start, stack = [], 0, ["prose"]
    for token in _ICU_TOKEN.finditer(text):
        before = stack[-1]
        if token[0] != "}":
            stack.append("choice" if len(token[0]) > 1 else "prose" if before == "choice" else "argument")
        elif len(stack) > 1:
            stack.pop()
        if (before, stack[-1]) == ("prose", "choice"):
            stretches.append((start, token.start()))
        elif (before, stack[-1]) == ("choice", "prose"):
            start = token.end()
    return [*stretches, (start, len(text))]

"""What msgfmt, and the program that shows a message, demand of its translation."""

import gettext
import re
from collections.abc import Sequence
from functools import cache
from itertools import count

from wordlathe_engine.documents.markup import NUMBERED, find_marks

MOST_FORMS = 6
_PRINTF = re.compile(
    r"%%|%(?:\((?P<name>[^()]*)\)|(?P<number>\d+)\$)?[-+#0 ']*(?P<width>[\d.*$]*)"
    r"(?P<type><\w+>|(?:hh|ll|[hlLqjzt])?.?)",
    re.DOTALL,
)
_BRACES = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")
_PATTERNS = {
    **dict.fromkeys(("python-brace", "perl-brace", "csharp", "java", "rust", "c++"), _BRACES),
    **dict.fromkeys(
        ("qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"), re.compile(r"%L?(?:\d\d?|n)")
    ),
    **dict.fromkeys(("scheme", "lisp"), re.compile(r"~.?")),
    "sh": re.compile(r"\$\{?\w*\}?"),
}
_ARGUMENT = re.compile(rf"{NUMBERED}|(?<=\{{)\s*\w+(?=\s*[,:!}}])")


def format_fault(source: str, translation: str, flags: Sequence[str]) -> str:
    """Empty when the two take the same arguments."""
    for language in [flag[:-7] for flag in flags if flag.endswith("-format") and flag[:3] != "no-"] or [""]:
        wanted, found = _arguments(source, language), _arguments(translation, language)
        if lost := [text for key, text in wanted.items() if key not in found]:
            return f"It lacks {' '.join(lost)}, or has it out of order."
        if added := [text for key, text in found.items() if key not in wanted]:
            return f"It has {' '.join(added)}, which the program does not fill in."
    return ""


def _arguments(text: str, language: str) -> dict[object, str]:
    """Each as it is written, by what identifies it."""
    if not language:  # Only what is plainly a placeholder.
        marks = [text[start:end] for start, end, _ in find_marks(text, "gettext")]
        printf = " ".join(mark for mark in marks if mark[0] == "%" and not re.fullmatch(NUMBERED, mark))
        named: dict[object, str] = {each.strip(): each.strip() for each in _ARGUMENT.findall(text)}
        unpaired: dict[object, str] = {"{}": "a lone brace"} if text.count("{") != text.count("}") else {}
        return _printf_arguments(printf, "") | named | unpaired
    if language not in _PATTERNS:
        return _printf_arguments(text, language)
    if language == "java":  # An apostrophe starts a quotation, in which nothing is filled in.
        text = re.sub(r"'[^']*(?:'|$)", "", text)
    order = count()
    tokens = (token for token in _PATTERNS[language].findall(text) if token not in ("{{", "}}"))
    return {(token, next(order)) if token[:2] in ("{}", "{:") else token: token for token in tokens}


def _printf_arguments(text: str, language: str) -> dict[object, str]:
    arguments: dict[object, str] = {}
    directives, order = [match for match in _PRINTF.finditer(text) if match[0] != "%%"], count(1)
    for match in directives:
        which = match["name"] or int(match["number"] or next(order))
        arguments[which, match["type"], match["width"].count("*")] = match[0]
    numbered = [match[0] for match in directives if match["number"]]
    if numbered and (len(numbered) < len(directives) or language == "python"):
        arguments["mixed"] = numbered[0]
    return arguments


@cache
def counts_by_form(rule: str) -> tuple[tuple[int, ...], ...]:
    """The numbers up to 200 that take each form of a Plural-Forms rule. Empty for a faulty rule."""
    stated = re.search(r"nplurals\s*=\s*(\d)\s*;\s*plural\s*=([^;]+)", rule)
    if not stated or int(stated[1]) > MOST_FORMS:
        return ()
    try:
        choose = gettext.c2py(stated[2].strip())
        chosen = [choose(n) for n in range(201)]
    except ValueError, ArithmeticError:
        return ()
    forms = range(int(stated[1]))
    is_valid = all(form in forms for form in chosen)
    return (
        tuple(tuple(n for n, each in enumerate(chosen) if each == form) for form in forms) if is_valid else ()
    )

"""Finding what must come through a translation unchanged: tags, code, links, placeholders and emoji."""

import re
from functools import cache
from typing import Literal, NamedTuple, cast

type Syntax = Literal["text", "markdown", "subtitles", "gettext", "docx"]
# A "word" takes part in the grammar, as a placeholder does. An "ornament" only stands beside it.
type Kind = Literal["word", "ornament", "open", "close"]


class Mark(NamedTuple):
    start: int
    end: int
    kind: Kind


# Repeats are bounded, so that a line of unclosed brackets costs linear time.
_PICTURE = "\U0001f000-\U0001faff\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff"
_EMOJI = f"(?:[{_PICTURE}]|[^\\s](?=\ufe0f))[{_PICTURE}\ufe0f\u200d\u20e3\U000e0020-\U000e007f]*"
_URL = r"\b(?:[a-z]{2,9}://|www\.)(?:[^\s<>()\[\]]|\([^\s()]{0,99}\))+(?<![.,;:!?'\"”’*_])"
_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
_BRACES = r"\{\{[^{}]{0,200}\}\}|[$%#]?\{[^{}]{0,80}\}"
_PRINTF = (
    r"%(?:\(\w{1,60}\)|\d\$)?[-+#0']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlzjtL])?[a-zA-Z@]"
)
NUMBERED = r"%L?\d{1,2}(?![\d$a-z]|\.[\d*])"
_NAMES = r"\$[A-Za-z_]\w*|(?<![\w-])--[a-z][\w-]*|\b[^\W_]{1,40}(?:_[^\W_]+)+"
_ENTITY = r"&(?:[A-Za-z]\w{1,30}|#\w{1,8});"
_LABEL = r"(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,500}"
_DESTINATION = r"\((?:[^()]|\([^()]{0,200}\)){0,2000}\)|\[[^\[\]]{0,200}\]"
_FORMATTING = (
    "(?i:[abcipqsuv]|abbr|big|cite|del|div|em|font|h[1-6]|ins|lang|li|mark|rt|ruby|small|span|strong|su[bp])"
)

# Every rule below needs one of these, and most sentences have none.
_SIGN_OF_A_MARK = re.compile(rf"[<`\[\]\\{{$%@_*~&#:\ufe0f{_PICTURE}]|--|www\.")

type Rules = list[tuple[Kind, str]]
_TAGS: Rules = [
    ("ornament", r"<(?:br|hr|img|wbr)\b[^<>]{0,2000}>|<\w[^<>]{0,2000}/>|<!--.{0,2000}?-->"),
    ("word", r"<(?P<verbatim>code|kbd|tt)>.{0,500}?</(?P=verbatim)>"),
    ("close", rf"</{_FORMATTING}>"),
    ("open", rf"<{_FORMATTING}(?:[ .][^<>]{{0,2000}})?>"),
    ("word", r"</?[A-Za-z][^<>\s]{0,60}(?:\s[^<>=]{1,60}=[^<>]{0,2000})?>"),  # Such as <Enter> or <file>.
]
_EVERYWHERE: Rules = [
    ("word", f"{_URL}|{_EMAIL}|{_BRACES}|(?<![\\d%]){_PRINTF}|{_NAMES}"),
    ("ornament", _EMOJI),
]
_RULES: dict[Syntax, Rules] = {
    "text": [("word", r"`[^`]{1,200}`"), *_TAGS],
    "markdown": [
        ("word", r"(?<!`)(?P<ticks>`{1,9})(?!`).{1,2000}?(?<!`)(?P=ticks)(?!`)"),
        ("word", rf"<[a-z]{{2,9}}:[^\s<>]+>|<{_EMAIL}>|\\[!-/:-@\[-`{{-~]|{_ENTITY}"),
        ("word", r"\$\$[^$]{1,2000}\$\$|\$(?=\S)[^$]{1,200}(?<=\S)\$(?!\d)"),
        ("ornament", r"\[\^[^\]\s]{1,60}\]:?|^\[[ xX]\](?= )|\[![A-Z]+\]|\{#[\w-]+\}|(?<!\w):[a-z_+]{2,40}:"),
        ("word", rf"\[{_LABEL}\]\[\]"),
        ("open", rf"!?\[(?={_LABEL}\](?:{_DESTINATION}))"),
        ("close", rf"\](?:{_DESTINATION})"),
        ("word", r"\[\[[^\[\]]{1,200}\]\]|!?\[(?:[^\[\]\s]{1,200}|`[^`]{1,200}`)\]"),  # A name, as in [TOC].
        *_TAGS,
        ("open", r"(?<![^\s(\[>“\"'—/-])(?:\*{1,3}|_{1,3}|~~)(?=[^\s*_~.,;:!?)])"),
        ("close", r"(?<=\S)(?:\*{1,3}|_{1,3}(?![^\W_])|~~)"),
    ],
    "subtitles": [("ornament", r"\{\\[^{}]{0,200}\}|<\d[\d:.]{1,12}>"), ("word", _ENTITY), *_TAGS],
    "gettext": [
        ("word", rf"%%|%<\w+>|{_PRINTF}|{NUMBERED}|\$\d|{_ENTITY}|&&|`[^`]{{1,200}}`"),
        ("word", r"(?<![\w#])#(?![\w#])"),  # The count, in an ICU plural.
        *_TAGS,
    ],
    "docx": [("ornament", r"<\d+/>"), ("open", r"<\d+>"), ("close", r"</\d+>")],
}


@cache
def _scanner(syntax: Syntax) -> re.Pattern[str]:
    rules = _RULES[syntax] + _EVERYWHERE
    return re.compile("|".join(f"(?P<{kind}_{at}>{rule})" for at, (kind, rule) in enumerate(rules)))


def find_marks(text: str, syntax: Syntax) -> list[Mark]:
    if not _SIGN_OF_A_MARK.search(text):
        return []
    return [
        Mark(match.start(), match.end(), cast(Kind, str(match.lastgroup).partition("_")[0]))
        for match in _scanner(syntax).finditer(text)
    ]


def without_marks(text: str, marks: list[Mark], word: str = " ") -> str:
    """`text` at the same length, with `word` for each character of a word mark and spaces for the others."""
    parts, at = [], 0
    for start, end, kind in marks:
        parts += [text[at:start], (word if kind == "word" else " ") * (end - start)]
        at = end
    return "".join(parts) + text[at:]


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def has_prose(text: str, syntax: Syntax) -> bool:
    return has_letters(without_marks(text, find_marks(text, syntax)))

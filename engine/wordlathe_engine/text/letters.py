"""Which characters make up words."""

import unicodedata
from functools import cache

_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH",
    "IDEOGRAPHIC",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
)


@cache
def is_word_letter(character: str) -> bool:
    """Whether it belongs to a word in a script that puts spaces between words."""
    return (
        bool(character)
        and unicodedata.category(character)[0] in "LMN"
        and not unicodedata.name(character, "").startswith((*_UNSPACED_SCRIPTS, "VARIATION"))
    )


def lower_case(text: str) -> str:
    """At the same length, so that positions carry over."""
    return text.replace("İ", "i").lower()

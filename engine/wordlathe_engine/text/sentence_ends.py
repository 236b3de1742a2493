"""Where sentences end, in time that grows only with the text's length."""

import re

# The splitter slows down on one very long paragraph, so it is given this much at a time.
_STRETCH = 20_000
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:approx|appx|ca|est|max|min|avg|incl|excl|ext|tel|nos?|nr|figs?|eq|ch|sec|vol|pp?|ref|ver|rev)\.\s+$",
    re.IGNORECASE,
)


def sentence_ends(text: str, language: str) -> list[int]:
    """All but the last."""
    from sentencex import get_sentence_boundaries

    ends, start = list[int](), 0
    while start < len(text):
        found = get_sentence_boundaries(language, text[start : start + _STRETCH])
        whole = [start + sentence["end_index"] for sentence in found[:-1]]
        ends += whole
        start = whole[-1] if whole and start + _STRETCH < len(text) else start + _STRETCH
    return [end for start, end in zip([0, *ends], ends, strict=False) if not _runs_on(text, start, end)]


def _runs_on(text: str, start: int, end: int) -> bool:
    """No list has every abbreviation, but a writer who uses capitals starts each sentence with one."""
    before, following = text[max(start, end - 16) : end], text[end : end + 24].partition(" ")[0]
    if "\n" in before[-2:] or not before.rstrip().endswith("."):
        return False
    if following[:1].isdigit():
        return bool(_BEFORE_A_NUMBER.search(before))
    is_plain_word = following.rstrip(",.;:!?").replace("-", "").isalpha() and following.islower()
    return is_plain_word and not text[max(0, start - 200) : end].islower()

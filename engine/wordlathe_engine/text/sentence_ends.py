"""Where sentences end, in time that grows only with the text's length."""

# The splitter slows down on one very long paragraph, so it is given this much at a time.
_STRETCH = 20_000


def sentence_ends(text: str, language: str) -> list[int]:
    """All but the last."""
    from sentencex import get_sentence_boundaries

    ends, start = list[int](), 0
    while start < len(text):
        found = get_sentence_boundaries(language, text[start : start + _STRETCH])
        whole = [start + sentence["end_index"] for sentence in found[:-1]]
        ends += whole
        start = whole[-1] if whole and start + _STRETCH < len(text) else start + _STRETCH
    return ends

"""Telling Word a paragraph's language, which decides its spelling checks, hyphenation and direction."""

from functools import cache

from wordlathe_engine.documents.languages import base_code, likely_tag
from wordlathe_engine.documents.word_paragraph import Element, W

_RIGHT_TO_LEFT = ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo")
# The schema fixes the order of properties, and Word holds a file to it.
_AFTER_LANG = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")
_AFTER_RTL = ("cs", "em", "lang", *_AFTER_LANG)
_BEFORE_BIDI = (
    "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs "
    "suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN"
)


def set_language(paragraph: Element, language: str) -> None:
    if not language:
        return
    slot, tag = _proofing(language)
    is_right_to_left = slot == "bidi"
    for run in paragraph.iter(W + "r"):
        if run.find(W + "t") is not None and next(run.iterancestors(W + "p")) is paragraph:
            properties = _first_child(run, "rPr")
            _child(properties, "lang", _AFTER_LANG).set(W + slot, tag)
            if is_right_to_left or properties.find(W + "rtl") is not None:
                _child(properties, "rtl", _AFTER_RTL).set(W + "val", str(int(is_right_to_left)))
    if is_right_to_left or paragraph.find(f"{W}pPr/{W}bidi") is not None:
        properties = _first_child(paragraph, "pPr")
        later = {each.tag.removeprefix(W) for each in properties} - set(_BEFORE_BIDI.split())
        _child(properties, "bidi", tuple(later)).set(W + "val", str(int(is_right_to_left)))


@cache
def _proofing(language: str) -> tuple[str, str]:
    """Word keeps three languages for a run, each for its own scripts, and wants a region with each."""
    script, region = likely_tag(language)
    slot = (
        "bidi"
        if script in _RIGHT_TO_LEFT
        else "eastAsia"
        if base_code(language) in ("zh", "ja", "ko")
        else "val"
    )
    has_two_scripts = base_code(language) in ("sr", "az", "uz", "bs")
    return slot, "-".join(filter(None, (base_code(language), script * has_two_scripts, region)))


def _first_child(parent: Element, name: str) -> Element:
    if (child := parent.find(W + name)) is None:
        parent.insert(0, child := parent.makeelement(W + name))
    return child


def _child(parent: Element, name: str, before: tuple[str, ...]) -> Element:
    if (child := parent.find(W + name)) is None:
        at = next((at for at, each in enumerate(parent) if each.tag.removeprefix(W) in before), len(parent))
        parent.insert(at, child := parent.makeelement(W + name))
    return child

"""Rewording a source sentence so that its translation has the glossary's terms."""

import re
from collections.abc import Callable
from dataclasses import replace

from wordlathe_engine.documents.source import splice
from wordlathe_engine.translation.glossary import Use, is_rendered
from wordlathe_engine.translation.masking import Kept, Masked

UNSAMPLED = {"sampling_topk": 1, "sampling_topp": 1.0, "sampling_temperature": 1.0, "prefix_bias_beta": 0.0}
_LEAST_LENGTH, _MOST_LENGTH = 0.7, 1.6
_MOST_COPIED = 0.4


def with_renderings(mask: Masked, uses: list[Use]) -> Masked:
    """A model copies a word that is in the target language already, and fits the sentence around it."""
    return replace(mask, text=_replace_uses(mask.text, uses, lambda use: _rendering(mask, use)))


def with_stand_ins(mask: Masked, uses: list[Use]) -> Masked:
    kept = dict(mask.kept)

    def stand_in(use: Use) -> str:
        rendering = _rendering(mask, use)
        kept[name := f"{mask.letter}{len(kept) + 1}"] = Kept(
            mask.capitals(rendering) if mask.capitals else rendering
        )
        return name

    return replace(mask, text=_replace_uses(mask.text, uses, stand_in), kept=kept)


def follows(mask: Masked, output: str, uses: list[Use], unsteered: str) -> bool:
    """Whether it has every term, without having lost a part or been left in the source language."""
    if not mask.is_intact(output):
        return False
    text = mask.restore(output, {})
    slack = sum(len(use.term.renderings[0]) + use.end - use.start for use in uses)
    terms = " ".join(rendering for use in uses for rendering in use.term.renderings)
    source = _words(mask.stand_ins.sub("", mask.text)) - _words(terms) - _words(unsteered)
    return (
        all(is_rendered(use.term, text) for use in uses)
        and _LEAST_LENGTH * len(unsteered) - slack / 2 <= len(output) <= _MOST_LENGTH * len(unsteered) + slack
        and len(source & _words(output)) <= _MOST_COPIED * len(source)
    )


def _rendering(mask: Masked, use: Use) -> str:
    rendering = use.term.renderings[0]
    return rendering[0].upper() + rendering[1:] if use.start == 0 and mask.text[0].isupper() else rendering


def _replace_uses(text: str, uses: list[Use], replacement: Callable[[Use], str]) -> str:
    return splice(text, [(use.start, use.end) for use in uses], list(map(replacement, uses)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]{2,}", text.casefold()))

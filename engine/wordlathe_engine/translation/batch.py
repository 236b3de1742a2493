"""Translating one batch of sentences, with fallbacks that bring all their markup through."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from wordlathe_engine.documents.languages import sentence_gap
from wordlathe_engine.documents.markup import has_letters
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.run import Output
from wordlathe_engine.translation.decoding import Decoder, Waiting
from wordlathe_engine.translation.masking import Masked, Masker

# "pieces": the model dropped a stand-in, so the words between them were translated apart.
# "copied": the model can read none of the words.
Method: TypeAlias = Literal["whole", "pieces", "copied"]
_EDGES = re.compile(r"([\s,.:;!?)]*)(.*?)(\s*)", re.DOTALL)


@dataclass(frozen=True)
class Translation:
    text: str
    confidence: float = 1.0
    was_cut_short: bool = False
    method: Method = "whole"
    others: tuple[str, ...] = ()
    """The other hypotheses, when the options ask for several."""
    recipe: str = ""


class _Draft(NamedTuple):
    texts: list[str]
    """Best first, and still masked."""
    outputs: list[Output]
    method: Method = "whole"


class Batch:
    def __init__(self, decoder: Decoder, masker: Masker, runner: Runner, recipe: str) -> None:
        self._decoder = decoder
        self._masker = masker
        self._runner = runner
        self._recipe = recipe

    def translate(self, sentences: Sequence[str]) -> Waiting[list[Translation]]:
        masks = [self._masker.mask(sentence) for sentence in sentences]
        drafts = yield from self._decode([mask.text if mask.has_words else "" for mask in masks])

        def broken() -> list[int]:
            return [
                at
                for at, mask in enumerate(masks)
                if mask.has_words and not mask.is_intact(drafts[at].texts[0])
            ]

        again = [at for at in broken() if masks[at].brackets]
        for at in again:
            masks[at] = self._masker.mask(sentences[at], use_brackets=False)
        redone = yield from self._decode([masks[at].text if masks[at].has_words else "" for at in again])
        for at, draft in zip(again, redone, strict=True):
            drafts[at] = draft
        again = broken()
        for at, draft in zip(again, (yield from self._in_pieces([masks[at] for at in again])), strict=True):
            drafts[at] = draft

        inner = list(dict.fromkeys(kept.inner for mask in masks for kept in mask.kept.values() if kept.inner))
        inners = dict(zip(inner, (yield from self.translate(inner)), strict=True)) if inner else {}
        return [self._finish(mask, draft, inners) for mask, draft in zip(masks, drafts, strict=True)]

    def _decode(self, texts: list[str]) -> Waiting[list[_Draft]]:
        decoder, gap = self._decoder, sentence_gap(self._decoder.direction.target)
        parts = [decoder.split(text) if text else [] for text in texts]
        prompts = [decoder.prompt(part) for own in parts for part in own]
        results = iter((yield from decoder.run(self._runner, prompts)))
        drafts = []
        for own in parts:
            ranked = list(islice(results, len(own)))
            joined = [gap.join(each.text.strip() for each in rank) for rank in zip(*ranked, strict=False)]
            drafts.append(
                _Draft(
                    [re.sub(r"\s*\n\s*", " ", text) for text in joined] or [""], [each[0] for each in ranked]
                )
            )
        return drafts

    def _in_pieces(self, masks: list[Masked]) -> Waiting[list[_Draft]]:
        split = [mask.stand_ins.split(mask.text) for mask in masks]
        places = [
            (row, at, edges)
            for row, pieces in enumerate(split)
            for at in range(0, len(pieces), 2)
            if has_letters(pieces[at]) and (edges := _EDGES.fullmatch(pieces[at]))
        ]
        outputs: list[list[Output]] = [[] for _ in masks]
        drafts = yield from self._decode([edges[2] for _, _, edges in places])
        for (row, at, edges), draft in zip(places, drafts, strict=True):
            words = masks[row].stand_ins.sub("", draft.texts[0]) or edges[2]
            words = words if edges[2].endswith(".") else words.removesuffix(".")
            split[row][at] = edges[1] + words + edges[3]
            outputs[row] += draft.outputs
        return [_Draft(["".join(pieces)], own, "pieces") for pieces, own in zip(split, outputs, strict=True)]

    def _finish(self, mask: Masked, draft: _Draft, inners: dict[str, Translation]) -> Translation:
        own = [inners[kept.inner] for kept in mask.kept.values() if kept.inner]
        texts = {
            kept.inner: inners[kept.inner].text or kept.inner for kept in mask.kept.values() if kept.inner
        }
        best, *others = draft.texts if mask.has_words else [mask.text]
        return Translation(
            mask.restore(best, texts),
            round(self._decoder.confidence(draft.outputs), 3),
            any(output.stop_reason in ("length", "context") for output in draft.outputs)
            or any(each.was_cut_short for each in own),
            draft.method if mask.has_words or own else "copied",
            tuple(mask.restore(other, texts) for other in others if mask.is_intact(other)),
            self._recipe,
        )

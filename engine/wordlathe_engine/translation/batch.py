"""Translating one batch of sentences, with fallbacks that bring all their markup through."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal, NamedTuple

import msgspec

from wordlathe_engine.documents.languages import sentence_gap
from wordlathe_engine.documents.markup import has_letters
from wordlathe_engine.options import Values
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.run import Output
from wordlathe_engine.translation.decoding import SentenceDecoder, Waiting
from wordlathe_engine.translation.glossary import Glossary
from wordlathe_engine.translation.masking import Masked, Masker
from wordlathe_engine.translation.steering import UNSAMPLED, follows, with_renderings, with_stand_ins

# "pieces": the model dropped a stand-in, so the words between them were translated apart.
# "copied": the model can read none of the words.
# "steered": it was translated again to get a term of the glossary.
# "inserted": so too, but the model did not choose the term's ending or the words around it.
type Method = Literal["whole", "pieces", "copied", "steered", "inserted"]
_BEAMS = 5
_LIMITS = ("length", "context")
_INNER_DOT = re.compile(r"[^\W\d]\. [a-z\d]")
_CUT_AT_A_DOT = 0.7
_EDGES = re.compile(r"([\s,.:;!?)]*)(.*?)(\s*)", re.DOTALL)


@dataclass(frozen=True)
class Translation:
    text: str
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    was_cut_short: bool = False
    method: Method = "whole"
    others: tuple[str, ...] = ()
    """The other hypotheses, when the options ask for several."""
    recipe: str = ""
    glossary: str = ""
    """The digest of the one that it was held to."""
    unread: tuple[str, ...] = ()


class _Draft(NamedTuple):
    texts: list[str]
    """Best first, and still masked."""
    outputs: list[Output]
    method: Method = "whole"


class Batch:
    def __init__(
        self, decoder: SentenceDecoder, masker: Masker, runner: Runner, recipe: str, glossary: Glossary | None
    ) -> None:
        self._glossary = glossary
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
        yield from self._past_abbreviations(masks, drafts)
        if self._glossary:
            yield from self._steer(self._glossary, masks, drafts)

        inner = list(dict.fromkeys(kept.inner for mask in masks for kept in mask.kept.values() if kept.inner))
        inners = dict(zip(inner, (yield from self.translate(inner)), strict=True)) if inner else {}
        return [self._finish(mask, draft, inners) for mask, draft in zip(masks, drafts, strict=True)]

    def _past_abbreviations(self, masks: list[Masked], drafts: list[_Draft]) -> Waiting[None]:
        """A model may take an abbreviation's dot for the end. It is then made to write on."""
        for at, mask in enumerate(masks):
            written = drafts[at].outputs
            is_short = len(written) == 1 and len(drafts[at].texts[0]) < _CUT_AT_A_DOT * len(mask.text)
            if is_short and written[0].stop_reason not in _LIMITS and _INNER_DOT.search(mask.text):
                least = min(len(written[0].ids) + 2, self._decoder.values["max_length"])
                (longer,) = yield from self._decode([mask.text], {"min_length": least})
                if mask.is_intact(longer.texts[0]):
                    drafts[at] = longer

    def _steer(self, glossary: Glossary, masks: list[Masked], drafts: list[_Draft]) -> Waiting[None]:
        """A sentence that has its terms is left alone. The others get ever firmer means, until one works."""
        missing = [
            at
            for at, mask in enumerate(masks)
            if mask.has_words and glossary.ignored(mask.text, drafts[at].texts[0])
        ]
        beams = max(_BEAMS, self._decoder.values["beam_size"])
        wide = UNSAMPLED | {"beam_size": beams, "num_hypotheses": beams, "return_alternatives": False}
        for reword, changes in ((None, wide), (with_renderings, wide), (with_stand_ins, None)):
            uses = {at: glossary.uses(masks[at].text) for at in missing}
            tried = {at: reword(masks[at], uses[at]) if reword else masks[at] for at in missing}
            results = yield from self._decode(
                [mask.text * mask.has_words for mask in tried.values()], changes
            )
            for (at, mask), draft in zip(tried.items(), results, strict=True):
                texts = draft.texts if mask.has_words else [mask.text]
                good = [text for text in texts if follows(mask, text, uses[at], drafts[at].texts[0])]
                if good:
                    is_forced = reword is with_stand_ins or (
                        reword and any(use.is_inflected for use in uses[at])
                    )
                    kept = good[: self._decoder.values["num_hypotheses"]]
                    masks[at], drafts[at] = (
                        mask,
                        _Draft(kept, draft.outputs, "inserted" if is_forced else "steered"),
                    )
                    missing.remove(at)

    def _decode(self, texts: list[str], changes: Values | None = None) -> Waiting[list[_Draft]]:
        decoder, gap = self._decoder, sentence_gap(self._decoder.direction.target)
        parts = [decoder.split(text) if text else [] for text in texts]
        prompts = [decoder.prompt(part) for own in parts for part in own]
        results = iter((yield from decoder.run(self._runner, prompts, changes)))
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
            any(output.stop_reason in _LIMITS for output in draft.outputs)
            or any(each.was_cut_short for each in own),
            draft.method if mask.has_words or own or draft.method == "inserted" else "copied",
            tuple(mask.restore(other, texts) for other in others if mask.is_intact(other)),
            self._recipe,
            self._glossary.digest if self._glossary else "",
            mask.unread,
        )

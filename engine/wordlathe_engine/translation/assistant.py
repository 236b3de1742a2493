"""Help with one sentence: other words, other translations, and finishing what the user began."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import exp
from typing import NamedTuple

from wordlathe_engine.documents.markup import Syntax
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, finish
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.run import Output
from wordlathe_engine.text.letters import is_word_letter
from wordlathe_engine.text.stream import StreamDecoder
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.translation.conventions import Direction
from wordlathe_engine.translation.decoding import SentenceDecoder
from wordlathe_engine.translation.masking import Masker
from wordlathe_engine.translation.steering import UNSAMPLED

_ALTERNATIVES = 8
_BEAMS = 5
_USUAL_BIAS = 0.3
# Below this, attention rests on the end token or is spread thin, and points at nothing.
_CLEAR_ATTENTION = 0.15
_ONE_RESULT = {"num_hypotheses": 1, "return_alternatives": False, "min_alternative_expansion_prob": 0.0}
_ONE_STEP = {"max_length": 1, "min_length": 0, "stop": [], "target_prefix": "", "return_end_token": True}
_WITH_CANDIDATES = {"return_logits_vocab": True, "use_vmap": False, "replace_unknowns": False}
_FINISHING = _ONE_RESULT | {"prefix_bias_beta": 0.0}
# CTranslate2 crashes on a coverage penalty with one beam.
_ONE_BEAM = {"beam_size": 1, "patience": 1.0, "coverage_penalty": 0.0}


class Alternative(NamedTuple):
    continuation: str
    """From the chosen word on."""
    sentence: str


def word_at(text: str, position: int) -> tuple[int, int]:
    """In a script without spaces, one character."""
    start = end = position
    while start and is_word_letter(text[start - 1]):
        start -= 1
    while end < len(text) and is_word_letter(text[end]):
        end += 1
    return (start, end) if start < end or not text[end : end + 1].isalpha() else (start, end + 1)


class Assistant:
    def __init__(
        self,
        loaded: LoadedModel,
        pool: Pool,
        sentence: str,
        syntax: Syntax,
        direction: Direction,
        options: Values,
        cancel: Cancel,
    ) -> None:
        self._decoder = SentenceDecoder(loaded, direction, options, cancel)
        self._runner = pool.main
        self._sentence = sentence
        self._masked = Masker(loaded.text.source, syntax, direction.target).mask(sentence)
        self._options = options

    def alternatives(self, translation: str, position: int) -> list[Alternative]:
        """Other words in place of the one at `position`, each with the rest of the sentence redone."""
        start, end = word_at(translation, position)
        seen, found = {translation[start:end]}, []
        for sentence in self._branches(translation[:start], translation):
            word = sentence[slice(*word_at(sentence, start))] if start < len(sentence) else ""
            if word and word not in seen and sentence.startswith(translation[:start]):
                seen.add(word)
                found.append(Alternative(sentence[start:], sentence))
        return found

    def complete(self, typed: str, translation: str = "") -> str:
        """The sentence that starts with exactly `typed`."""
        written = self._masked.hide(typed)[0]
        endings = [output.text for output in self._run(written.rstrip(), _FINISHING)]
        found = self._sentences(typed, translation, endings) or self._branches(typed, translation)
        return next(iter(found), typed)

    def rework(self, translation: str) -> str:
        """The model's own sentence, leaning towards the wording of `translation`."""
        hidden, inners = self._masked.hide(translation)
        bias = self._options.get("prefix_bias_beta") or _USUAL_BIAS
        changes = _ONE_RESULT | UNSAMPLED | {"target_prefix": hidden, "prefix_bias_beta": bias}
        return self._masked.restore(self._run("", changes)[0].text, inners)

    def hypotheses(self, translation: str) -> list[str]:
        """The best beams, without those that lost any markup."""
        beams = max(_BEAMS, self._decoder.values["beam_size"])
        changes = _ONE_RESULT | UNSAMPLED | {"beam_size": beams, "num_hypotheses": beams, "patience": 1.0}
        inners = self._masked.hide(translation)[1]
        texts = (output.text for output in self._run("", changes) if self._masked.is_intact(output.text))
        return list(dict.fromkeys(self._masked.restore(text, inners) for text in texts))

    def attended(self, translation: str, position: int) -> list[tuple[int, int]]:
        """The source words behind the word at `position`. Empty unless attention clearly picks some."""
        profile, direction, masked = self._decoder.loaded.text, self._decoder.direction, self._masked
        start, end = (
            len(profile.target.encode_literally(masked.hide(translation[:edge])[0].rstrip()))
            for edge in word_at(translation, position)
        )
        if start >= end:
            return []
        forced = masked.hide(translation[: word_at(translation, position)[1]])[0]
        changes = _ONE_BEAM | {"target_prefix": forced, "max_length": 1, "min_length": 0, "stop": []}
        (output,) = self._run("", _ONE_RESULT | UNSAMPLED | changes | {"return_attention": True})
        text, offsets = _with_offsets(profile.source, profile.source.encode_literally(masked.text))
        best: dict[tuple[int, int], float] = {}
        for weights in (output.attention or [])[start:end]:
            totals: dict[tuple[int, int], float] = {}
            for offset, weight in zip(offsets, weights[len(direction.opening) :], strict=False):
                if text[offset : offset + 1].isalnum():
                    word = word_at(text, offset)
                    totals[word] = totals.get(word, 0) + weight
            best |= {word: total for word, total in totals.items() if total > best.get(word, 0)}
        floor = max(_CLEAR_ATTENTION, 0.7 * max(best.values(), default=0))
        return [
            span for word, weight in best.items() if weight >= floor for span in self._in_source(text, *word)
        ]

    def _in_source(self, text: str, start: int, end: int) -> list[tuple[int, int]]:
        word = text[start:end]
        kept = self._masked.kept.get(word)
        nth = 0 if kept else text.count(word, 0, start)
        wanted = re.escape(kept.inner or kept.text if kept else word)
        return [match.span() for match in re.finditer(wanted, self._sentence)][nth : nth + 1]

    def _branches(self, typed: str, translation: str) -> list[str]:
        """The likeliest next tokens, each forced and finished.

        CTranslate2's own `return_alternatives` reads T5's prefix at wrong positions.
        """
        decoder, written = self._decoder, self._masked.hide(typed)[0]
        prompt, target = decoder.prompt(self._masked.text, written.rstrip()), decoder.loaded.text.target
        (step,) = self._run(
            written.rstrip(), _ONE_RESULT | UNSAMPLED | _ONE_BEAM | _ONE_STEP | _WITH_CANDIDATES
        )
        if not step.candidates:
            return []
        likely, least = step.candidates[0], self._options.get("min_alternative_expansion_prob", 0.0)
        before = prompt.target_start[len(decoder.direction.target_start) :]
        pieces = {
            token: target.decode([*before, token])[len(target.decode(before)) :]
            for token, logit in zip(likely.ids, likely.logits, strict=True)
            if exp(logit - likely.log_total) >= least and token not in decoder.loaded.text.end_ids
        }
        tokens = [token for token, piece in pieces.items() if _may_follow(written, piece)][:_ALTERNATIVES]
        prompts = [replace(prompt, target_start=[*prompt.target_start, token]) for token in tokens]
        results = finish(decoder.run(self._runner, prompts, _FINISHING))
        spelled = (
            target.decode([*before, token, *outputs[0].new_ids])
            for token, outputs in zip(tokens, results, strict=True)
        )
        return self._sentences(typed, translation, [text[len(target.decode(before)) :] for text in spelled])

    def _sentences(self, typed: str, translation: str, endings: list[str]) -> list[str]:
        masked = self._masked
        written, inners = masked.hide(typed)
        inners = masked.hide(translation)[1] | inners
        whole = [written.rstrip() + ending for ending in endings if _may_follow(written, ending)]
        texts = [masked.restore(text, inners) for text in [*filter(masked.is_intact, whole)] or whole]
        # The model was shown the user's line breaks as spaces.
        return [
            typed + text[len(typed) :] if text.startswith(typed.replace("\n", " ")) else text
            for text in texts
        ]

    def _run(self, written: str, changes: Values) -> list[Output]:
        prompt = self._decoder.prompt(self._masked.text, written)
        return finish(self._decoder.run(self._runner, [prompt], changes))[0]


def _may_follow(written: str, ending: str) -> bool:
    """After a space, a token that would lengthen the last word is not what the user asked for."""
    return written == written.rstrip() or not is_word_letter(ending[:1])


def _with_offsets(tokenizer: Tokenizer, ids: Sequence[int]) -> tuple[str, list[int]]:
    """The text that `ids` spell, and where each one's first visible character is."""
    decoder, text, offsets = StreamDecoder(tokenizer), "", []
    for token in ids:
        piece = decoder.push(token)
        offsets.append(len(text) + len(piece) - len(piece.lstrip()))
        text += piece
    return text, offsets

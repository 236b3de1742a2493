"""Running the model on bare texts, in one direction and with one set of options."""

import hashlib
import re
from collections.abc import Generator, Sequence
from dataclasses import replace
from math import exp
from typing import Any

from wordlathe_engine.errors import Cancelled, PromptTooLong
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.events import Finished
from wordlathe_engine.tasks.generate import batches, run_batch, settle_options
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt
from wordlathe_engine.tasks.run import Output
from wordlathe_engine.tasks.token_request import ItemMaker
from wordlathe_engine.translation.conventions import Direction

type Waiting[T] = Generator[None, None, T]

# Models were trained on sentences, and leave out more and more of anything longer.
LONGEST_PART = 96
_CUT_PLACES = tuple(map(re.compile, (r"[.!?;:]\s|[。；：]|\s[—–]\s|—", r",\s|[，、]", r"\s", r"\D")))


def recipe(loaded: LoadedModel, direction: Direction, options: Values) -> str:
    """Differs whenever a sentence might now be translated differently."""
    facts = (
        loaded.model.name,
        loaded.model.revision,
        loaded.compute_type,
        direction,
        sorted(options.items()),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


class SentenceDecoder:
    def __init__(self, loaded: LoadedModel, direction: Direction, options: Values, cancel: Cancel) -> None:
        self.loaded = loaded
        self.direction = direction
        self._cancel = cancel
        values, self.notices = settle_options(loaded, options, several_prompts=True)
        if values["return_logits_vocab"]:
            self.notices.append("return_logits_vocab: A translation does not keep each step's candidates.")
        # "<unk>" is no use to a reader, and the next best token usually spells the word another way.
        bans_unknown = loaded.text.target.unknown_id is not None and not values["replace_unknowns"]
        self.values: dict[str, Any] = values | {
            "disable_unk": bans_unknown and options.get("disable_unk", True),
            "return_scores": True,
            "return_logits_vocab": False,
            "return_attention": False,
        }
        self._has_own_limit = "max_length" in options
        frame = len(direction.opening) + len(direction.closing) + loaded.text.implicit_source_tokens
        self._room = loaded.context_length - frame
        asked = values["max_input_length"] - frame if values["max_input_length"] else LONGEST_PART
        self._longest = max(4, min(asked, self._room // 2))

    def split(self, text: str) -> list[str]:
        """Halves it, at the strongest pause near the middle, until every part is short enough."""
        if len(text) < 2 or len(self.loaded.text.source.encode_literally(text)) <= self._longest:
            return [text]
        low, middle, high = len(text) // 4, len(text) // 2, len(text) * 3 // 4
        for place in _CUT_PLACES:
            if cuts := [match.end() for match in place.finditer(text, low, high)]:
                middle = min(cuts, key=lambda cut: abs(cut - len(text) // 2))
                break
        halves = (text[:middle].strip(), text[middle:].strip())
        return [part for half in halves if half for part in self.split(half)]

    def prompt(self, text: str, written: str = "") -> Prompt:
        """`written` is the start of the translation, to carry on from."""
        profile, direction = self.loaded.text, self.direction
        ids = profile.source.encode_literally(text)
        if len(ids) > self._room:
            cause = f"This sentence has {len(ids):,} tokens, and the model can look at only {self._room:,}."
            raise PromptTooLong(cause, "Correct it by hand.", len(ids))
        start = direction.target_start + (profile.target.encode_literally(written) if written else [])
        return Prompt(text, direction.opening + ids + direction.closing, target_start=start)

    def run(
        self, runner: Runner, prompts: Sequence[Prompt], changes: Values | None = None
    ) -> Waiting[list[list[Output]]]:
        """Each prompt's results, best first. Those whose `target_start` is as long share a call."""
        values, loaded = self.values | dict(changes or {}), self.loaded
        if prompts and len(prompts[0].target_start) > len(self.direction.target_start):
            values["target_prefix"] = ""
        # A language token is a forced start, and not the beginning of a translation.
        loaded = replace(loaded, text=replace(loaded.text, forced_start=self.direction.target_start))
        results: list[list[Output]] = [[] for _ in prompts]
        maker = ItemMaker(loaded, values, [])
        for batch in batches(runner, [maker.make(index, prompt) for index, prompt in enumerate(prompts)]):
            most = batch[0].request.max_length
            if not self._has_own_limit:  # A loop would hold up its whole batch for hundreds of steps.
                ample = 3 * len(batch[-1].prompt.ids) + 16 + len(values["target_prefix"])
                most = max(batch[0].request.min_length, min(most, ample))
            # Reporting each token would keep a core busy, so it is done only to learn the candidates.
            decoding = replace(batch[0].request.decoding, is_streamed=values["return_logits_vocab"])
            limited = {**batch[0].values, "max_length": most}
            items = [
                replace(
                    item, values=limited, request=replace(item.request, decoding=decoding, max_length=most)
                )
                for item in batch
            ]
            for event in run_batch(loaded, items, self._cancel, None, runner):
                if isinstance(event, Finished):
                    if event.run.outputs[0].stop_reason == "cancelled":
                        raise Cancelled
                    results[event.index] = event.run.outputs
                elif event is None:
                    yield None
        return results

    def confidence(self, outputs: Sequence[Output]) -> float:
        """The geometric mean of the tokens' probabilities, with the length penalty taken out again."""
        lengths = [len(output.ids) + 1 for output in outputs]
        totals = (
            (output.score or 0) * length ** self.values["length_penalty"]
            for output, length in zip(outputs, lengths, strict=True)
        )
        return exp(min(0.0, sum(totals) / max(1, sum(lengths))))

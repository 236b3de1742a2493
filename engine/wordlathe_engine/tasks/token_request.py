"""From a prompt and its options to the request that a back end takes."""

from dataclasses import dataclass, fields, replace

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import Values
from wordlathe_engine.options.formats import biases, grammar_of
from wordlathe_engine.options.rules import is_scored, why_not_streamed
from wordlathe_engine.sampling.request import Decoding, TokenRequest
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt

_FIELDS = [field.name for field in fields(Decoding)]


@dataclass(frozen=True)
class Item:
    """One prompt of a job, ready to run."""

    index: int
    prompt: Prompt
    values: Values
    notices: list[str]
    request: TokenRequest


class ItemMaker:
    """For prompts that share their options, whose words it looks up once."""

    def __init__(self, loaded: LoadedModel, values: Values, notices: list[str]) -> None:
        self.values = values
        self._loaded, self._notices = loaded, notices
        self._settled: dict[object, tuple[Values, Decoding]] = {}

    def make(self, index: int, prompt: Prompt, sample: int = 0) -> Item:
        loaded = self._loaded
        if (
            key := (*prompt.end_ids, *prompt.stops, prompt.grammar, prompt.keeps_log_probs)
        ) not in self._settled:
            self._settled[key] = self._settle(prompt)
        values, decoding = self._settled[key]
        prefix = [] if loaded.is_decoder else self._target_prefix(prompt)
        if (room := loaded.context_length - (len(prompt.ids) if loaded.is_decoder else len(prefix) + 1)) <= 0:
            raise UsageError(
                f"The result already fills this model's context of {loaded.context_length:,} tokens.",
                "Shorten it.",
            )
        most = min(values["max_length"], room)
        request = TokenRequest(
            prompt.ids,
            decoding,
            most,
            min(values["min_length"], most),
            prompt.static_length,
            prompt.continued_length,
            prefix,
            len(prompt.target_start),
            sample,
        )
        return Item(index, prompt, values, self._notices + prompt.notices, request)

    def _settle(self, prompt: Prompt) -> tuple[Values, Decoding]:
        values, text, target = self.values, self._loaded.text, self._loaded.text.target
        stops = list(dict.fromkeys([*values["stop"], *prompt.stops]))
        if grammar := grammar_of(values, prompt.grammar, self._loaded.is_decoder, target):
            stops = []  # One could cut the result short of its format.
        ends = [token for entry in values["end_token"] for token in target.single_tokens(entry)]
        banned = [ids for entry in values["suppress_sequences"] for ids in target.spellings(entry)]
        if values["disable_unk"] and target.unknown_id is not None:
            banned.append(
                [target.unknown_id]
            )  # CTranslate2's own switch writes out of bounds for some models.
        is_streamed = not why_not_streamed(values)
        return {**values, "stop": stops}, replace(
            decoding_of(values),
            end_ids=tuple(dict.fromkeys(text.end_ids + prompt.end_ids + ends)),
            banned=tuple(map(tuple, text.never_written + banned)),
            biases=tuple(biases(values["logit_bias"], target).items()),
            grammar=grammar,
            # CTranslate2's own replace_unknowns can copy only pieces, and an unknown piece has no text.
            return_attention=values["return_attention"] or values["replace_unknowns"],
            is_scored=is_scored(values) or (is_streamed and prompt.keeps_log_probs),
            is_streamed=is_streamed,
            has_stop_strings=bool(stops),
        )

    def _target_prefix(self, prompt: Prompt) -> list[int]:
        text = self._loaded.text
        is_continuing = len(prompt.target_start) > len(text.forced_start)
        asked = [] if is_continuing else text.target.encode(self.values["target_prefix"].rstrip(" "))
        return prompt.target_start + asked


def decoding_of(values: Values) -> Decoding:
    """The options that need no tokenizer."""
    return Decoding(**{name: values[name] for name in _FIELDS if values.get(name) is not None})

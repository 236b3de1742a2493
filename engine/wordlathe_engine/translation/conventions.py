"""How each family of models is told what to translate into what."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from wordlathe_engine.documents.languages import (
    base_code,
    is_known,
    language_name,
    nearest_code,
    standard_code,
)
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.model import Model
from wordlathe_engine.tasks.loaded_model import LoadedModel

_LANGUAGE_TOKENS = {
    "M2M100": r"__([a-z]{2,3})__",
    "NLLB": r"([a-z]{3}_[A-Z][a-z]{3})",
    "Marian": r">>([a-z]{2,3}(?:_\w+)?)<<",
    "MADLAD": r"<2([a-z]{2,3}(?:_\w+)?)>",
}
_T5_TARGETS = ("de", "fr", "ro")
_INSTRUCTION_TUNED = re.compile("flan|instruct|lamini|coedit|t0", re.IGNORECASE)
_MT5_VOCABULARY = 200_000
_FLAN_TASKS = {
    "Summarise": "Summarize the following text:",
    "Write a title": "Write a title for the following text:",
    "Correct the grammar": "Fix the grammar:",
    "Follow the text's own instruction": "",
}


class PairUnavailable(UsageError):
    """`advice.recommend` finds a model that has it."""

    def __init__(self, cause: str, source: str = "", target: str = "") -> None:
        super().__init__(cause, "Choose another model.")
        self.source, self.target = source, target


@dataclass(frozen=True)
class Direction:
    """One language pair, as the model's tokens."""

    source: str
    target: str
    opening: list[int]
    closing: list[int]
    target_start: list[int]


@dataclass(frozen=True)
class Convention:
    family: str
    sources: dict[str, str] | None = field(default_factory=dict)
    targets: dict[str, str] | None = field(default_factory=dict)
    """Language codes, each with the token that asks for it, if any. None where the model does not say."""
    tasks: dict[str, str] = field(default_factory=dict)
    """What else it does with a whole text, and the instruction for each."""
    prefers_tasks: bool = False

    @property
    def translates(self) -> bool:
        return self.targets != {}

    def lists(self, source: str, target: str) -> bool:
        sides = ((source, self.sources), (target, self.targets))
        return bool(self.targets) and all(not code or _resolve(code, offered) for code, offered in sides)


def read_convention(loaded: LoadedModel) -> Convention:
    return convention_of(loaded.model, loaded.text.source.ids)


def convention_of(model: Model, ids: Collection[str]) -> Convention:
    """From the vocabulary and the tokenizer's settings, which a renamed or ready-made folder has too."""
    if model.kind == "decoder":
        return Convention("decoder")
    if model.target_language:
        return Convention("Argos", _stated(model.source_language), _stated(model.target_language))
    config = read_optional_object(model.folder / "tokenizer_config.json")
    named = re.search(r"opus-mt-(?:tc-[a-z]+-)?([a-z]{2,3})-([a-z]{2,3})$", model.name)
    source = config.get("source_lang") or (named and named[1])
    target = config.get("target_lang") or (named and named[2])
    candidates = [piece for piece in ids if "_" in piece or piece[:1] in "<>"]
    for family, pattern in _LANGUAGE_TOKENS.items():
        matches = filter(None, (re.fullmatch(pattern, piece) for piece in candidates))
        if tokens := _simplified({standard_code(match[1]): match[0] for match in matches}):
            return Convention(family, tokens if family in ("M2M100", "NLLB") else _stated(source), tokens)
    if source or target:
        return Convention("Marian", _stated(source), _stated(target))
    if "<extra_id_0>" in ids and len(ids) < _MT5_VOCABULARY:
        is_tuned = bool(_INSTRUCTION_TUNED.search(re.split(r"[/\\]", model.name)[-1]))
        tasks = _FLAN_TASKS if is_tuned else {"Summarise": "summarize:"}
        return Convention("T5", {"en": ""}, dict.fromkeys(_T5_TARGETS, ""), tasks, is_tuned)
    if "Ġthe" in ids or len(ids) >= _MT5_VOCABULARY:
        name = "Summarise" if "Ġthe" in ids else "Run the model's own task"
        return Convention("BART", tasks={name: ""}, prefers_tasks=True)
    return Convention("unknown", None, None)


def choose_direction(loaded: LoadedModel, convention: Convention, source: str, target: str) -> Direction:
    """Languages may be names or codes. One may be empty where the model leaves no choice."""
    asked_from, asked_to = standard_code(source), standard_code(target)
    for asked, offered in ((asked_from, convention.sources), (asked_to, convention.targets)):
        if asked and not is_known(asked) and asked not in (offered or ()):
            raise UsageError(f"There is no language called {asked!r}.", "Give its English name or ISO code.")
    found_from, found_to = _resolve(asked_from, convention.sources), _resolve(asked_to, convention.targets)
    if convention.translates:
        if not asked_to and not found_to:
            raise UsageError("The language to translate into is missing.", "Choose one.")
        if not asked_from and found_from is None:
            raise UsageError("This model must be told the text's language.", "Choose one.")
    if found_from is None or found_to is None:
        raise unavailable(
            loaded.model.name, convention, asked_from or found_from or "", asked_to or found_to or ""
        )
    if found_from == found_to:
        raise UsageError(f"Both languages are {language_name(found_to)}.", "Choose another for one of them.")

    reader, writer = loaded.text.source, loaded.text.target
    opening, closing, start = reader.opening, reader.closing, loaded.text.forced_start
    token = (convention.targets or {}).get(found_to, "")
    if convention.family == "T5":
        opening = opening + reader.encode(f"translate English to {language_name(found_to)}:")
    elif convention.family == "Marian" and token:
        opening = [*opening, reader.ids[token]]
    elif convention.family == "MADLAD":
        opening = opening + reader.encode(token)
    elif convention.sources and token:
        # tokenizer.json frames a text with whichever language it was saved for.
        opening, start = [reader.ids[convention.sources[found_from]]], [writer.ids[token]]
        closing = [] if loaded.text.implicit_source_tokens else [reader.ids["</s>"]]
    return Direction(found_from, found_to, opening, closing, start)


def _stated(spelling: object) -> dict[str, str] | None:
    """None for a group of languages, such as `mul` or `ROMANCE`."""
    codes = [standard_code(each) for each in str(spelling or "").split("+")]
    return dict.fromkeys(codes, "") if all(map(is_known, codes)) else None


def _simplified(tokens: dict[str, str]) -> dict[str, str]:
    """A script is named only where the model has the language in several."""
    uses = Counter(map(base_code, tokens))
    return {code if uses[base_code(code)] > 1 else base_code(code): token for code, token in tokens.items()}


def _resolve(code: str, offered: dict[str, str] | None) -> str | None:
    if offered is None or code in offered:
        return code
    if not code:
        return next(iter(offered)) if len(offered) == 1 else None
    return nearest_code(code, offered)


def unavailable(name: str, convention: Convention, source: str, target: str) -> PairUnavailable:
    if not convention.translates:
        return PairUnavailable(f"{name} is not a translation model.", source, target)
    pair = f"{language_name(source)} into {language_name(target)}".strip()
    return PairUnavailable(f"{name} cannot translate {pair}.", source, target)

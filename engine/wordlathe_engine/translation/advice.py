"""Which model to use for a pair of languages."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from wordlathe_engine.documents.languages import all_codes, is_known, language_data, standard_code
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import finish
from wordlathe_engine.text.vocabulary import read_vocabulary
from wordlathe_engine.translation.conventions import Convention, convention_of, unavailable


class Advice(NamedTuple):
    model: str = ""
    is_installed: bool = False

    def __str__(self) -> str:
        if not self.model:
            return "No installed or listed model has that pair; look for one among OPUS-MT's or Argos's."
        return f"Use {self.model}{', which is installed,' * self.is_installed} for that pair."


def recommend(library: Library, source: str, target: str) -> Advice:
    """An installed model if there is one, or else the smallest in the catalogue. Nothing is downloaded."""
    own = [(each.prefers_tasks, name) for name, each in _installed(library) if each.lists(source, target)]
    if own:
        return Advice(min(own)[1], is_installed=True)
    return Advice(next((name for name, each in catalogued().items() if each.lists(source, target)), ""))


def check_before_download(model: str, source: str, target: str) -> None:
    """The catalogue's models are gigabytes, and their languages are known."""
    pair, listed = (standard_code(source), standard_code(target)), catalogued().get(model)
    if listed and all(is_known(code) for code in pair if code) and not listed.lists(*pair):
        raise unavailable(model, listed, *pair)


def catalogued() -> dict[str, Convention]:
    def languages(model: dict[str, str], side: str) -> dict[str, str]:
        if listed := model.get(side) or model.get("languages"):
            return dict.fromkeys(listed.split(), "")
        return dict.fromkeys({*all_codes(), *model["variants"].split()} - {*model["lacks"].split()}, "")

    return {
        model["name"]: Convention("", languages(model, "sources"), languages(model, "targets"))
        for model in language_data()["models"]
    }


def _installed(library: Library) -> Iterator[tuple[str, Convention]]:
    for each in library.installed():
        if each.kind == "encoder-decoder":
            with suppress(WordlatheError):  # A damaged model is no use as advice.
                model = finish(library.prepare(each.name, each.precisions[0], fetch=False))
                yield each.name, convention_of(model, set(read_vocabulary(model.folder, "source")))

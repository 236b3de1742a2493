"""Languages by name, whatever code a model or a file uses for them."""

import re
import tomllib
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Any

_UNSPACED = ("zh", "ja", "yue", "wuu")


@cache
def language_data() -> dict[str, Any]:
    return tomllib.loads(files("wordlathe_resources").joinpath("languages.toml").read_text(encoding="utf-8"))


@cache
def _codes() -> dict[str, str]:
    data = language_data()
    spellings = {
        spelling.casefold(): code
        for code, others in data["languages"].items()
        for spelling in (code, *others)
    }
    return spellings | dict(data["nicknames"])


def standard_code(spelling: str) -> str:
    """`German`, `deu` and `DE` give `de`; `zho_Hant` gives `zh-Hant`. An unknown code is kept."""
    spelling = spelling.strip()
    if known := _codes().get(spelling.casefold()):
        return known
    language, *variants = re.split("[-_]", spelling)
    variants = [variant.title() if len(variant) == 4 else variant.upper() for variant in variants]
    return "-".join([_codes().get(language.casefold(), language), *variants])


def base_code(code: str) -> str:
    return code.partition("-")[0]


def is_known(code: str) -> bool:
    return base_code(code) in language_data()["languages"]


def all_codes() -> list[str]:
    return list(language_data()["languages"])


def language_name(code: str) -> str:
    data, (language, *variants) = language_data(), code.split("-")
    name: str = data["languages"].get(language, [language])[0]
    return (
        f"{name} ({', '.join(data['variants'].get(each, each) for each in variants)})" if variants else name
    )


def likely_tag(code: str) -> tuple[str, str]:
    """The script and the region that `code` most likely means: `zh-TW` gives `Hant` and `TW`."""
    import langcodes

    try:
        likely = langcodes.Language.get(code).maximize()
    except ValueError:
        return "", ""
    return likely.script or "", likely.territory or ""


def nearest_code(code: str, offered: Collection[str]) -> str | None:
    """A region gives way to its language, but another language or script would be a wrong result."""
    if code in offered:
        return code
    kin = [each for each in offered if _written_language(each) == _written_language(code)]
    if not kin:
        return None
    script, region = likely_tag(code)
    if "-" in code:
        kin = [each for each in kin if likely_tag(each)[0] == script]
    return min(
        kin,
        key=lambda each: (likely_tag(each)[0] != script, likely_tag(each)[1] != region, len(each), each),
        default=None,
    )


def _written_language(code: str) -> str:
    equivalents: dict[str, str] = language_data()["equivalents"]
    return equivalents.get(base_code(code), base_code(code))


def sentence_gap(code: str) -> str:
    """What goes between two sentences."""
    return "" if base_code(code) in _UNSPACED else " "


def plural_forms(code: str) -> str | None:
    rules = {each: rule for rule, codes in language_data()["plurals"].items() for each in codes.split()}
    return rules.get(code) or rules.get(base_code(code))

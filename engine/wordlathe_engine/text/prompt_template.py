"""Prompts with `{name}` places. Other braces, such as those of JSON, are ordinary text."""

import re
from collections.abc import Mapping

from wordlathe_engine.errors import UsageError

_NAME = r"""(?!\d+\})\w[^{}"':,|\n]{0,79}"""
_PLACE = re.compile(rf"\{{(\{{{_NAME}\}})\}}|\{{({_NAME})\}}")


def name_key(name: str) -> str:
    """Names match whatever their letter case, and with `_`, `-` or a space between their words."""
    return re.sub(r"[\s_-]+", " ", name.strip().casefold())


def places(template: str) -> list[str]:
    """Each name once, in order."""
    return list({name_key(name): name for name, _, _ in place_spans(template)}.values())


def place_spans(template: str) -> list[tuple[str, int, int]]:
    return [(match[2], *match.span()) for match in _PLACE.finditer(template) if match[2]]


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces inside a value stay as they are. `{{name}}` gives `{name}`."""
    by_key = {name_key(name): value for name, value in values.items()}

    def value_of(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        if name_key(match[2]) not in by_key:
            raise UsageError(
                f"The template has the place {match[0]}, and there is no such column.",
                f"Use one of {', '.join(f'{{{name}}}' for name in values)}, "
                f"or write {{{match[0]}}} for the braces themselves.",
            )
        return by_key[name_key(match[2])]

    return _PLACE.sub(value_of, template)


def as_template(text: str) -> str:
    """A template that gives just `text`."""
    return re.sub(rf"\{{{_NAME}\}}", r"{\g<0>}", text)

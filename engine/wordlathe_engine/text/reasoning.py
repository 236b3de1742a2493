"""Telling a reasoning model's thoughts from its answer."""

from typing import Literal

OPEN, CLOSE = "<think>", "</think>"

type Thinking = Literal["no", "may", "begun"]
"""Whether a reply reasons first. "begun" where the prompt has written the opening tag."""


def can_think(template: str) -> bool:
    return any(sign in template for sign in (OPEN, CLOSE, "enable_thinking"))


def without_thinking(prompt: str, template: str) -> str:
    """`prompt`, ending in empty reasoning. Some templates have no switch that would see to that."""
    if prompt.rstrip().endswith(OPEN):
        return f"{prompt.rstrip()}\n\n{CLOSE}\n\n"
    has_switch = "enable_thinking" in template
    return prompt if has_switch or not can_think(template) else f"{prompt}{OPEN}\n\n{CLOSE}\n\n"


def split_reasoning(text: str, opened_by_prompt: bool = False) -> tuple[str | None, str]:
    """The thoughts, if any, and the answer. Some templates write the opening tag themselves."""
    stripped = text.lstrip()
    if not (opened_by_prompt or stripped.startswith(OPEN)):
        return None, text
    thoughts, _, answer = stripped.removeprefix(OPEN).partition(CLOSE)
    return thoughts.lstrip(), answer.lstrip()

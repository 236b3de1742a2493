"""Telling a reasoning model's thoughts from its answer."""

OPEN, CLOSE = "<think>", "</think>"


def split_reasoning(text: str, opened_by_prompt: bool = False) -> tuple[str | None, str]:
    """The thoughts, if any, and the answer. Some templates write the opening tag themselves."""
    stripped = text.lstrip()
    if not (opened_by_prompt or stripped.startswith(OPEN)):
        return None, text
    thoughts, _, answer = stripped.removeprefix(OPEN).partition(CLOSE)
    return thoughts.lstrip(), answer.lstrip()

"""Choosing which turns of a chat go into a context that cannot hold them all."""

from collections.abc import Sequence

from wordlathe_engine.errors import PromptTooLong
from wordlathe_engine.text.chat_template import ChatTemplate
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.tokenizer import Tokenizer

_MARKERS_PER_TURN = 4


def fit_chat(
    template: ChatTemplate, tokenizer: Tokenizer, messages: Sequence[Message], context: int, reply_room: int
) -> tuple[str, list[int], int]:
    """The prompt's text and ids, and how many of the oldest turns were left out.

    Turns go a quarter of the context at a time, at points counted from the start of the chat. Dropping one
    turn at a time would change the start of the prompt on every turn, and so defeat the prompt cache.
    """
    system = list(messages[:1]) if messages[0].role == "system" else []
    turns = messages[len(system) :]
    sizes = [len(tokenizer.encode(turn.content)) for turn in turns]
    newest = max(position for position, turn in enumerate(turns) if turn.role == "user")
    starts = [start for start in _cut_points(turns, sizes, context // 4) if start < newest]
    # Past the last regular cut point, keep as many turns as still fit.
    starts += [start for start in range(max(starts, default=0) + 1, newest) if turns[start].role == "user"]
    for start in starts:
        if sum(sizes[start:]) <= context - reply_room:
            text, ids = template.encode([*system, *turns[start:]])
            if len(ids) <= context - reply_room:
                return text, ids, start
    text, ids = template.encode([*system, *turns[newest:]])
    if len(ids) >= context:
        raise PromptTooLong(
            f"This message{' with the system prompt' if system else ''} is {len(ids):,} tokens long, "
            f"and there is room for {max(0, context - 1):,}.",
            "Shorten it, or choose a model with a longer context.",
            len(ids),
        )
    return text, ids, newest


def _cut_points(turns: Sequence[Message], sizes: list[int], stride: int) -> list[int]:
    points, since_last = [0], 0
    for position, (turn, size) in enumerate(zip(turns, sizes, strict=True)):
        if turn.role == "user" and position and since_last >= stride:
            points.append(position)
            since_last = 0
        since_last += size + _MARKERS_PER_TURN
    return points

"""Choosing what of the attached documents goes with a question."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wordlathe_engine.attachments.attachment import Attachment, Excerpt
from wordlathe_engine.attachments.passages import cut, rank
from wordlathe_engine.errors import PromptTooLong, UsageError
from wordlathe_engine.history.conversation import user_part
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.text.limits import check_size
from wordlathe_engine.text.tokenizer import Tokenizer

MAX_ATTACHMENTS = 20
MOST_PASSAGES = 6
_TEMPLATE_TOKENS = 64
# No text has longer tokens on average, so a document that is far too long need not be tokenized.
_MOST_CHARACTERS_PER_TOKEN = 12


@dataclass(frozen=True)
class Selection:
    excerpts: list[Excerpt] = field(default_factory=list)
    searched: list[Attachment] = field(default_factory=list)
    """Those that do not fit whole."""
    has_matches: bool = True
    """Otherwise the passages are spread evenly, for want of any that share a word with the question."""

    def notice(self) -> str:
        names = ", ".join(attachment.name for attachment in self.searched)
        cause = f"Nothing in {names} matches the question's words"
        return "" if self.has_matches else f"{cause}, so the model sees only a few evenly spread passages."


def check_count(count: int) -> None:
    if count > MAX_ATTACHMENTS:
        raise UsageError(f"A message takes up to {MAX_ATTACHMENTS} files.", "Attach fewer.")


def select(
    loaded: LoadedModel,
    attachments: Sequence[Attachment],
    question: str,
    system: str = "",
    only_searched: Sequence[Attachment] = (),
    is_follow_up: bool = False,
) -> Selection:
    """Whole documents where they fit beside the question and a reply, and otherwise their best passages.

    A follow-up that matches nothing, such as "Why?", takes none: it is about what was sent before.
    """
    if not (attachments or only_searched):
        return Selection()
    check_size(question + system, "prompt")
    tokenizer, context = loaded.text.source, loaded.context_length
    room = context - _TEMPLATE_TOKENS - len(tokenizer.encode_literally(system + question))
    room -= context // 4 if loaded.is_decoder else 0
    wholes = [_whole(attachment) for attachment in attachments]
    sizes = [_size(tokenizer, whole, room) for whole in wholes]
    if sum(sizes) <= room and not only_searched:
        return Selection(wholes)
    kept, for_wholes = set[int](), room // 2
    for at in sorted(range(len(sizes)), key=sizes.__getitem__):
        if sizes[at] <= for_wholes:
            kept.add(at)
            for_wholes, room = for_wholes - sizes[at], room - sizes[at]
    searched = [attachment for at, attachment in enumerate(attachments) if at not in kept] + [*only_searched]
    passages = [passage for attachment in searched for passage in cut(attachment)]
    matches, chosen = rank(passages, question, MOST_PASSAGES), list[int]()
    spread = dict.fromkeys(len(passages) * n // MOST_PASSAGES for n in range(MOST_PASSAGES))
    wanted = matches if matches or is_follow_up or not passages else list(spread)
    for at in wanted:
        if (size := _size(tokenizer, passages[at], room)) <= room:
            chosen.append(at)
            room -= size
    if wanted and not chosen:
        raise PromptTooLong(
            f"This model's context of {context:,} tokens has no room for a passage of {searched[0].name}.",
            "Shorten the message, or choose a model with a longer context.",
            context,
        )
    # A small model heeds most what stands next to the question, so the best match comes last.
    ordered = reversed(chosen) if matches else chosen
    excerpts = [wholes[at] for at in sorted(kept)] + [passages[at] for at in ordered]
    return Selection(excerpts, searched, wanted is matches)


def _whole(attachment: Attachment) -> Excerpt:
    if attachment.unit != "page":
        return Excerpt(attachment.name, attachment.text)
    return Excerpt(attachment.name, "\n\n".join(f"[Page {n}]\n{page}" for n, page in attachment.pages()))


def _size(tokenizer: Tokenizer, excerpt: Excerpt, room: int) -> int:
    if len(excerpt.text) > room * _MOST_CHARACTERS_PER_TOKEN:
        return max(room + 1, len(excerpt.text))
    return len(tokenizer.encode_literally(user_part("", [(excerpt.label, excerpt.text)], None).text))

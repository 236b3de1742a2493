"""Attachments in history. A document is stored once, and each question holds what of it was sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wordlathe_engine.attachments.attachment import Attachment, Unit
from wordlathe_engine.attachments.fitting import Selection
from wordlathe_engine.history.conversation import FILE, split_attachments, user_part
from wordlathe_engine.history.records import Part
from wordlathe_engine.records import Count, convert


@dataclass(frozen=True)
class _FileDetails:
    name: str
    unit: Unit


@dataclass(frozen=True)
class QuestionDetails:
    attachments: list[tuple[str, Count, Count]] = field(default_factory=list)
    """Each excerpt's label, and its start and end in the text. Whole documents come first."""
    passages: Count = 0
    files: list[str] = field(default_factory=list)
    """The ids of the documents' parts. 0.2.0 had none, and sent every file whole."""

    @classmethod
    def of(cls, part: Part) -> QuestionDetails:
        return convert(part.details, cls, "A message")


class Sent(NamedTuple):
    """Labels with their texts."""

    wholes: list[tuple[str, str]]
    passages: list[tuple[str, str]]


def question_part(
    text: str, attachments: Sequence[Attachment], selection: Selection, parent: str | None
) -> Part:
    part = user_part(text, [(excerpt.label, excerpt.text) for excerpt in selection.excerpts], parent)
    passages = sum(bool(excerpt.place) for excerpt in selection.excerpts)
    sources = {"files": [each.id for each in attachments], "passages": passages} if attachments else {}
    return replace(part, details=part.details | sources)


def file_part(attachment: Attachment) -> Part:
    details = {"name": attachment.name, "unit": attachment.unit}
    return Part(FILE, attachment.text, details=details, id=attachment.id)


def stored_attachment(part: Part) -> Attachment:
    details = convert(part.details, _FileDetails, "An attached file")
    return Attachment(details.name, part.text, details.unit, part.id)


def sent_with(question: Part) -> Sent:
    excerpts = split_attachments(question)[1]
    wholes = max(0, len(excerpts) - QuestionDetails.of(question).passages)
    return Sent(excerpts[:wholes], excerpts[wholes:])


def attached_to(question: Part, files: Mapping[str, Part]) -> list[Attachment]:
    stored = [stored_attachment(files[id]) for id in QuestionDetails.of(question).files if id in files]
    return stored or [Attachment(name, text) for name, text in split_attachments(question)[1]]

"""A chat's next question, with what it needs of the files that were attached now or earlier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from wordlathe_engine.attachments.attachment import Attachment
from wordlathe_engine.attachments.fitting import Selection, select
from wordlathe_engine.attachments.parts import QuestionDetails, question_part, sent_with, stored_attachment
from wordlathe_engine.history.conversation import as_messages, turn_numbers
from wordlathe_engine.history.records import Part
from wordlathe_engine.options import review
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt, build_prompt
from wordlathe_engine.tasks.request import Request


@dataclass(frozen=True)
class Asked:
    request: Request
    question: Part
    selection: Selection

    def prompt(self, loaded: LoadedModel) -> Prompt:
        return build_prompt(loaded, self.request, review(self.request.options, loaded.situation()).effective)


def ask(
    loaded: LoadedModel,
    like: Request,
    system: str,
    path: Sequence[Part],
    attachments: Sequence[Attachment],
    files: Mapping[str, Part],
) -> Asked:
    """`path` ends with the question as it was typed.

    A file that was sent whole is searched instead once its message no longer fits the context.
    """
    *earlier, typed = path
    seen = {id for part in earlier if part.role == "user" for id in QuestionDetails.of(part).files}
    is_follow_up = all(attachment.id in seen for attachment in attachments)

    def asking(forgotten: list[Attachment]) -> Asked:
        selection = select(loaded, attachments, typed.text, system, forgotten, is_follow_up)
        question = question_part(typed.text, [*attachments, *forgotten], selection, typed.parent)
        return Asked(replace(like, prompt=as_messages(system, [*earlier, question])), question, selection)

    asked = asking([])
    left_out = asked.prompt(loaded).left_out if seen else 0
    gone = [part for part, turn in zip(earlier, turn_numbers(earlier), strict=True) if turn < left_out]
    present = _sent_whole(earlier[len(gone) :], files) | {each.id: each for each in attachments}
    forgotten = [each for id, each in _sent_whole(gone, files).items() if id not in present]
    return asking(forgotten) if forgotten else asked


def _sent_whole(parts: Sequence[Part], files: Mapping[str, Part]) -> dict[str, Attachment]:
    whole = dict[str, Attachment]()
    for question in (part for part in parts if part.role == "user"):
        names = {name for name, _ in sent_with(question).wholes}
        stored = (stored_attachment(files[id]) for id in QuestionDetails.of(question).files if id in files)
        whole |= {each.id: each for each in stored if each.name in names}
    return whole

"""One open chat and its running reply. It knows no widget, so it goes on while another chat is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.autosave import Autosave
from wordlathe_app.desktop.bridge import ignore
from wordlathe_app.desktop.continuations import ContinuingGeneration, ReplyDetails, stored_continuation
from wordlathe_app.desktop.pages.chat.state import ChatState
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.attachments import (
    Asked,
    Attachment,
    QuestionDetails,
    Selection,
    ask,
    file_part,
    stored_attachment,
)
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import (
    Contents,
    Conversation,
    History,
    Part,
    as_messages,
    split_attachments,
    title_from,
)
from wordlathe_engine.options import MAX_TOKENS
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.tasks import Continuation, LoadedModel, Request, Run, Started
from wordlathe_engine.text import CLOSE, OPEN, Message, split_reasoning


@dataclass
class ReplyPlan:
    """What a run is for. The chat changes only once the run has begun, so a refusal loses nothing."""

    question: Part
    origin: Continuation = field(default_factory=Continuation)
    into: Part | None = None
    """The reply to carry on, rather than a new one."""
    attachments: list[Attachment] = field(default_factory=list)
    """Those of a new question. What is sent of them joins `question` when the model's turn comes."""
    selection: Selection = field(default_factory=Selection)
    is_draft: bool = False


class Chat(QObject):
    begun = Signal(object, object)
    """A reply has begun, with its plan and its `Started`."""
    reply_grew = Signal(object)
    rearranged = Signal()
    """Messages were deleted, or brought back."""

    def __init__(self, workbench: Workbench, contents: Contents, autosave: Autosave, parent: QObject) -> None:
        """Raises `DamagedRecord`."""
        conversation = _checked(Conversation(contents.parts))
        state = ChatState.read(contents.document.state, conversation)
        super().__init__(parent)
        autosave.setParent(self)
        self.conversation, self.state, self.autosave = conversation, state, autosave
        self.offered_system = ""
        """A preset's, which alone does not make the chat worth saving."""
        self.plan: ReplyPlan | None = None
        self.replies: list[str] = []
        self.failure: WordlatheError | None = None
        self.generation = generation = ContinuingGeneration(workbench, self)
        self._history = workbench.history
        self._continuations: dict[str, Continuation] = {}
        autosave.describe, autosave.is_blank = self.describe, self.is_blank
        generation.started.connect(self._begin)
        generation.text.connect(self._append)
        generation.finished.connect(self._finish)
        generation.failed.connect(self._note_failure)
        autosave.deleted.connect(generation.drop)

    @property
    def title(self) -> str:
        first = next(iter(self.conversation.path()), None)
        return title_from(split_attachments(first)[0].strip() or first.text) if first else ""

    def describe(self) -> tuple[str, dict[str, Any]]:
        return self.title, self.state.record(self.conversation)

    def is_blank(self) -> bool:
        state = self.state
        has_own_system = state.system not in ("", self.offered_system)
        return not (self.conversation.parts or state.draft.strip() or state.attachments or has_own_system)

    def question_of(self, id: str) -> Part:
        part = self.conversation.parts[id]
        return self.conversation.parts[part.parent] if part.role != "user" and part.parent else part

    def continuation(self, id: str) -> Continuation:
        if id not in self._continuations:
            part = self.conversation.parts[id]
            try:
                self._continuations[id] = stored_continuation(part)
            except DamagedRecord:  # Only its tokens can be at fault by now, and the text does without them.
                self._continuations[id] = stored_continuation(
                    replace(part, details=part.details | {"tokens": []})
                )
        return self._continuations[id]

    def messages(self, question: Part) -> list[Message]:
        return as_messages(self.state.system, [*self.conversation.path_to(question.parent), question])

    def asking(self, plan: ReplyPlan, like: Request) -> Callable[[LoadedModel], Asked]:
        """What adds the files to a new question, on any thread."""
        path = [*self.conversation.path_to(plan.question.parent), plan.question]
        system, files = self.state.system, dict(self.conversation.files)
        return lambda loaded: ask(loaded, like, system, path, plan.attachments, files)

    def run(self, plan: ReplyPlan, request: Request) -> None:
        asking = self.asking(plan, request)

        def with_files(loaded: LoadedModel) -> Request:
            asked = asking(loaded)
            plan.question, plan.selection = asked.question, asked.selection
            return asked.request

        self.plan, self.replies, self.failure = plan, [], None
        self.generation.write(
            request if plan.question.id in self.conversation.parts else with_files,
            plan.origin,
            self.autosave,
            stops_loops=request.options.get("max_length") == MAX_TOKENS,
        )

    def add_reply(self, like: Part, continuation: Continuation) -> None:
        """Another version of the reply `like`, which is whole."""
        details = {"thinking": True} if ReplyDetails.of(like).thinking else {}
        self._put_continuation(Part("assistant", "", like.parent, details=details), continuation)

    def rewrite_reply(self, old: Part, answer: str) -> Part:
        """As a new version, which keeps the old one's reasoning."""
        thoughts, _ = split_reasoning(old.text, ReplyDetails.of(old).thinking)
        text = f"{OPEN}\n{thoughts.rstrip()}\n{CLOSE}\n\n{answer}" if thoughts else answer
        return self._put(Part("assistant", text, old.parent, details={"edited": True}))

    def delete(self, id: str) -> Callable[[], None]:
        """Returns what undoes it, as long as nothing else has changed."""
        before, rest, runs = self.conversation, self.conversation.without(id), dict[str, Run]()
        questions = (part for part in rest.parts.values() if part.role == "user")
        used = {file for question in questions for file in QuestionDetails.of(question).files}
        rest.files = {id: file for id, file in rest.files.items() if id in used}

        def undo() -> None:
            self._become(before, keeps_any=False)
            self._history.save(Contents(self.autosave.document, runs=runs))

        document = self.autosave.document.id
        self.autosave.flush()
        # On the disk lane, this comes before the erasing, and before any saving by `undo`.
        self._history.read(lambda history: runs.update(history.read(document).runs), ignore)
        self._become(rest, keeps_any=True)
        return undo

    def _become(self, new: Conversation, keeps_any: bool) -> None:
        """Changed messages are stored afresh, since history keeps each after the one that it follows."""
        old, parts = self.conversation.files | self.conversation.parts, new.files | new.parts
        kept = {id for id, part in parts.items() if keeps_any and old.get(id) is part}
        document, old_title = self.autosave.document.id, self.title
        self.conversation = new
        title = self.title

        def retitle(history: History) -> None:
            """A title that the user did not choose quotes the first message."""
            if history.read(document, with_runs=False).document.title == old_title:
                history.rename(document, title)

        if title != old_title:  # First, since it is the erasing that wipes the disk.
            self._history.change(retitle)
        self.autosave.remove(*(id for id in old if id not in kept))
        self.autosave.touch(*(part for id, part in parts.items() if id not in kept))
        self.autosave.save()
        self.rearranged.emit()

    def _begin(self, started: Started) -> None:
        plan = self.plan
        assert plan
        for attachment in plan.attachments:
            if attachment.id not in self.conversation.files:
                self._put(file_part(attachment))
        self._put(plan.question)
        details = {"thinking": True} if started.prompt.thinking == "begun" else {}
        replies = [Part("assistant", "", plan.question.id, details=details) for _ in range(started.results)]
        if plan.into and started.results == 1:
            replies = [plan.into]
        self.replies = [reply.id for reply in replies]
        for reply, continuation in zip(replies, self.generation.continuations, strict=True):
            self._put_continuation(reply, continuation)
        self.conversation.select(replies[0].id)
        if plan.is_draft:
            added = [each for each in self.state.attachments if each not in plan.attachments]
            still_wanted = [each for each in plan.selection.searched if each in self.state.attachments]
            self.state.draft, self.state.attachments = "", still_wanted + added
        self.autosave.save()
        self.begun.emit(plan, started)

    def _append(self, result: int, _: str) -> None:
        reply = self.conversation.parts[self.replies[result]]
        self.reply_grew.emit(self._put_continuation(reply, self.generation.continuations[result]))

    def _finish(self) -> None:
        for id, continuation in zip(self.replies, self.generation.continuations, strict=True):
            self._put_continuation(
                replace(self.conversation.parts[id], run=self.generation.run_id), continuation
            )
        self.autosave.save()

    def _note_failure(self, error: WordlatheError) -> None:
        self.failure = error

    def _put(self, part: Part) -> Part:
        self.conversation.put(part)
        self.autosave.touch(part)
        return part

    def _put_continuation(self, part: Part, continuation: Continuation) -> Part:
        self._continuations[part.id] = continuation
        details = part.details | (
            continuation.details() if continuation.stop_reason else {"stop_reason": None}
        )
        return self._put(replace(part, text=continuation.text, details=details))


def _checked(conversation: Conversation) -> Conversation:
    for part in conversation.parts.values():
        QuestionDetails.of(part) if part.role == "user" else ReplyDetails.of(part)
    for file in conversation.files.values():
        stored_attachment(file)
    return conversation

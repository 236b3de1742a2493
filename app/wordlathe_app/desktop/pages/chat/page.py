"""Running a chat."""

from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QStackedWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.generation import Generation
from wordlathe_app.desktop.lookahead import Lookahead
from wordlathe_app.desktop.pages.chat.composer import Composer
from wordlathe_app.desktop.pages.chat.setup import Setup
from wordlathe_app.desktop.pages.chat.transcript import READING_WIDTH, Transcript
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import L, M, button, column, frame, row, scrolling, shortcut
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_app.desktop.widgets.lens.panel import LensPanel
from wordlathe_app.desktop.widgets.run_actions import fill_run_menu, show_prompt
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history.conversation import Conversation, as_messages, split_attachments, user_part
from wordlathe_engine.history.records import Contents, Part, title_from
from wordlathe_engine.tasks.events import Started
from wordlathe_engine.tasks.prompt import Prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.tasks.take import Take
from wordlathe_engine.text.reasoning import OPEN

_READ_AFTER_MS = 100
_LEAST_TRANSCRIPT_HEIGHT = 100
_WARM_UP_AFTER_MS = 400  # Once the window is on screen.
_OPENERS = (
    "Explain why the sky is blue, in two sentences.",
    "Write a Python function that reverses a string.",
    "Suggest three names for a small bakery.",
)


@dataclass(frozen=True)
class _Plan:
    """What a run is for. The chat changes only once the run has begun, so a refusal loses nothing."""

    question: Part
    origin: Take = field(default_factory=Take)
    into: Part | None = None
    """The reply to carry on, rather than a new one."""
    from_composer: bool = False


class ChatPage(DocumentPage):
    kind = "chat"

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.conversation = Conversation()
        self._takes: dict[str, Take] = {}
        self._plan: _Plan | None = None
        self._replies: list[str] = []
        self._inspected = Part("user", "")
        self._prompt: Prompt | None = None
        self.generation = generation = Generation(workbench, self)
        self._lookahead = Lookahead(self, self._coming_request, _READ_AFTER_MS)
        self.transcript = Transcript()
        self.lens = LensPanel(workbench)
        self.setup = Setup(workbench.models, self._show_next_prompt)
        self.composer = composer = Composer(workbench.bridge, self.setup.toggle, self.lens.toggle)
        openers = column(*(button(text, partial(self._open_with, text)) for text in _OPENERS))
        self._middle = QStackedWidget()
        empty = EmptyState("Start a chat", "Ask anything below, or try one of these:", openers)
        self._middle.addWidget(scrolling(empty))
        self._middle.addWidget(self.transcript)
        self._middle.setMinimumHeight(_LEAST_TRANSCRIPT_HEIGHT)
        bottom = frame(column(self.banner, self.lens, self.setup, composer))
        bottom.setMaximumWidth(READING_WIDTH)
        self.setLayout(
            column(self._middle, row(bottom, margins=(L, 0, L, M), grow=bottom), grow=self._middle)
        )
        self.setFocusProxy(composer)

        asked = self.transcript.asked
        asked.edited.connect(self.edit)
        asked.regenerated.connect(self.regenerate)
        asked.continued.connect(self.carry_on)
        asked.stepped.connect(self._step)
        asked.token_selected.connect(self._inspect)
        asked.menu_wanted.connect(self._fill_menu)
        self.transcript.grew.connect(self._show_states)
        shortcut("Ctrl+R", self, self._regenerate_last)
        composer.send.clicked.connect(self.send)
        composer.field.submitted.connect(self.send)
        composer.stop.clicked.connect(self.stop)
        composer.failed.connect(self.show_error)
        composer.changed.connect(self._follow_typing)
        self.setup.changed.connect(self._follow_typing)
        self.lens.toggle.toggled.connect(self._show_states)
        self.lens.branched.connect(self._branch)
        self._lookahead.counted.connect(self._mark_left_out)
        generation.started.connect(self._begin)
        generation.text.connect(self._append)
        generation.finished.connect(self._finish)
        generation.failed.connect(self.show_error)
        generation.ended.connect(self._show)
        QTimer.singleShot(
            _WARM_UP_AFTER_MS, self, lambda: workbench.bridge.start(Job("light", _warm_up_markdown))
        )

    def send(self) -> None:
        if not self.composer.is_empty:
            self._run(_Plan(self._draft(), from_composer=True))

    def edit(self, id: str, text: str) -> None:
        old = self.conversation.parts[id]
        if old.role == "user":
            self._run(_Plan(user_part(text, split_attachments(old)[1], old.parent)))
        elif not self.generation.is_running:
            self._put(Part("assistant", text, old.parent, details={"edited": True}))
            self._show()

    def regenerate(self, id: str) -> None:
        self._run(_Plan(self._question_of(id)))

    def carry_on(self, id: str) -> None:
        self._run(_Plan(self._question_of(id), self._take(id), into=self.conversation.parts[id]))

    def stop(self) -> None:
        self.generation.stop()
        for view in self.transcript.views:
            view.stop_editing()

    def is_blank(self) -> bool:
        return not self.conversation.parts and self.composer.is_empty and not self.setup.system.text()

    def describe(self) -> tuple[str, dict[str, Any]]:
        path = self.conversation.path()
        state = {
            "system": self.setup.system.text(),
            "template": self.setup.template,
            "draft": self.composer.field.text(),
            "attachments": self.composer.attachments,
            "leaf": path[-1].id if path else None,
        }
        return title_from(split_attachments(path[0])[0].strip() or path[0].text) if path else "", state

    def show_contents(self, contents: Contents) -> None:
        self.generation.drop()
        state = contents.document.state
        self.conversation = Conversation(contents.parts, state.get("leaf"))
        self._takes, self._prompt = {}, None
        self.setup.set_values(state.get("system", ""), state.get("template", ""))
        self.composer.set_draft(
            state.get("draft", ""), [(name, text) for name, text in state.get("attachments", ())]
        )
        self.transcript.show_path([])
        self.transcript.follow()
        self._show()

    def _draft(self, instead_of_nothing: str = "") -> Part:
        path, text = self.conversation.path(), self.composer.field.text()
        return user_part(
            text if text.strip() else instead_of_nothing,
            self.composer.attachments,
            path[-1].id if path else None,
        )

    def _question_of(self, id: str) -> Part:
        part = self.conversation.parts[id]
        return self.conversation.parts[part.parent] if part.role != "user" and part.parent else part

    def _take(self, id: str) -> Take:
        if id not in self._takes:
            part = self.conversation.parts[id]
            self._takes[id] = Take.from_details(part.text, part.details)
        return self._takes[id]

    def _request(self, question: Part, origin: Take) -> Request:
        messages = as_messages(
            self.setup.system.text(), [*self.conversation.path_to(question.parent), question]
        )
        return self.lens.request(messages, origin, self.setup.template)

    def _coming_request(self) -> Request | None:
        return None if self.generation.is_running else self._request(self._draft("…"), Take())

    def _run(self, plan: _Plan) -> None:
        if not self.generation.is_running:
            self._plan, self._replies = plan, []
            self.banner.hide()
            self.generation.start(self._request(plan.question, plan.origin), after=self.save())
            self._show_states()

    def _begin(self, started: Started) -> None:
        plan = self._plan
        assert plan
        self._put(plan.question)
        details = {"thinking": True} if started.prompt.text.rstrip().endswith(OPEN) else {}
        replies = [Part("assistant", "", plan.question.id, details=details) for _ in range(started.results)]
        if plan.into and started.results == 1:
            replies = [plan.into]
        self._replies = [reply.id for reply in replies]
        for reply in replies:
            self._put_take(reply, plan.origin.with_text(""))
        self.conversation.select(replies[0].id)
        if plan.from_composer:
            self.composer.set_draft()
        self.save()
        self.transcript.follow()
        self._show()
        self.composer.setFocus()
        self.set_context_used(len(started.prompt.ids))
        self._mark_left_out(started.prompt)
        if notices := self.worth_showing(started.notices):
            self.banner.show_notice(notices)

    def _append(self, result: int, text: str) -> None:
        id = self._replies[result]
        part = self._put_take(self.conversation.parts[id], self._takes[id].with_text(text))
        if view := self.transcript.view(id):
            self.transcript.hold_top()
            view.show_part(part)

    def _finish(self, run: Run) -> None:
        assert self._plan
        run_id = self.record(run)
        for result, id in enumerate(self._replies):
            self._put_take(
                replace(self.conversation.parts[id], run=run_id), self._plan.origin.extended(run, result)
            )
        self.save()
        self.lens.open_if_asked(run)

    def _put(self, part: Part) -> Part:
        self.conversation.put(part)
        self.touch(part)
        return part

    def _put_take(self, part: Part, take: Take) -> Part:
        self._takes[part.id] = take
        details = part.details | (take.details() if take.stop_reason else {"stop_reason": None})
        return self._put(replace(part, text=take.text, details=details))

    def _step(self, id: str, index: int) -> None:
        self.conversation.select(sibling := self.conversation.siblings(id)[index])
        self.touch()
        self._show()
        if view := self.transcript.view(sibling):
            view.copy.setFocus()

    def _inspect(self, id: str, index: int) -> None:
        self._inspected = self._question_of(id)
        self.lens.show_token(self._take(id), index, self._request(self._inspected, Take()))

    def _branch(self, take: Take) -> None:
        if take.stop_reason != "end":
            self._run(_Plan(self._inspected, take))
        elif not self.generation.is_running:
            self.conversation.select(self._put_take(Part("assistant", "", self._inspected.id), take).id)
            self._show()

    def _regenerate_last(self) -> None:
        if path := self.conversation.path():
            self.regenerate(path[-1].id)

    def _open_with(self, text: str) -> None:
        self.composer.set_draft(text, self.composer.attachments)
        self.send()

    def _follow_typing(self) -> None:
        self.touch()
        self._lookahead.update(read_too=self.composer.field.hasFocus())

    def _fill_menu(self, id: str, menu: QMenu) -> None:
        part = self.conversation.parts[id]
        fill_run_menu(menu, self, part.text, part.run)

    def _show_next_prompt(self) -> None:
        if self._prompt:
            show_prompt(self, self._prompt.text, len(self._prompt.ids))

    def _mark_left_out(self, prompt: Prompt | None) -> None:
        self._prompt = prompt
        for position, view in enumerate(self.transcript.views, self.transcript.first_shown):
            view.left_out.setVisible(bool(prompt and position < prompt.left_out))

    def _show(self) -> None:
        path = self.conversation.path()
        self._middle.setCurrentIndex(bool(path))
        self.transcript.show_path(path)
        self._show_states()
        self._lookahead.update()

    def _show_states(self) -> None:
        running, views = self.generation.is_running, self.transcript.views
        self.composer.show_running(running)
        self.composer.field.set_read_only(running and not self._replies)
        self.lens.clear(self._take(views[-1].part.id) if views and not running else None)
        self._mark_left_out(self._prompt)
        for view in views:
            id = view.part.id
            siblings = self.conversation.siblings(id)
            lens = self._take(id) if self.lens.is_on and view.part.role != "user" else None
            is_last = view is views[-1] and (not running or id in self._replies)
            view.show_state((siblings.index(id), len(siblings)), is_last=is_last, is_busy=running, lens=lens)


def _warm_up_markdown(_: object) -> None:
    """Importing these in the middle of the first reply would stall the window."""
    import_module("wordlathe_app.desktop.widgets.markdown.parsing").parse("warm")
    list(
        import_module("wordlathe_app.desktop.widgets.markdown.highlight").coloured("pass", "python", "light")
    )

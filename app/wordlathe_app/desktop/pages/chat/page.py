"""Showing a chat, and passing on what the user asks of it."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMenu, QStackedWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.chat.background import Background
from wordlathe_app.desktop.pages.chat.chat import Chat, ReplyPlan
from wordlathe_app.desktop.pages.chat.composer import Composer
from wordlathe_app.desktop.pages.chat.drafting import Drafting
from wordlathe_app.desktop.pages.chat.find_bar import FindBar, occurrences
from wordlathe_app.desktop.pages.chat.message_view import MessageActions, shown_texts
from wordlathe_app.desktop.pages.chat.openers import openers
from wordlathe_app.desktop.pages.chat.setup import ChatSetup
from wordlathe_app.desktop.pages.chat.transcript import READING_WIDTH, Transcript
from wordlathe_app.desktop.pages.chat.tray import dropped_files
from wordlathe_app.desktop.pages.lens_page import LensPage
from wordlathe_app.desktop.pages.run_actions import fill_run_menu, show_prompt
from wordlathe_app.desktop.widgets.basics import L, M, column, frame, row, shortcut
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.attachments import Attachment, QuestionDetails, attached_to
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import Contents, Conversation, Part, turn_numbers
from wordlathe_engine.options import MAX_TOKENS
from wordlathe_engine.tasks import Continuation, Prompt, Request, Started

_READ_AFTER_MS = 100
_LEAST_TRANSCRIPT_HEIGHT = 100


class ChatPage(LensPage):
    kind = "chat"
    keeps_setup = True
    is_open_ended = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, _READ_AFTER_MS)
        self._inspected = Part("assistant", "")
        self._prompt: Prompt | None = None
        asked = MessageActions(workbench, lambda part: attached_to(part, self.conversation.files), self)
        self.transcript = Transcript(asked)
        self.find_bar = FindBar(self.transcript, lambda: self.conversation.path())
        self.background = Background()
        self.setup = ChatSetup(workbench.models, self._show_next_prompt)
        self.composer = composer = Composer(workbench, self.setup.toggle, self.lens.toggle)
        self.chat = self._new_chat(Contents(self.document))
        self.generation = self.chat.generation
        self._drafting = Drafting(self, composer, self.setup, self.chat)
        self._middle = QStackedWidget()
        self._middle.addWidget(openers(self._open_with))
        self._middle.addWidget(self.transcript)
        self._middle.setMinimumHeight(_LEAST_TRANSCRIPT_HEIGHT)
        bottom = frame(column(self.background, self.banner, self.lens, self.setup, composer))
        bottom.setMaximumWidth(READING_WIDTH)
        foot = row(bottom, margins=(L, 0, L, M), grow=bottom)
        self.setLayout(column(self.find_bar, self._middle, foot, grow=self._middle))
        self.setFocusProxy(composer)
        self.setAcceptDrops(True)

        asked.edited.connect(self.edit)
        asked.regenerated.connect(self.regenerate)
        asked.continued.connect(self.carry_on)
        asked.stepped.connect(self._step)
        asked.token_selected.connect(self._inspect)
        asked.menu_wanted.connect(self._fill_menu)
        asked.failed.connect(self.show_error)
        self.transcript.grew.connect(self._show_views)
        shortcut("Ctrl+F", self, self.find_bar.open)
        shortcut("Ctrl+O", self, composer.tray.choose)
        composer.send.clicked.connect(self.send)
        composer.field.submitted.connect(self.send)
        composer.stop.clicked.connect(lambda: self.generation.stop())
        composer.failed.connect(self.show_error)
        self._drafting.changed.connect(lambda: self.lookahead.update(read_too=composer.field.hasFocus()))
        self.lookahead.counted.connect(self._mark_left_out)

    @property
    def conversation(self) -> Conversation:
        return self.chat.conversation

    def send(self) -> None:
        if not (self.composer.is_empty or self.generation.is_running):
            self.composer.tray.when_read(self._send_draft)

    def edit(self, id: str, text: str, attachments: list[Attachment] | None = None) -> None:
        old = self.conversation.parts[id]
        if old.role == "user":
            self._run(ReplyPlan(Part("user", text, old.parent), attachments=list(attachments or [])))
        elif not self.generation.is_running:
            self.banner.hide()
            self._show_version(self.chat.rewrite_reply(old, text).id)

    def regenerate(self, id: str = "") -> None:
        if message := id or self.conversation.leaf:
            self._run(ReplyPlan(self.chat.question_of(message)))

    def carry_on(self, id: str) -> None:
        self._run(
            ReplyPlan(self.chat.question_of(id), self.chat.continuation(id), into=self.conversation.parts[id])
        )

    def branch(self, continuation: Continuation, is_whole: bool) -> None:
        if is_whole:
            self.banner.hide()
            self.chat.add_reply(self._inspected, continuation)
            self.settle()
        else:
            self._run(ReplyPlan(self.chat.question_of(self._inspected.id), continuation))

    def delete(self, id: str) -> None:
        self.composer.setFocus()
        count, undo = len(self.conversation.parts), self.chat.delete(id)
        replies = count - len(self.conversation.parts) - 1
        besides = " and its replies" if replies > 1 else " and its reply" if replies else ""
        self.banner.show_notice(f"Deleted the message{besides}.", "Undo", undo)

    def stop(self) -> None:
        if not self.find_bar.field.hasFocus():
            super().stop()
            for view in self.transcript.views:
                view.stop_editing()
        self.find_bar.dismiss()

    def is_blank(self) -> bool:
        return self.chat.is_blank()

    def describe(self) -> tuple[str, dict[str, Any]]:
        return self.chat.describe()

    def show_contents(self, contents: Contents) -> None:
        if self.chat.autosave.document.id == contents.document.id and self.generation.is_running:
            self.autosave = self.chat.autosave
            return
        chat = self.background.release(contents.document.id) or self._new_chat(contents)
        self.background.hold(self.chat)
        self.chat, self.generation, self.autosave = chat, chat.generation, chat.autosave
        self.generation.shows_status = True
        if self.isVisible():
            self.workbench.status.emit(self.generation.status)
        self._prompt = None
        self._drafting.show(chat)
        self.find_bar.dismiss()
        self.transcript.show_path([])
        self.transcript.follow()
        self.settle()

    def reveal(self, part_id: str, words: list[str]) -> None:
        parts = self.conversation.parts
        questions = (part for part in parts.values() if part.role == "user")
        carriers = (question for question in questions if part_id in QuestionDetails.of(question).files)
        if part := parts.get(part_id) or next(carriers, None):
            self.conversation.select(part.id)
            self.settle()
            self.transcript.reveal(part.id, next((word for word in words if occurrences(part, word)), ""), 0)

    def next_request(self) -> Request:
        return self._request(self._drafting.coming_question(), Continuation())

    def notices(self, started: Started) -> list[str]:
        unmatched = self.chat.plan.selection.notice() if self.chat.plan else ""
        return [*started.notices, *filter(None, [unmatched])]

    def show_state(self) -> None:
        path, running = self.conversation.path(), self.generation.is_running
        self._middle.setCurrentIndex(bool(path))
        self.transcript.show_path(path)
        self.composer.show_running(running)
        self.composer.field.set_read_only(running and not self.chat.replies)
        self.lens.clear(self.chat.continuation(path[-1].id) if path and not running else None)
        self._show_views()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the file manager would delete it.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.composer.tray.attach(*dropped_files(event.mimeData()))
        self.composer.setFocus()

    def _new_chat(self, contents: Contents) -> Chat:
        chat = Chat(self.workbench, contents, self.autosave, self)
        chat.begun.connect(lambda *how: self._show_begun(*how) if chat is self.chat else None)
        chat.rearranged.connect(self.settle)
        chat.reply_grew.connect(self._show_growth)
        chat.generation.ended.connect(self.background.refresh)
        chat.autosave.deleted.connect(self.background.refresh)
        self.follow(chat.generation)
        return chat

    def _request(self, question: Part, origin: Continuation) -> Request:
        request = self.lens.request(self.chat.messages(question), origin, self.chat.state.template)
        is_unlimited = self.workbench.options.review.values["max_length"] == MAX_TOKENS
        return (
            replace(request, options={**request.options, "max_length": MAX_TOKENS})
            if is_unlimited
            else request
        )

    def _send_draft(self) -> None:
        try:
            self._run(self._drafting.plan())
        except WordlatheError as error:
            self.show_error(error)

    def _run(self, plan: ReplyPlan) -> None:
        if not self.generation.is_running:
            self.banner.hide()
            self.chat.run(plan, self._request(plan.question, plan.origin))
            self.show_state()

    def _show_begun(self, plan: ReplyPlan, started: Started) -> None:
        if plan.is_draft:
            self._drafting.show_sent()
        self._prompt = started.prompt
        self.transcript.follow()
        self.composer.setFocus()

    def _show_growth(self, reply: Part) -> None:
        if view := self.transcript.view(reply.id):
            self.transcript.hold_top()
            view.show_part(reply)

    def _step(self, id: str, index: int) -> None:
        self._show_version(self.conversation.siblings(id)[index])

    def _show_version(self, id: str) -> None:
        self.conversation.select(id)
        self.touch()
        self.settle()
        if view := self.transcript.view(id):
            view.show()  # The layout would do so only later, and a hidden widget takes no focus.
            view.copy.setFocus()

    def _inspect(self, id: str, index: int) -> None:
        self._inspected = self.conversation.parts[id]
        self.lens.show_token(
            self.chat.continuation(id), index, self._request(self.chat.question_of(id), Continuation())
        )

    def _open_with(self, text: str) -> None:
        self.composer.set_draft(text)
        self.send()

    def _fill_menu(self, id: str, menu: QMenu) -> None:
        part = self.conversation.parts[id]
        fill_run_menu(
            menu, self, shown_texts(part)[1], part.run, self.chat.messages(self.chat.question_of(id))
        )
        menu.addSeparator()
        menu.addAction("Delete the message", partial(self.delete, id)).setEnabled(
            not self.generation.is_running
        )

    def _show_next_prompt(self) -> None:
        if not (loaded := self.workbench.models.loaded):
            return
        try:
            plan = self._drafting.plan("…")
        except WordlatheError as error:
            self.show_error(error)
            return
        asking = self.chat.asking(plan, self._request(plan.question, Continuation()))

        def show(prompt: Prompt) -> None:
            show_prompt(self, prompt.text, len(prompt.ids))

        job = Job("light", lambda _: asking(loaded).prompt(loaded), on_result=show, on_error=self.show_error)
        self.workbench.bridge.start(job)

    def _mark_left_out(self, prompt: Prompt | None) -> None:
        self._prompt = prompt
        turns = turn_numbers(self.conversation.path())
        for view, turn in zip(self.transcript.views, turns[self.transcript.first_shown :], strict=False):
            view.left_out.setVisible(bool(prompt and turn < prompt.left_out))

    def _show_views(self) -> None:
        running, leaf = self.generation.is_running, self.conversation.leaf
        self._mark_left_out(self._prompt)
        for view in self.transcript.views:
            id = view.part.id
            siblings = self.conversation.siblings(id)
            lens = self.chat.continuation(id) if self.lens.is_on and view.part.role != "user" else None
            is_last = id == leaf and (not running or id in self.chat.replies)
            view.show_state((siblings.index(id), len(siblings)), is_last=is_last, is_busy=running, lens=lens)

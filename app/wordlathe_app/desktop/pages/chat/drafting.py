"""Keeping a chat's state in step with the composer, the system prompt and the chosen preset."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import ignore
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.chat.chat import Chat, ReplyPlan
from wordlathe_app.desktop.pages.chat.composer import Composer
from wordlathe_app.desktop.pages.chat.setup import ChatSetup
from wordlathe_app.desktop.pages.chat.state import ChatState
from wordlathe_app.desktop.pages.page import Page
from wordlathe_engine.attachments import Selection, question_part, select
from wordlathe_engine.history import Part
from wordlathe_engine.options import Preset


class Drafting(QObject):
    changed = Signal()
    """The coming prompt is another."""

    def __init__(self, page: Page, composer: Composer, setup: ChatSetup, chat: Chat) -> None:
        super().__init__(page)
        self._page, self._composer, self._setup, self._chat = page, composer, setup, chat
        self._is_showing = False
        self._selection = Selection()
        """For no question in particular: it tells which files are too long, and how long the prompt is."""
        self._selecting = JobSlot(page.workbench, self)
        self._finding_preset = JobSlot(page.workbench, self)
        composer.changed.connect(self._store)
        setup.changed.connect(self._store)
        composer.tray.changed.connect(self._select)
        page.workbench.models.changed.connect(self._select)
        page.workbench.preset_chosen.connect(self._offer)
        self.show(chat)

    def show(self, chat: Chat) -> None:
        self._chat, state = chat, chat.state
        self._finding_preset.drop()
        if not chat.autosave.is_saved:
            # The bar names the new chat's preset only once it has its options, and has read the presets.
            self._finding_preset.start("disk", ignore, on_result=self._start_from_preset)
        self._is_showing = True
        self._setup.set_values(state.system, state.template, state.message_template)
        self._show_draft(is_same_chat=False)

    def show_sent(self) -> None:
        self._show_draft(is_same_chat=True)

    def plan(self, instead_of_nothing: str = "") -> ReplyPlan:
        """Raises `UsageError` if the text does not suit the preset's template."""
        state = self._chat.state
        text = state.draft if state.draft.strip() else instead_of_nothing
        filled = Preset("in use", {}, template=state.message_template).fill(text)
        question = Part("user", filled, self._chat.conversation.leaf)
        return ReplyPlan(question, attachments=list(state.attachments), is_draft=True)

    def coming_question(self) -> Part:
        state, leaf = self._chat.state, self._chat.conversation.leaf
        return question_part(
            state.draft if state.draft.strip() else "…", state.attachments, self._selection, leaf
        )

    def _show_draft(self, is_same_chat: bool) -> None:
        self._is_showing = True
        self._composer.set_draft(self._chat.state.draft)
        self._composer.tray.set_attachments(self._chat.state.attachments, keeps_unseen=is_same_chat)
        self._is_showing = False
        self._select()

    def _store(self) -> None:
        if not self._is_showing:
            setup, composer = self._setup, self._composer
            self._chat.state = ChatState(
                setup.system.text(),
                setup.template,
                setup.message_template,
                composer.field.text(),
                list(composer.tray.attachments),
            )
            self._chat.autosave.touch()
            self.changed.emit()

    def _select(self) -> None:
        loaded, attachments = self._page.workbench.models.loaded, list(self._composer.tray.attachments)
        system = self._chat.state.system
        self._selecting.drop()
        if loaded and attachments:
            self._selecting.start(
                "light",
                lambda _: select(loaded, attachments, "", system),
                on_result=self._show_selection,
                on_error=lambda _: self._show_selection(Selection()),  # Sending will report it.
            )
        else:
            self._show_selection(Selection())

    def _show_selection(self, selection: Selection) -> None:
        self._selection = selection
        self._composer.tray.show_searched(selection.searched)
        self.changed.emit()

    def _start_from_preset(self, _: object) -> None:
        if (preset := self._page.workbench.preset) and self._is_untouched():
            self._adopt(preset)

    def _is_untouched(self) -> bool:
        chat = self._chat
        return not (chat.conversation.parts or chat.plan) and chat.state.system in ("", chat.offered_system)

    def _offer(self, preset: Preset) -> None:
        """A system prompt that the user wrote, or that a chat has run with, is replaced only on request."""
        own = self._chat.state.system, self._chat.state.message_template
        if self._is_untouched():
            self._adopt(preset)
        elif self._page.isVisible() and (preset.system, preset.template) not in (("", ""), own):
            notice = f"{preset.name} has a prompt of its own, and this chat has kept its present one."
            self._page.banner.show_notice(notice, "Use the preset's", partial(self._adopt, preset))

    def _adopt(self, preset: Preset) -> None:
        self._chat.offered_system = preset.system
        self._setup.set_values(preset.system, self._setup.template, preset.template)

"""Chats that were left while their replies were being written."""

from wordlathe_app.desktop.pages.chat.chat import Chat
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_engine.errors import WordlatheError


class Background(Banner):
    """It holds them until they are shown again or done with, and names one that is still running."""

    def __init__(self) -> None:
        super().__init__()
        self.chats: dict[str, Chat] = {}

    def release(self, id: str) -> Chat | None:
        chat = self.chats.pop(id, None)
        return None if chat is None or chat.autosave.is_deleted else chat

    def hold(self, left: Chat) -> None:
        """One that has ended stays until the next change of chat: a read of history may be older than it."""
        self.chats[left.autosave.document.id] = left
        left.generation.shows_status = False
        for id, chat in list(self.chats.items()):
            if not chat.generation.is_running:
                self.chats.pop(id).deleteLater()
        self.refresh()

    def refresh(self) -> None:
        running = next((chat for chat in self.chats.values() if chat.generation.is_running), None)
        failed = next((chat for chat in self.chats.values() if chat.failure), None)
        if running:
            self.show_notice(
                f"A reply is being written in {_name(running)}", "Stop it", running.generation.stop
            )
        elif failed and failed.failure:
            self.show_error(WordlatheError(f"The reply in {_name(failed)} failed.", str(failed.failure)))
            failed.failure = None
        else:
            self.hide()


def _name(chat: Chat) -> str:
    return f"“{chat.title}”" if chat.title else "another chat"

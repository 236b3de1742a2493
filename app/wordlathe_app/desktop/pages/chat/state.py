"""What a chat stores besides its messages."""

from dataclasses import dataclass, field
from typing import Any

from wordlathe_engine.attachments import Attachment, stored_attachment
from wordlathe_engine.history import Conversation
from wordlathe_engine.records import convert


@dataclass(frozen=True)
class _Stored:
    system: str = ""
    template: str = ""
    message_template: str = ""
    draft: str = ""
    attachments: list[Attachment | tuple[str, str] | str] = field(default_factory=list)
    """Whole until it is first sent, and from then on its part's id. 0.2.0 stored a name and a text."""
    leaf: str | None = None


@dataclass
class ChatState:
    system: str = ""
    template: str = ""
    """A chat template to use instead of the model's own."""
    message_template: str = ""
    """A preset's, which each new message is put into."""
    draft: str = ""
    attachments: list[Attachment] = field(default_factory=list)

    @classmethod
    def read(cls, record: dict[str, Any], conversation: Conversation) -> ChatState:
        """Also turns `conversation` to the branch that was on show."""
        stored, attachments = convert(record, _Stored, "This chat"), []
        for each in stored.attachments:
            if not isinstance(each, str):
                attachments.append(each if isinstance(each, Attachment) else Attachment(*each))
            elif each in conversation.files:
                attachments.append(stored_attachment(conversation.files[each]))
        if stored.leaf in conversation.parts:
            conversation.select(stored.leaf)
        return cls(stored.system, stored.template, stored.message_template, stored.draft, attachments)

    def record(self, conversation: Conversation) -> dict[str, Any]:
        attachments = [each.id if each.id in conversation.files else vars(each) for each in self.attachments]
        return {**vars(self), "attachments": attachments, "leaf": conversation.leaf}

from . import exchange
from .conversation import Conversation, as_messages, split_attachments, turn_numbers
from .database import DamagedHistory
from .markdown import to_markdown
from .records import Contents, Document, Listing, Part, new_id, storable, title_from
from .rescue import Rescued, rescue_history
from .search import matcher, words_of
from .store import DeletedEntry, History, NotWiped

__all__ = [
    "Contents",
    "Conversation",
    "DamagedHistory",
    "DeletedEntry",
    "Document",
    "History",
    "Listing",
    "NotWiped",
    "Part",
    "Rescued",
    "as_messages",
    "exchange",
    "matcher",
    "new_id",
    "rescue_history",
    "split_attachments",
    "storable",
    "title_from",
    "to_markdown",
    "turn_numbers",
    "words_of",
]

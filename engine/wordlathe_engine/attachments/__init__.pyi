from .asking import Asked, ask
from .attachment import PAGE_BREAK, Attachment
from .fitting import Selection, check_count, select
from .parts import QuestionDetails, attached_to, file_part, question_part, sent_with, stored_attachment
from .reading import read_attachment

__all__ = [
    "PAGE_BREAK",
    "Asked",
    "Attachment",
    "QuestionDetails",
    "Selection",
    "ask",
    "attached_to",
    "check_count",
    "file_part",
    "question_part",
    "read_attachment",
    "select",
    "sent_with",
    "stored_attachment",
]

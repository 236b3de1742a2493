from .chat_template import PLAIN_TEMPLATE
from .json_places import span_of
from .limits import MAX_CHARACTERS, check_prompt, check_size, check_words
from .message import Message, ToolCall
from .phrase_lists import MAX_LIST_BYTES, parse_phrases, read_phrases
from .phrases import Match, PhraseMatcher
from .prompt_template import fill, name_key, place_spans, places
from .reasoning import CLOSE, OPEN, split_reasoning
from .reply_reader import Piece, ReplyReader
from .schema_from_example import schema_from_examples
from .sequences import shared_length
from .spelling import piece_bytes, readable
from .tokenizer import Tokenizer
from .tools import Tool, Toolset, in_plain_words

__all__ = [
    "CLOSE",
    "MAX_CHARACTERS",
    "MAX_LIST_BYTES",
    "OPEN",
    "PLAIN_TEMPLATE",
    "Match",
    "Message",
    "PhraseMatcher",
    "Piece",
    "ReplyReader",
    "Tokenizer",
    "Tool",
    "ToolCall",
    "Toolset",
    "check_prompt",
    "check_size",
    "check_words",
    "fill",
    "in_plain_words",
    "name_key",
    "parse_phrases",
    "piece_bytes",
    "place_spans",
    "places",
    "read_phrases",
    "readable",
    "schema_from_examples",
    "shared_length",
    "span_of",
    "split_reasoning",
]

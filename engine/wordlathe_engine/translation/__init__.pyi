from . import saved
from .advice import Advice, check_before_download, recommend
from .assistant import Alternative, Assistant, word_at
from .conventions import Convention, Direction, PairUnavailable, choose_direction, read_convention
from .decoding import recipe
from .export import suggested_name
from .filling import adopt, fill_worksheet
from .glossary import Glossary
from .glossary_files import parse_terms, terms_in_file, write_terms
from .manuscript import Manuscript
from .memory import Memory, MemoryEntry, pairs
from .review import Tally, holds, pattern_for, replacements
from .saved import with_earlier_work
from .tmx import import_tmx, to_tmx
from .translate import STAGE, Translated
from .worksheet import CONFIRMED, Edit, Origin, Worksheet

__all__ = [
    "CONFIRMED",
    "STAGE",
    "Advice",
    "Alternative",
    "Assistant",
    "Convention",
    "Direction",
    "Edit",
    "Glossary",
    "Manuscript",
    "Memory",
    "MemoryEntry",
    "Origin",
    "PairUnavailable",
    "Tally",
    "Translated",
    "Worksheet",
    "adopt",
    "check_before_download",
    "choose_direction",
    "fill_worksheet",
    "holds",
    "import_tmx",
    "pairs",
    "parse_terms",
    "pattern_for",
    "read_convention",
    "recipe",
    "recommend",
    "replacements",
    "saved",
    "suggested_name",
    "terms_in_file",
    "to_tmx",
    "with_earlier_work",
    "word_at",
    "write_terms",
]

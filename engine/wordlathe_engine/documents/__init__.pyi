from .formats import FORMATS, MAX_TEXT_BYTES, format_of, parse, read_source
from .languages import all_codes, base_code, is_known, language_name, standard_code
from .source import Source
from .word_paragraph import TAG

__all__ = [
    "FORMATS",
    "MAX_TEXT_BYTES",
    "TAG",
    "Source",
    "all_codes",
    "base_code",
    "format_of",
    "is_known",
    "language_name",
    "parse",
    "read_source",
    "standard_code",
]

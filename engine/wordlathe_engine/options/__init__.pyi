from .defaults import model_defaults
from .option import MAX_LIST_ENTRIES, Finding, Mend, Option, Situation, Values, escape, unescape
from .presets import MAX_NAME_LENGTH, Preset, Presets, read_preset, write_preset
from .reviewing import OptionConflict, Review, review
from .rules import is_greedy, why_not_streamed
from .table import GENERATION_OPTIONS, LOAD_OPTIONS, MAX_SEED, MAX_TOKENS, OPTIONS, SAMPLING, validate

__all__ = [
    "GENERATION_OPTIONS",
    "LOAD_OPTIONS",
    "MAX_LIST_ENTRIES",
    "MAX_NAME_LENGTH",
    "MAX_SEED",
    "MAX_TOKENS",
    "OPTIONS",
    "SAMPLING",
    "Finding",
    "Mend",
    "Option",
    "OptionConflict",
    "Preset",
    "Presets",
    "Review",
    "Situation",
    "Values",
    "escape",
    "is_greedy",
    "model_defaults",
    "read_preset",
    "review",
    "unescape",
    "validate",
    "why_not_streamed",
    "write_preset",
]

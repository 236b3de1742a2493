"""Every option, declared once. The panel, the flags, presets and the docs all derive from `OPTIONS`."""

from wordlathe_engine.options.defaults import model_defaults
from wordlathe_engine.options.option import Finding, Mend, Option, Situation, Values
from wordlathe_engine.options.review import OptionConflict, Review, review
from wordlathe_engine.options.table import GENERATION_OPTIONS, LOAD_OPTIONS, OPTIONS, validate

__all__ = [
    "GENERATION_OPTIONS",
    "LOAD_OPTIONS",
    "OPTIONS",
    "Finding",
    "Mend",
    "Option",
    "OptionConflict",
    "Review",
    "Situation",
    "Values",
    "model_defaults",
    "review",
    "validate",
]

from .continuation import Continuation, Token
from .events import Event, Failed, Finished, Reading, Started, Text
from .lens import (
    MOST_CHOICES,
    SAMPLER_OPTIONS,
    Chance,
    chances,
    choice_chances,
    explain,
    merge,
    recompute_candidates,
)
from .loaded_model import LoadedModel
from .loop_guard import stop_loops
from .prompt import Prompt, build_prompt
from .request import Request
from .run import STOP_REASONS, Output, Run, StopReason

__all__ = [
    "MOST_CHOICES",
    "SAMPLER_OPTIONS",
    "STOP_REASONS",
    "Chance",
    "Continuation",
    "Event",
    "Failed",
    "Finished",
    "LoadedModel",
    "Output",
    "Prompt",
    "Reading",
    "Request",
    "Run",
    "Started",
    "StopReason",
    "Text",
    "Token",
    "build_prompt",
    "chances",
    "choice_chances",
    "explain",
    "merge",
    "recompute_candidates",
    "stop_loops",
]

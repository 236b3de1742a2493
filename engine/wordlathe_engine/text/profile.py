"""Everything about a model's use of text."""

from dataclasses import dataclass
from typing import Any

from wordlathe_engine.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class TextProfile:
    source: Tokenizer
    """For the prompt."""
    target: Tokenizer
    """For the output. The same object as `source`, except in some translation models."""
    markers: dict[str, str]
    """`bos_token`, `eos_token` and so on, as chat templates name them."""
    end_ids: list[int]
    forced_start: list[int]
    """Tokens that an encoder-decoder model must begin with, such as BART's BOS."""
    never_written: list[list[int]]
    implicit_source_tokens: int
    """How many tokens CTranslate2 itself adds to the source."""
    generation_config: dict[str, Any]
    chat_template: str | None

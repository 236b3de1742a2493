"""What the rest of the engine knows about a model that is ready on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

type ModelKind = Literal["decoder", "encoder-decoder"]

# How weights are stored. "source" is the checkpoint's own values, for every compute type but the int8 ones.
type Precision = Literal["int8", "source"]


@dataclass(frozen=True)
class Model:
    name: str
    """A Hugging Face id or an absolute path. Passing it to the library finds this model again."""
    revision: str | None
    kind: ModelKind
    folder: Path
    """model.bin, its config.json and vocabulary, and whichever of these the model has: tokenizer files,
    tokenizer_config.json, special_tokens_map.json, generation_config.json, chat_template.jinja."""
    precision: Precision
    context_length: int | None
    """The most positions the model can take (for an encoder-decoder, on each side). None if unlimited."""
    cache_bytes_per_token: int = 0
    """Attention state per prompt token on the CPU: 8 × layers × query heads × head size. 0 if unknown."""
    float16_safe: bool = True
    note: str = ""
    """Why this precision was chosen, when the user should know."""
    source_language: str | None = None
    target_language: str | None = None
    """Language codes, where the model states the one direction it translates (Argos packages do)."""
    target_prefix: str = ""
    """A token that every translation must start with, where an Argos package asks for one."""

    @property
    def weights_bytes(self) -> int:
        return (self.folder / "model.bin").stat().st_size


def short_name(name: str) -> str:
    return name.replace("\\", "/").rstrip("/").rpartition("/")[2]

"""What can be said about a model from its config.json, before any weights are fetched."""

from dataclasses import dataclass
from typing import Any

from wordlathe_engine.models.convert import fallback
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families import read_blueprint
from wordlathe_engine.models.model import ModelKind

# Family, width, decoder layers and vocabulary of the checkpoints that docs/conversion.md shows within 2%.
_PROVEN_AT_INT8 = {
    ("Llama", 576, 30, 49_152),
    ("Llama", 960, 32, 49_152),
    ("GPT-2", 768, 12, 50_257),
    ("GPT-2", 768, 6, 50_257),
    ("T5", 768, 12, 32_128),
    ("T5", 512, 6, 32_128),
    ("T5", 512, 8, 32_128),
}
_GEMMA_NOTE = "Gemma's extra norms rule out the conditioning that makes int8 faithful."
_INT8_NOTES = {
    "BART": "BART's norms rule out the conditioning that makes int8 faithful, and int8 alters its answers.",
    "Gemma 2": _GEMMA_NOTE,
    "Gemma 3": _GEMMA_NOTE,
}


@dataclass(frozen=True)
class Architecture:
    family: str
    kind: ModelKind
    context_length: int | None
    """The most positions for which the converted model is faithful. None if unlimited."""
    cache_bytes_per_token: int
    float16_safe: bool
    int8_note: str
    """Why Auto uses the source weights. Empty when int8 is a safe default for this architecture."""
    int8_proven: bool = False
    """Whether real weights of this family and shape were measured to keep perplexity within 2% at int8."""
    converts_in_float32: bool = False
    """The fallback converter holds the whole model in float32, whatever it writes."""


def describe(config: dict[str, Any]) -> Architecture:
    """Raises WordlatheError naming the architecture or the feature that cannot be converted."""
    reader = Config(config)
    blueprint = read_blueprint(reader)
    if blueprint is None:
        family = reader.text("model_type")
        return Architecture(
            family,
            fallback.kind_of(reader),
            fallback.context_length(reader),
            cache_bytes_per_token=0,
            float16_safe=False,
            int8_note=f"Plain int8 can damage a model, and there is no conditioning for {family}.",
            converts_in_float32=True,
        )
    decoder = blueprint.decoder
    tokens, width = decoder.embeddings.shape
    return Architecture(
        blueprint.family,
        "encoder-decoder" if blueprint.encoder else "decoder",
        blueprint.context_length,
        cache_bytes_per_token=8 * len(decoder.layers) * decoder.heads * decoder.head_size,
        float16_safe=blueprint.float16_safe,
        int8_note=_INT8_NOTES.get(blueprint.family, ""),
        int8_proven=(blueprint.family, width, len(decoder.layers), tokens) in _PROVEN_AT_INT8,
    )

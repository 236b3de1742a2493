"""Mistral: Llama with a sliding window."""

from wordlathe_engine.models.convert.blueprint import Blueprint
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families.llama import LlamaReader


def read(config: Config) -> Blueprint:
    layout = LlamaReader(
        config.with_defaults(num_key_value_heads=8, sliding_window=4096, max_position_embeddings=131_072)
    )
    sliding = layout.sliding_layers(lambda _: True)
    return layout.blueprint("Mistral", [layout.layer(index, sliding[index]) for index in layout.indices])

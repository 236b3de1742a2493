"""Qwen2 adds biases to Llama's queries, keys and values. Qwen3 normalises queries and keys instead."""

from wordlathe_engine.models.convert.blueprint import Blueprint
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families.llama import LlamaReader

_DEFAULTS = {"num_key_value_heads": 32, "max_position_embeddings": 32_768, "sliding_window": 4096}


def read_qwen2(config: Config) -> Blueprint:
    layout = LlamaReader(config.with_defaults(**_DEFAULTS))
    layers = [layout.layer(index, sliding, input_bias=True) for index, sliding in enumerate(_sliding(layout))]
    return layout.blueprint("Qwen2", layers)


def read_qwen3(config: Config) -> Blueprint:
    layout = LlamaReader(config.with_defaults(**_DEFAULTS, head_dim=128))
    layers = [
        layout.with_head_norms(index, layout.layer(index, sliding))
        for index, sliding in enumerate(_sliding(layout))
    ]
    return layout.blueprint("Qwen3", layers)


def _sliding(layout: LlamaReader) -> list[bool]:
    config = layout.config
    if not config.flag("use_sliding_window"):
        return [False] * len(layout.indices)
    first = 0 if config.values.get("max_window_layers") == 0 else config.size("max_window_layers", 28)
    return layout.sliding_layers(lambda index: index >= first)

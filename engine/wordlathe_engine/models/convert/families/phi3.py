"""Phi-3: Llama with fused projections, and rotary positions that may cover a part of each head."""

from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import Blueprint, Layer, Linear, Tensor
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families.llama import LlamaReader


def read(config: Config) -> Blueprint:
    config.refuse("attention_bias", "mlp_bias", "lm_head_bias")
    config = config.with_defaults(rms_norm_eps=1e-5, max_position_embeddings=4096)
    layout = LlamaReader(config, partial_rotary=True)
    return layout.blueprint("Phi-3", [_layer(layout, index) for index in layout.indices])


def _layer(layout: LlamaReader, index: int) -> Layer:
    def split(name: str, *sizes: int) -> list[Linear]:
        fused = Tensor(f"layers.{index}.{name}.weight", (sum(sizes), layout.width))
        return [Linear(replace(fused, rows=(sum(sizes[:i]), sum(sizes[: i + 1])))) for i in range(len(sizes))]

    keys = layout.key_heads * layout.head_size
    query, key, value = split("self_attn.qkv_proj", layout.heads * layout.head_size, keys, keys)
    gate, up = split("mlp.gate_up_proj", layout.inner, layout.inner)
    layer = layout.layer(index, sliding=True)
    return Layer(
        replace(layer.attention, query=query, key=key, value=value),
        replace(layer.feed_forward, activated=gate, linear=up),
    )

"""Gemma 2 and 3: a norm on both sides of each block, gains stored less one, local and global layers."""

from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import Blueprint, Layer, Norm, rms_norm
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families.llama import LlamaReader, with_settings

# Published configs leave out whatever equals these.
_DEFAULTS = {
    "head_dim": 256,
    "hidden_activation": "gelu_pytorch_tanh",
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "query_pre_attn_scalar": 256,
    "sliding_window": 4096,
    "tie_word_embeddings": True,
}


def read_gemma2(config: Config) -> Blueprint:
    config = config.with_defaults(
        **_DEFAULTS, max_position_embeddings=8192, attn_logit_softcapping=50, final_logit_softcapping=30
    )
    layout = LlamaReader(config)
    cap = _optional_number(config, "attn_logit_softcapping")
    sliding = layout.sliding_layers(lambda index: index % 2 == 0)
    layers = [with_settings(_layer(layout, index, sliding[index]), cap) for index in layout.indices]
    return _blueprint("Gemma 2", layout, layers)


def read_gemma3(config: Config) -> Blueprint:
    config.refuse("attn_logit_softcapping")
    config = config.with_defaults(**_DEFAULTS, max_position_embeddings=131_072, vocab_size=262_208)
    ropes = config.section("rope_parameters")

    def layout_for(kind: str, **older: object) -> LlamaReader:
        return LlamaReader(Config({**config.values, **older, "rope_parameters": ropes.section(kind).values}))

    full = layout_for("full_attention", rope_theta=config.number("rope_theta", 1e6))
    local = layout_for(
        "sliding_attention", rope_theta=config.number("rope_local_base_freq", 1e4), rope_scaling=None
    )
    period = config.size("sliding_window_pattern", config.size("_sliding_window_pattern", 6))
    layers = [
        full.with_head_norms(index, _layer(local if sliding else full, index, sliding), gain_offset=1)
        for index, sliding in enumerate(full.sliding_layers(lambda index: (index + 1) % period != 0))
    ]
    return _blueprint("Gemma 3", full, layers)


def read_gemma3_with_vision(config: Config) -> Blueprint:
    text = read_gemma3(config.section("text_config"))
    return replace(text, spare_tensors=(*text.spare_tensors, "vision_tower.*", "multi_modal_projector.*"))


def _layer(layout: LlamaReader, index: int, sliding: bool) -> Layer:
    def norm(name: str) -> Norm:
        return rms_norm(f"layers.{index}.{name}_layernorm", layout.width, gain_offset=1)

    scale = layout.config.number("query_pre_attn_scalar") ** -0.5
    layer = with_settings(layout.layer(index, sliding), {"queries_scale": scale})
    return Layer(
        replace(layer.attention, norm=norm("input"), output_norm=norm("post_attention")),
        replace(layer.feed_forward, norm=norm("pre_feedforward"), output_norm=norm("post_feedforward")),
    )


def _blueprint(family: str, layout: LlamaReader, layers: list[Layer]) -> Blueprint:
    layout.config.refuse("use_bidirectional_attention")
    plain = layout.blueprint(family, layers, "hidden_activation")
    decoder = replace(
        plain.decoder,
        embedding_scale=layout.width**0.5,
        final_norm=rms_norm("norm", layout.width, gain_offset=1),
        settings=_optional_number(layout.config, "final_logit_softcapping"),
    )
    return replace(plain, decoder=decoder, float16_safe=False)


def _optional_number(config: Config, key: str) -> dict[str, float]:
    return {key: config.number(key)} if config.has(key) else {}

"""BART, and the layout that Marian and M2M100 vary."""

from collections.abc import Callable
from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import (
    Attention,
    Blueprint,
    FeedForward,
    Layer,
    Linear,
    Stack,
    Tensor,
    layer_norm,
    linear,
    token_table,
)
from wordlathe_engine.models.convert.config import Config

_EMBEDDINGS = ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
_UNUSED_POSITIONS = 2


def read(config: Config) -> Blueprint:
    config.refuse("normalize_before", "add_final_layer_norm", "static_position_embeddings")

    def finish(side: str, stack: Stack, context: int) -> Stack:
        width, end = config.size("d_model"), context + _UNUSED_POSITIONS
        return replace(
            stack,
            positions=Tensor(f"{side}.embed_positions.weight", (end, width), rows=(_UNUSED_POSITIONS, end)),
            embedding_norm=layer_norm(f"{side}.layernorm_embedding", width),
        )

    return read_layout("BART", config, finish)


def read_layout(family: str, config: Config, finish: Callable[[str, Stack, int], Stack]) -> Blueprint:
    """`finish(side, stack, context length)` adds the positions and norms in which the families differ."""
    context, tokens = config.size("max_position_embeddings", 1024), config.size("vocab_size")
    tied = config.flag("tie_word_embeddings", True)
    return Blueprint(
        family,
        finish("decoder", _stack(config, "decoder"), context),
        encoder=finish("encoder", _stack(config, "encoder"), context),
        head=Linear(
            token_table("lm_head", (tokens, config.size("d_model")), _EMBEDDINGS if tied else ()),
            Tensor("final_logits_bias", (1, tokens), zero_if_absent=True),
        ),
        epsilon=1e-5,
        context_length=context,
        spare_tensors=("*.embed_positions.*", "*coder.version"),
    )


def _stack(config: Config, side: str) -> Stack:
    width, inner = config.size("d_model"), config.size(f"{side}_ffn_dim")

    def attention(name: str) -> Attention:
        query, key, value, output = (
            linear(f"{name}.{x}_proj", width, width, True) for x in ("q", "k", "v", "out")
        )
        return Attention(layer_norm(f"{name}_layer_norm", width), query, key, value, output)

    def layer(name: str) -> Layer:
        return Layer(
            attention(f"{name}.self_attn"),
            FeedForward(
                layer_norm(f"{name}.final_layer_norm", width),
                activated=linear(f"{name}.fc1", width, inner, True),
                output=linear(f"{name}.fc2", inner, width, True),
            ),
            attention(f"{name}.encoder_attn") if side == "decoder" else None,
        )

    return Stack(
        embeddings=token_table(f"{side}.embed_tokens", (config.size("vocab_size"), width), _EMBEDDINGS),
        embedding_scale=width**0.5 if config.flag("scale_embedding") else 1.0,
        layers=[layer(f"{side}.layers.{index}") for index in config.layers(f"{side}_layers")],
        heads=config.size(f"{side}_attention_heads"),
        head_size=config.quotient("d_model", f"{side}_attention_heads"),
        activation=config.activation("activation_function", "gelu"),
        final_norm=None,
    )

"""T5, Flan-T5 and mT5: relative position biases, and attention that is not scaled."""

from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import (
    Attention,
    Blueprint,
    FeedForward,
    Layer,
    Linear,
    Stack,
    Tensor,
    linear,
    rms_norm,
    token_table,
)
from wordlathe_engine.models.convert.config import Config, activation

_EMBEDDINGS = ("shared", "encoder.embed_tokens", "decoder.embed_tokens")


def read(config: Config) -> Blueprint:
    # Newer configs always say "tied", and keep the old meaning under a key of its own.
    scaled = config.flag("scale_decoder_outputs", config.flag("tie_word_embeddings", True))
    return _blueprint("T5", config, scaled)


def read_mt5(config: Config) -> Blueprint:
    return _blueprint("mT5", config.with_defaults(feed_forward_proj="gated-gelu"), scaled=False)


def _blueprint(family: str, config: Config, scaled: bool) -> Blueprint:
    width, depth = config.size("d_model"), config.size("num_layers")
    decoder = _stack(config, "decoder", config.layers("num_decoder_layers", depth))
    tied = config.flag("tie_word_embeddings", True)
    return Blueprint(
        family,
        replace(decoder, settings={"scale_outputs": width**-0.5} if scaled else {}),
        encoder=_stack(config, "encoder", config.layers("num_layers")),
        head=Linear(token_table("lm_head", (config.size("vocab_size"), width), _EMBEDDINGS if tied else ())),
        epsilon=config.number("layer_norm_epsilon", 1e-6),
        context_length=None,
        float16_safe=False,
        spare_tensors=("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",),
    )


def _stack(config: Config, side: str, indices: range) -> Stack:
    width, inner = config.size("d_model"), config.size("d_ff")
    heads, head_size = config.size("num_heads"), config.size("d_kv", 64)
    kind = config.text("feed_forward_proj", "relu")
    gated = kind.startswith("gated-")
    position_bias = Tensor(
        f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
        (config.size("relative_attention_num_buckets", 32), heads),
    )

    def attention(block: str, name: str) -> Attention:
        query, key, value = (linear(f"{block}.{name}.{x}", width, heads * head_size) for x in "qkv")
        output = linear(f"{block}.{name}.o", heads * head_size, width)
        return Attention(
            rms_norm(f"{block}.layer_norm", width), query, key, value, output, {"queries_scale": 1.0}
        )

    def feed_forward(block: str) -> FeedForward:
        return FeedForward(
            rms_norm(f"{block}.layer_norm", width),
            activated=linear(f"{block}.DenseReluDense.{'wi_0' if gated else 'wi'}", width, inner),
            linear=linear(f"{block}.DenseReluDense.wi_1", width, inner) if gated else None,
            output=linear(f"{block}.DenseReluDense.wo", inner, width),
        )

    def layer(name: str) -> Layer:
        own = attention(f"{name}.0", "SelfAttention")
        reach = {"relative_attention_max_distance": config.size("relative_attention_max_distance", 128)}
        own = replace(own, position_bias=position_bias, settings={**own.settings, **reach})
        if side == "encoder":
            return Layer(own, feed_forward(f"{name}.1"))
        return Layer(own, feed_forward(f"{name}.2"), attention(f"{name}.1", "EncDecAttention"))

    function = config.text(
        "dense_act_fn", "gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")
    )
    return Stack(
        embeddings=token_table(f"{side}.embed_tokens", (config.size("vocab_size"), width), _EMBEDDINGS),
        layers=[layer(f"{side}.block.{index}.layer") for index in indices],
        heads=heads,
        head_size=head_size,
        activation=activation("feed_forward_proj", function),
        final_norm=rms_norm(f"{side}.final_layer_norm", width),
    )

"""GPT-2: learned positions, and projections that are stored transposed."""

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
    token_table,
)
from wordlathe_engine.models.convert.config import Config


def read(config: Config) -> Blueprint:
    width, context = config.size("n_embd"), config.size("n_positions", 1024)
    head_size = config.quotient("n_embd", "n_head")
    table = (config.size("vocab_size"), width)
    tied = config.flag("tie_word_embeddings", True)
    return Blueprint(
        "GPT-2",
        Stack(
            embeddings=token_table("wte", table, ("lm_head",) if tied else ()),
            positions=Tensor("wpe.weight", (context, width)),
            layers=[_layer(config, index, width, head_size) for index in config.layers("n_layer")],
            heads=config.size("n_head"),
            head_size=head_size,
            activation=config.activation("activation_function", "gelu_new"),
            final_norm=layer_norm("ln_f", width),
        ),
        head=Linear(token_table("lm_head", table, ("wte",) if tied else ())),
        epsilon=config.number("layer_norm_epsilon", 1e-5),
        context_length=context,
        spare_tensors=("h.*.attn.bias", "h.*.attn.masked_bias"),
    )


def _layer(config: Config, index: int, width: int, head_size: int) -> Layer:
    def projection(name: str, inputs: int, outputs: int, rows: tuple[int, int] | None = None) -> Linear:
        weight = Tensor(f"h.{index}.{name}.weight", (inputs, outputs), transposed=True)
        return Linear(replace(weight, rows=rows), Tensor(f"h.{index}.{name}.bias", (outputs,), rows=rows))

    scale = head_size**-0.5 if config.flag("scale_attn_weights", True) else 1.0
    if config.flag("scale_attn_by_inverse_layer_idx"):
        scale /= index + 1
    inner = config.size("n_inner", 4 * width)
    query, key, value = (
        projection("attn.c_attn", width, 3 * width, (i * width, (i + 1) * width)) for i in range(3)
    )
    output = projection("attn.c_proj", width, width)
    return Layer(
        Attention(layer_norm(f"h.{index}.ln_1", width), query, key, value, output, {"queries_scale": scale}),
        FeedForward(
            layer_norm(f"h.{index}.ln_2", width),
            activated=projection("mlp.c_fc", width, inner),
            output=projection("mlp.c_proj", inner, width),
        ),
    )

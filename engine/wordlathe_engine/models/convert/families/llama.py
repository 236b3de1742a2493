"""Llama, and the layout that Mistral, Qwen, Gemma and Phi-3 vary."""

from collections.abc import Callable
from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import (
    Attention,
    Blueprint,
    FeedForward,
    Layer,
    Linear,
    Settings,
    Stack,
    linear,
    rms_norm,
    token_table,
)
from wordlathe_engine.models.convert.config import Config, unsupported
from wordlathe_engine.models.convert.families.rotary import read_rotary


def read(config: Config) -> Blueprint:
    config = config.with_defaults(max_position_embeddings=2048)
    layout = LlamaReader(config)
    return layout.blueprint("Llama", [layout.layer(index) for index in layout.indices])


class LlamaReader:
    def __init__(self, config: Config, partial_rotary: bool = False) -> None:
        self.config = config
        self.width = config.size("hidden_size")
        self.inner = config.size("intermediate_size")
        self.heads = config.size("num_attention_heads")
        self.key_heads = config.size("num_key_value_heads", self.heads)
        if self.heads % self.key_heads:
            raise unsupported("num_key_value_heads", self.key_heads)
        self.head_size = config.size("head_dim", self.width // self.heads)
        self.indices = config.layers("num_hidden_layers")
        self.rotary = read_rotary(config, self.head_size, partial_rotary)

    def layer(self, index: int, sliding: bool = False, input_bias: bool = False) -> Layer:
        name, width = f"layers.{index}", self.width
        queries, keys = self.heads * self.head_size, self.key_heads * self.head_size
        bias, mlp_bias = self.config.flag("attention_bias"), self.config.flag("mlp_bias")
        settings = {**self.rotary.settings, "num_heads_kv": self.key_heads}
        if sliding and self.config.has("sliding_window"):
            # Without absolute_window, CTranslate2 applies the window to a prompt only roughly.
            settings |= {"sliding_window": self.config.size("sliding_window"), "absolute_window": True}
        return Layer(
            Attention(
                norm=rms_norm(f"{name}.input_layernorm", width),
                query=linear(f"{name}.self_attn.q_proj", width, queries, bias or input_bias),
                key=linear(f"{name}.self_attn.k_proj", width, keys, bias or input_bias),
                value=linear(f"{name}.self_attn.v_proj", width, keys, bias or input_bias),
                output=linear(f"{name}.self_attn.o_proj", queries, width, bias and not input_bias),
                settings=settings,
            ),
            FeedForward(
                norm=rms_norm(f"{name}.post_attention_layernorm", width),
                activated=linear(f"{name}.mlp.gate_proj", width, self.inner, mlp_bias),
                linear=linear(f"{name}.mlp.up_proj", width, self.inner, mlp_bias),
                output=linear(f"{name}.mlp.down_proj", self.inner, width, mlp_bias),
            ),
        )

    def with_head_norms(self, index: int, layer: Layer, gain_offset: float = 0) -> Layer:
        query, key = (
            rms_norm(f"layers.{index}.self_attn.{x}_norm", self.head_size, gain_offset) for x in "qk"
        )
        return replace(layer, attention=replace(layer.attention, query_norm=query, key_norm=key))

    def sliding_layers(self, by_default: Callable[[int], bool]) -> list[bool]:
        kinds = self.config.items("layer_types")
        if not kinds:
            return [by_default(index) for index in self.indices]
        if len(kinds) != len(self.indices) or any(
            k not in ("full_attention", "sliding_attention") for k in kinds
        ):
            raise unsupported("layer_types", kinds)
        return [kind == "sliding_attention" for kind in kinds]

    def blueprint(self, family: str, layers: list[Layer], activation_key: str = "hidden_act") -> Blueprint:
        table = (self.config.size("vocab_size"), self.width)
        tied = self.config.flag("tie_word_embeddings")
        return Blueprint(
            family,
            Stack(
                embeddings=token_table("embed_tokens", table, ("lm_head",) if tied else ()),
                layers=layers,
                heads=self.heads,
                head_size=self.head_size,
                activation=self.config.activation(activation_key, "silu"),
                final_norm=rms_norm("norm", self.width),
            ),
            head=Linear(token_table("lm_head", table, ("embed_tokens",) if tied else ())),
            epsilon=self.config.number("rms_norm_eps", 1e-6),
            context_length=self.rotary.context_length,
            float16_safe=self.rotary.float16_safe,
            spare_tensors=("*.rotary_emb.inv_freq",),
        )


def with_settings(layer: Layer, settings: Settings) -> Layer:
    return replace(
        layer, attention=replace(layer.attention, settings={**layer.attention.settings, **settings})
    )

"""What a model.bin says of its decoder, if it is one that the graph can be built for."""

import platform
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wordlathe_engine.models.variables import Variable, read_variables

_LINEAR = r"(weight|weight_scale|bias)"
_NORM = r"(gamma|beta)"
_ATTENTION_SETTINGS = (
    r"head_dim|num_heads_kv|queries_scale|sliding_window|absolute_window|attn_logit_softcapping"
    r"|rotary_(dim|interleave|base|(low|high)_freq_factor|scaling_(type|factor|short_factor|long_factor))"
    r"|(original_)?max_position_embeddings"
)
_KNOWN = re.compile(
    r"decoder/(num_heads|activation|pre_norm|scale_embeddings|alignment_(layer|heads)|final_logit_softcapping"
    rf"|position_encodings/encodings|(embeddings|projection)/{_LINEAR}|layer_norm/{_NORM}|layer_\d+/("
    rf"(input|post_attention|pre_feedforward|post_feedforward)_layer_norm/{_NORM}"
    rf"|self_attention/({_ATTENTION_SETTINGS}|linear_[01]/{_LINEAR}|(layer|q|k)_norm/{_NORM})"
    rf"|ffn/(linear_(0|0_noact|1)/{_LINEAR}|layer_norm/{_NORM})))"
)
# CTranslate2's own converter writes these for every model.
_SWITCHED_OFF = re.compile(r"decoder/(alibi\w*|scale_alibi|start_from_zero_embedding)")
_ACTIVATIONS = 4


@dataclass(frozen=True)
class Layout:
    variables: dict[str, Variable]

    def setting(self, name: str, default: float = 0) -> float:
        variable = self.variables.get(f"decoder/{name}")
        return default if variable is None or variable.value is None else variable.value

    def has(self, name: str) -> bool:
        return f"decoder/{name}" in self.variables

    def shape(self, scope: str) -> tuple[int, ...]:
        return self.variables[f"decoder/{scope}/weight"].shape

    @cached_property
    def layers(self) -> int:
        return sum(name.endswith("ffn/linear_1/weight") for name in self.variables)

    @cached_property
    def heads(self) -> int:
        return int(self.setting("num_heads"))

    @cached_property
    def key_heads(self) -> int:
        return int(self.setting("layer_0/self_attention/num_heads_kv", self.heads))

    @cached_property
    def head_size(self) -> int:
        return self.shape("layer_0/self_attention/linear_1")[1] // self.heads

    @cached_property
    def rotary_size(self) -> int:
        """How many of a head's channels turn with the position."""
        stated = int(self.setting("layer_0/self_attention/rotary_dim", -1))
        return 0 if stated < 0 else stated or self.head_size

    @cached_property
    def padded_head_size(self) -> int:
        """The attention operator takes multiples of 8."""
        return self.head_size + -self.head_size % 8

    @property
    def vocabulary_size(self) -> int:
        return self.shape("projection")[0]

    @property
    def is_int8(self) -> bool:
        return self.variables["decoder/projection/weight"].dtype == "int8"

    @cached_property
    def state_dtype(self) -> str:
        """Halves cost nothing beside int8's rounding. On ARM the scores would be halves, and overflow."""
        return "float16" if self.is_int8 and platform.machine().lower() in ("x86_64", "amd64") else "float32"

    @property
    def state_bytes_per_token(self) -> int:
        return (
            (4 if self.state_dtype == "float16" else 8) * self.layers * self.key_heads * self.padded_head_size
        )


def read_layout(folder: Path) -> Layout | None:
    """None for anything beyond the families that we convert."""
    kind, variables = read_variables(folder)
    layout = Layout(variables)
    if kind != "decoder" or not all(
        _KNOWN.fullmatch(name) or (_SWITCHED_OFF.fullmatch(name) and not variable.value)
        for name, variable in variables.items()
    ):
        return None
    weights = {each.dtype for name, each in variables.items() if name.endswith("/weight")}
    is_known = (
        (weights == {"int8"} or weights <= {"float32", "float16", "bfloat16"})
        and layout.setting("pre_norm", 1)
        and layout.has("layer_norm/gamma")
        and layout.heads
        and layout.setting("activation") < _ACTIVATIONS
        and all(each.value is not None for each in variables.values() if not each.shape)
        and (layout.rotary_size or layout.has("position_encodings/encodings"))
        and all(_is_plain_layer(layout, f"layer_{index}/") for index in range(layout.layers))
    )
    return layout if is_known else None


def _is_plain_layer(layout: Layout, scope: str) -> bool:
    def setting(name: str, default: float = 0) -> float:
        return layout.setting(f"{scope}self_attention/{name}", default)

    own_norms = ("self_attention/layer_norm", "ffn/layer_norm")
    return bool(
        (
            layout.has(f"{scope}pre_feedforward_layer_norm/gamma")
            or all(layout.has(f"{scope}{name}/gamma") for name in own_norms)
        )
        and layout.shape(f"{scope}self_attention/linear_0")[0]
        == (layout.heads + 2 * layout.key_heads) * layout.head_size
        and setting("rotary_dim", -1) == layout.setting("layer_0/self_attention/rotary_dim", -1)
        and not (layout.rotary_size and setting("rotary_interleave", 1))
        # CTranslate2's other kind of window is applied only roughly, and the two would disagree.
        and (not setting("sliding_window") or setting("absolute_window"))
        # Longrope as our converter writes it, with one set of factors.
        and (
            setting("rotary_scaling_type") != 1
            or layout.has(f"{scope}self_attention/rotary_scaling_short_factor")
        )
    )


def chunk_for(threads: int) -> int:
    """The most tokens of a prompt to read in one step. It bounds both memory and the wait for the next."""
    return 64 if threads <= 4 else 128

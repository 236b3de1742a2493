"""Rotary position settings, from either generation of config."""

from dataclasses import dataclass

from wordlathe_engine.models.convert.blueprint import Settings
from wordlathe_engine.models.convert.config import Config, unsupported

# Values of CTranslate2's RotaryScalingType.
_LINEAR, _PER_FREQUENCY, _LLAMA3 = range(3)


@dataclass(frozen=True)
class RotaryConfig:
    settings: Settings
    context_length: int
    float16_safe: bool = True


def read_rotary(config: Config, head_size: int, partial: bool = False) -> RotaryConfig:
    """`partial` says whether the family may turn only a part of each head."""
    config.refuse("rope_interleaved")
    section = config.section("rope_scaling" if config.has("rope_scaling") else "rope_parameters")
    rope = Config({**config.values, **section.values})
    share = rope.number("partial_rotary_factor", 1)
    if share > 1 or (share < 1 and not partial):
        raise unsupported("partial_rotary_factor", share)
    turned = int(head_size * share)
    if turned % 2 or not turned:
        raise unsupported("head_dim", head_size)
    context = config.size("max_position_embeddings")
    plain = {
        "rotary_dim": turned,
        "rotary_interleave": False,
        "rotary_base": rope.number("rope_theta", 10_000),
    }
    match section.text("rope_type", section.text("type", "default")):
        case "default":
            return RotaryConfig(plain, context)
        case "linear":
            scaling = {"rotary_scaling_type": _LINEAR, "rotary_scaling_factor": rope.number("factor")}
            return RotaryConfig({**plain, **scaling}, context)
        case "llama3":
            scaling = {
                "rotary_scaling_type": _LLAMA3,
                "rotary_scaling_factor": rope.number("factor"),
                "rotary_low_freq_factor": rope.number("low_freq_factor"),
                "rotary_high_freq_factor": rope.number("high_freq_factor"),
                "original_max_position_embeddings": rope.size("original_max_position_embeddings"),
            }
            return RotaryConfig({**plain, **scaling}, context)
        case "longrope" | "su":
            return _long_rope(config, rope, plain, turned)
        case other:
            raise unsupported("rope_type", other)


def _long_rope(config: Config, rope: Config, plain: Settings, turned: int) -> RotaryConfig:
    """Only the short range. The model changes its frequencies once a text outgrows that, which would mean
    reading the text again; CTranslate2 changes them by the size of a table that outlives the request."""
    rope.refuse("attention_factor", "short_mscale", "long_mscale")
    key = "original_max_position_embeddings"
    short_range = (config if config.has(key) else rope).size(key)
    stretch = rope.number("factor", config.size("max_position_embeddings") / short_range)
    if not stretch.is_integer():
        raise unsupported("the longrope factor", stretch)
    factors = rope.numbers("short_factor", turned // 2)
    scaling: Settings = {
        "rotary_scaling_type": _PER_FREQUENCY,
        "rotary_scaling_short_factor": factors,
        "rotary_scaling_long_factor": factors,
        key: short_range,
        "max_position_embeddings": short_range * int(stretch),
    }
    # Loading in half precision would round the factors, and so move every position.
    return RotaryConfig({**plain, **scaling}, short_range, float16_safe=False)

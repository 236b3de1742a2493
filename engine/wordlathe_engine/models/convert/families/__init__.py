"""One module a family. Each turns a config into a blueprint, and refuses by name what it cannot honour."""

import re
from collections.abc import Callable

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert.blueprint import Blueprint
from wordlathe_engine.models.convert.config import Config, unsupported
from wordlathe_engine.models.convert.families import (
    bart,
    gemma,
    gpt2,
    llama,
    m2m100,
    marian,
    mistral,
    phi3,
    qwen,
    t5,
)

READERS: dict[str, Callable[[Config], Blueprint]] = {
    "bart": bart.read,
    "gemma2": gemma.read_gemma2,
    "gemma3": gemma.read_gemma3_with_vision,
    "gemma3_text": gemma.read_gemma3,
    "gpt2": gpt2.read,
    "llama": llama.read,
    "m2m_100": m2m100.read,
    "marian": marian.read,
    "mistral": mistral.read,
    "mt5": t5.read_mt5,
    "phi3": phi3.read,
    "qwen2": qwen.read_qwen2,
    "qwen3": qwen.read_qwen3,
    "t5": t5.read,
}

_OTHER_TASK = re.compile(
    r"For(?!CausalLM|ConditionalGeneration)[A-Z]|EncoderModel|DoubleHeads|(Bart|Marian|Pegasus)ForCausalLM"
)


def read_blueprint(config: Config) -> Blueprint | None:
    """None for a family that has no module here."""
    if config.has("quantization_config") or config.has("quantization"):
        raise unsupported(
            "quantization_config",
            config.section("quantization_config").text("quant_method", "a quantized format"),
            "Choose the original model, which is not quantized.",
        )
    for name in map(str, config.items("architectures")):
        if _OTHER_TASK.search(name):
            raise WordlatheError(
                f"This model is a {name}, which does not generate text.", "Choose a text generation model."
            )
    config.refuse("pruned_heads", "add_cross_attention")
    reader = READERS.get(config.text("model_type"))
    return reader(config) if reader else None

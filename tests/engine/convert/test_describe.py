"""What a config alone says, and what is refused before any weights are fetched."""

import subprocess
import sys

import pytest

from engine.convert.tiny_models import CONFIGS, LONG_ROPE
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert import describe


def test_describing_loads_no_heavy_library():
    program = (
        f"import sys; from wordlathe_engine.models.convert import describe; describe({CONFIGS['llama']});"
        "print(sorted({'numpy', 'ctranslate2', 'safetensors', 'sentencepiece'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("case", "family", "kind", "context", "cache", "float16_safe"),
    [
        ("llama", "Llama", "decoder", 4096, 8 * 2 * 4 * 12, True),
        ("qwen3", "Qwen3", "decoder", 4096, 8 * 2 * 4 * 32, True),
        ("phi3-longrope", "Phi-3", "decoder", 2200, 8 * 2 * 4 * 12, False),
        ("gemma3-with-vision", "Gemma 3", "decoder", 4096, 8 * 3 * 4 * 16, False),
        ("t5", "T5", "encoder-decoder", None, 8 * 2 * 4 * 8, False),
        ("marian", "Marian", "encoder-decoder", 150, 8 * 1 * 2 * 24, True),
    ],
)
def test_facts(case, family, kind, context, cache, float16_safe):
    found = describe(CONFIGS[case])
    assert (found.family, found.kind, found.context_length) == (family, kind, context)
    assert (found.cache_bytes_per_token, found.float16_safe, found.int8_proven) == (
        cache,
        float16_safe,
        False,
    )
    assert bool(found.int8_note) == family.startswith("Gemma")


@pytest.mark.parametrize(
    ("case", "change", "named"),
    [
        ("llama", {"model_type": "mamba"}, "mamba"),
        ("llama", {"model_type": None}, "model_type"),
        ("llama", {"quantization_config": {"quant_method": "gptq"}}, "gptq"),
        ("llama", {"architectures": ["LlamaForSequenceClassification"]}, "SequenceClassification"),
        ("llama", {"rope_scaling": {"type": "dynamic", "factor": 2}}, "dynamic"),
        ("qwen2", {"rope_parameters": {"rope_type": "yarn", "factor": 4}}, "yarn"),
        ("llama", {"rope_interleaved": True}, "rope_interleaved"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("llama", {"hidden_act": "relu2"}, "relu2"),
        ("llama", {"num_key_value_heads": 3}, "num_key_value_heads"),
        ("llama", {"num_hidden_layers": 10**9}, "num_hidden_layers"),
        ("gemma2", {"layer_types": ["chunked_attention"] * 3}, "layer_types"),
        ("gemma3", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("phi3-longrope", {"rope_scaling": LONG_ROPE | {"attention_factor": 1.2}}, "attention_factor"),
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention"),
        ("gpt2", {"pruned_heads": {"0": [1]}}, "pruned_heads"),
        ("t5", {"feed_forward_proj": "gated-mish"}, "mish"),
        ("bart", {"normalize_before": True}, "normalize_before"),
        ("bart", {"architectures": ["BartForCausalLM"]}, "BartForCausalLM"),
        ("marian", {"share_encoder_decoder_embeddings": False}, "share_encoder_decoder_embeddings"),
    ],
)
def test_a_feature_that_is_not_handled_is_refused_by_name(case, change, named):
    with pytest.raises(WordlatheError, match=named):
        describe(CONFIGS[case] | change)


@pytest.mark.parametrize("case", CONFIGS)
def test_no_value_in_a_config_gets_past_our_own_messages(case):
    refusals = 0
    for key in CONFIGS[case]:
        for value in (None, 0, -1, 1, 1.5, True, "x", [], [[]], {"a": 1}, 10**400, float("nan")):
            try:
                describe(CONFIGS[case] | {key: value})
            except WordlatheError:
                refusals += 1
    assert refusals


@pytest.mark.parametrize("config", [None, [], "llama"])
def test_a_config_that_is_no_object_is_refused(config):
    with pytest.raises(WordlatheError, match=r"config\.json"):
        describe(config)

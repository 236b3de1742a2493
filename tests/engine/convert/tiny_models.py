"""Tiny checkpoints with seeded random weights. tests/data/convert/regenerate.py records what transformers
makes of each one: its tensors' names and shapes, and its float32 logits."""

import json
import zlib
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

DATA = Path(__file__).parents[2] / "data" / "convert"
PIECES = ["<s>", "<pad>", "</s>", "<unk>", *(f"t{index}" for index in range(4, 40))]
KEPT_POSITIONS = 24
SOURCE_LENGTH = 150

TOKENS = {"vocab_size": len(PIECES), "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
LLAMA = TOKENS | {
    "model_type": "llama", "hidden_size": 48, "intermediate_size": 80, "num_hidden_layers": 2,
    "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 4096,
}  # fmt: skip
GEMMA = LLAMA | {"head_dim": 16, "query_pre_attn_scalar": 200, "sliding_window": 8, "num_hidden_layers": 3}
GEMMA3 = GEMMA | {"model_type": "gemma3_text", "sliding_window_pattern": 2}
PHI3 = LLAMA | {"model_type": "phi3"}
GPT2 = TOKENS | {"model_type": "gpt2", "n_embd": 48, "n_head": 4, "n_layer": 2, "n_positions": 64}
T5 = TOKENS | {
    "model_type": "t5", "d_model": 48, "d_ff": 80, "d_kv": 8, "num_heads": 4, "num_layers": 2,
    "decoder_start_token_id": 1,
}  # fmt: skip
BART = TOKENS | {
    "model_type": "bart", "d_model": 48, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 80,
    "decoder_ffn_dim": 64, "encoder_attention_heads": 4, "decoder_attention_heads": 2,
    "max_position_embeddings": SOURCE_LENGTH, "decoder_start_token_id": 2,
}  # fmt: skip
LLAMA3_ROPE = {
    "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
    "original_max_position_embeddings": 256,
}  # fmt: skip
LONG_ROPE = {"type": "longrope", "short_factor": [1.0, 1.5, 2.5], "long_factor": [3.0, 9.0, 27.0]}
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "image_size": 16,
}

CONFIGS = {
    "llama": LLAMA,
    "llama-tied-biased": LLAMA | {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True},
    "llama-linear-rope": LLAMA
    | {"num_key_value_heads": 4, "rope_scaling": {"type": "linear", "factor": 4.0}},
    "llama3": LLAMA | {"rope_theta": 5e4, "rope_scaling": LLAMA3_ROPE, "rms_norm_eps": 0.01},
    "llama3-new-config": LLAMA | {"rope_parameters": LLAMA3_ROPE | {"rope_theta": 500.0}},
    "mistral": LLAMA | {"model_type": "mistral", "sliding_window": 8, "head_dim": 16},
    "mistral-no-window": LLAMA | {"model_type": "mistral", "sliding_window": None, "num_key_value_heads": 1},
    "qwen2": LLAMA | {"model_type": "qwen2", "sliding_window": 8, "use_sliding_window": False},
    "qwen2-window": LLAMA
    | {"model_type": "qwen2", "sliding_window": 8, "use_sliding_window": True, "max_window_layers": 1},
    "qwen3": LLAMA | {"model_type": "qwen3", "head_dim": 32, "tie_word_embeddings": True},
    "gemma2": GEMMA | {"model_type": "gemma2", "attn_logit_softcapping": 1.0, "final_logit_softcapping": 3.0},
    "gemma3": GEMMA3 | {"num_key_value_heads": 1, "rope_local_base_freq": 100.0},
    "gemma3-new-config": GEMMA3
    | {
        "layer_types": ["full_attention", "sliding_attention", "sliding_attention"],
        "rope_parameters": {
            "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 5e3},
            "sliding_attention": {"rope_type": "default", "rope_theta": 50.0},
        },
    },
    "gemma3-with-vision": {
        "model_type": "gemma3",
        "text_config": GEMMA3 | {"rope_scaling": {"rope_type": "linear", "factor": 8.0}},
        "vision_config": VISION | {"patch_size": 4},
        "mm_tokens_per_image": 4,
    },
    "phi3": PHI3 | {"sliding_window": 8},
    "phi3-longrope": PHI3
    | {
        "partial_rotary_factor": 0.5,
        "rope_scaling": LONG_ROPE,
        "original_max_position_embeddings": 2200,
        "max_position_embeddings": 8800,
    },
    "gpt2": GPT2,
    "gpt2-layer-scaled": GPT2 | {"scale_attn_by_inverse_layer_idx": True, "n_inner": 56},
    "t5": T5,
    "t5-gated": T5
    | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "num_decoder_layers": 3},
    "mt5": T5 | {"model_type": "mt5", "tie_word_embeddings": False, "relative_attention_max_distance": 20},
    "bart": BART,
    "marian": BART
    | {
        "model_type": "marian",
        "activation_function": "swish",
        "scale_embedding": True,
        "decoder_start_token_id": 1,
    },
    "m2m100": BART | {"model_type": "m2m_100"},
}

# CTranslate2 rebuilds its rotary table after 2,048 positions.
LONG = {"llama3": 2200, "phi3-longrope": 2200, "gemma3": 2200}


def token_ids(count, seed=0):
    return np.random.RandomState(seed).randint(4, len(PIECES), count).tolist()


def text_ids(case):
    return token_ids(LONG.get(case, 40))


def source_ids():
    return token_ids(SOURCE_LENGTH, seed=1)


def random_weights(shapes):
    """RandomState, because its stream is frozen across NumPy releases."""
    weights = {}
    for name, shape in shapes.items():
        noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        if len(shape) > 1:
            weights[name] = noise / np.sqrt(shape[-1]) * (0.5 if name.endswith(".q.weight") else 1.5)
        else:
            weights[name] = noise * 0.3 + name.endswith("weight")
    return {name: values.astype(np.float32) for name, values in weights.items()}


def recorded(case):
    with np.load(DATA / f"{case}.npz") as record:
        return json.loads(record["shapes"].item()), record["logits"]


def write_checkpoint(folder, config, weights):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    model = {"type": "BPE", "vocab": {piece: index for index, piece in enumerate(PIECES)}, "merges": []}
    (folder / "tokenizer.json").write_text(json.dumps({"model": model}))
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    return folder


def tiny_checkpoint(folder, case):
    return write_checkpoint(folder, CONFIGS[case], random_weights(recorded(case)[0]))

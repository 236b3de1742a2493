"""Published checkpoints that conversion is checked on."""

from pathlib import Path

from huggingface_hub import constants, snapshot_download

PROSE = Path(__file__).parents[2] / "data" / "prose" / "northanger-abbey.txt"
SENTENCE = "The ferry left at 6:45, and by noon we could see the island's café."
SAMPLED_COLUMNS = slice(None, None, 500)
REAL_MODELS = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "openai-community/gpt2",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "facebook/bart-large-cnn",
]


def fetch(name):
    constants.HF_HUB_ETAG_TIMEOUT = 300  # One from the environment can be too long for `epoll`.
    patterns = ["config.json", "generation_config.json", "tokenizer*.json", "special_tokens_map.json"]
    return Path(snapshot_download(name, allow_patterns=[*patterns, "spiece.model", "model.safetensors"]))

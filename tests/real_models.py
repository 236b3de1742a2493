"""The real models that tests run on, fetched and converted once and kept between runs."""

import json
import os
from pathlib import Path

import platformdirs

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOL_360 = "HuggingFaceTB/SmolLM2-360M-Instruct"
GPT2 = "openai-community/gpt2"
T5 = "google-t5/t5-small"
FLAN = "google/flan-t5-small"

FLOAT32 = {"compute_type": "float32"}
INT8 = {"compute_type": "int8"}
CTRANSLATE2 = {"backend": "ctranslate2"}
GREEDY = {"sampling_topk": 1}

LIBRARY = Path(os.environ.get("WORDLATHE_TEST_MODELS") or platformdirs.user_cache_path("wordlathe-tests"))
DATA = Path(__file__).parent / "data"
REFERENCE = json.loads((DATA / "reference-outputs.json").read_bytes())


def share_library(home):
    """Make the data folder `home` use the kept models. A test that removes models must not call this."""
    LIBRARY.mkdir(parents=True, exist_ok=True)
    home.mkdir(parents=True, exist_ok=True)
    (home / "models").symlink_to(LIBRARY, target_is_directory=True)

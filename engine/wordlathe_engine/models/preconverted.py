"""What can be said about a CTranslate2 folder, without loading its weights or the library."""

import math
import re
from pathlib import Path

from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.variables import read_variables

_ATTENTION_OUTPUT = re.compile(r"decoder/layer_\d+/self_attention/linear_1/weight")
# Tokenizers with no limit carry a huge placeholder.
_LONGEST_REAL_CONTEXT = 10_000_000


def count_parameters(folder: Path) -> int:
    """Refuses a damaged file. Tied weights count twice, as they may once they are on a GPU."""
    return sum(math.prod(variable.shape) for variable in read_variables(folder)[1].values())


def inspect_folder(folder: Path) -> Model:
    kind, variables = read_variables(folder)
    matrices = {name: each for name, each in variables.items() if len(each.shape) == 2}
    tables = [
        each.shape[0] for name, each in matrices.items() if name.endswith("position_encodings/encodings")
    ]
    heads = sum(each.shape[1] for name, each in matrices.items() if _ATTENTION_OUTPUT.fullmatch(name))
    return Model(
        name=str(folder),
        revision=None,
        kind=kind,
        folder=folder,
        precision="int8" if any(each.dtype == "int8" for each in matrices.values()) else "source",
        context_length=min(tables) if tables else _stated_context(folder) if kind == "decoder" else None,
        cache_bytes_per_token=8 * heads,
        float16_safe=not any(name.endswith("relative_attention_bias") for name in variables),  # T5 overflows.
    )


def _stated_context(folder: Path) -> int | None:
    for file, key in (
        ("config.json", "max_position_embeddings"),
        ("tokenizer_config.json", "model_max_length"),
    ):
        length = read_optional_object(folder / file).get(key)
        if isinstance(length, int) and 0 < length <= _LONGEST_REAL_CONTEXT:
            return length
    return None

"""What a job costs on CTranslate2. The factors are fitted to peaks that were measured on the CPU."""

import math
from dataclasses import dataclass

from wordlathe_engine.backends.interface import Load
from wordlathe_engine.models.sizes import loaded_bytes
from wordlathe_engine.models.variables import read_variables

_PROCESS_BYTES = {"cpu": 90_000_000, "cuda": 500_000_000}  # On a GPU, cuBLAS's kernels and workspace.
_UNKNOWN_BYTES_PER_TOKEN = 2**19
# Each step copies the state into a larger buffer, and the allocator keeps the old ones.
_STATE_COPIES = 1.6
_SCORE_COPIES = {"decoder": 2, "encoder-decoder": 3}


@dataclass(frozen=True)
class Footprint:
    loaded_bytes: int
    state_bytes_per_token: int
    score_bytes_per_pair: int
    """Reading a prompt compares every token with every other at once, in each head."""
    has_state_for_each_beam: bool

    def peak_bytes(self, tokens: int, width: int = 1, rows: int = 1) -> int:
        state = (
            _STATE_COPIES
            * (width if self.has_state_for_each_beam else 1)
            * tokens
            * self.state_bytes_per_token
        )
        return self.loaded_bytes + int(rows * (state + tokens**2 * self.score_bytes_per_pair))


def footprint(load: Load) -> Footprint:
    model, compute_type = load.model, load.compute_type
    variables = read_variables(model.folder)[1]
    is_int8 = compute_type.startswith("int8") or (compute_type == "auto" and model.precision == "int8")
    float_bytes = 2 if compute_type.endswith("float16") else 4
    # On a GPU, tied weights may be held twice.
    held = variables.values() if load.device == "cuda" else set(variables.values())
    values = sum(math.prod(each.shape) for each in held)
    weights = loaded_bytes(values, "int8" if is_int8 else "source") // (
        2 if "16" in compute_type and not is_int8 else 1
    )
    heads = next((int(each.value or 0) for name, each in variables.items() if name.endswith("num_heads")), 16)
    return Footprint(
        _PROCESS_BYTES["cuda" if load.device == "cuda" else "cpu"] + weights,
        (model.cache_bytes_per_token or _UNKNOWN_BYTES_PER_TOKEN) * float_bytes // 4,
        _SCORE_COPIES[model.kind] * heads * float_bytes,
        model.kind == "decoder",
    )

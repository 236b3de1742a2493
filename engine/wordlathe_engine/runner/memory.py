"""Refusing a job that cannot fit, before it starts.

Installed memory sets the sizes, so that they do not change from hour to hour. Free memory only decides
whether a job may start now.
"""

from collections.abc import Sequence

from wordlathe_engine.backends.interface import Backend
from wordlathe_engine.errors import PromptTooLong, WordlatheError
from wordlathe_engine.models.sizes import available_memory, format_bytes, resident_bytes
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.sampling.request import TokenRequest

_NEGLIGIBLE_BYTES = 50_000_000
_TOKENS_WRITTEN_SOON = 256  # A maximum length is seldom reached, and often means only "no limit".


def require_room(backend: Backend, request: TokenRequest) -> None:
    """One row always fits, since the context is no longer than that. Beams each take as much again."""
    width, budget = request.decoding.beam_size, backend.load.memory_bytes
    tokens = len(request.ids) + request.max_length * (backend.load.model.kind == "decoder")
    if width > 1 and 0 < budget < backend.peak_bytes(tokens, width):
        raise PromptTooLong(
            f"With {width} beams, memory holds {backend.longest_fit(budget, width):,} tokens, "
            f"and the prompt and the maximum length come to {tokens:,}.",
            "Use fewer beams, or shorten either.",
            len(request.ids),
        )


def require_free_memory(runner: Runner, requests: Sequence[TokenRequest]) -> None:
    backend, longest = runner.backend, max(requests, key=lambda each: len(each.ids) * each.decoding.beam_size)
    width = longest.decoding.beam_size
    needed = backend.peak_bytes(len(longest.ids) + min(longest.max_length, _TOKENS_WRITTEN_SOON), width)
    if backend.load.device != "cpu" or needed - backend.peak_bytes(0) < _NEGLIGIBLE_BYTES or not runner.pid:
        return
    held = max(backend.peak_bytes(0), resident_bytes(runner.pid) - backend.cached_bytes)
    if needed - held > (free := available_memory()):
        raise WordlatheError(
            f"{len(longest.ids):,} tokens need about {format_bytes(needed - held)} more memory, and "
            f"{format_bytes(free)} is free, which is enough for {backend.longest_fit(held + free, width):,}.",
            "Close other programs, or shorten the prompt.",
        )

"""The parent's account of the prompts that a runner has cached, and the rules for adding to them.

CTranslate2 keys an entry on its exact ids, never extends one and never evicts one. So a longer entry means
reading everything again, and room is made only by restarting the runner.
"""

from collections.abc import Sequence

from wordlathe_engine.models.sizes import available_memory

WORTH_CACHING = 128
_UNKNOWN_BYTES_PER_TOKEN = 2**19
# Rereading a cached start is accepted when it adds no more than this share to the wait.
_REREAD_SHARE = 0.1


class PromptCache:
    def __init__(self, budget_bytes: int, bytes_per_token: int) -> None:
        self.budget_bytes = budget_bytes
        self._bytes_per_token = bytes_per_token or _UNKNOWN_BYTES_PER_TOKEN
        self._entries: frozenset[tuple[int, ...]] = frozenset()

    @property
    def used_bytes(self) -> int:
        return sum(map(len, self._entries)) * self._bytes_per_token

    @property
    def capacity(self) -> int:
        """In tokens."""
        return self.budget_bytes // self._bytes_per_token

    def add(self, ids: Sequence[int]) -> None:
        self._entries |= {tuple(ids)}

    def clear(self) -> None:
        self._entries = frozenset()

    def longest_start(self, ids: Sequence[int]) -> int:
        wanted = tuple(ids)
        return max((len(entry) for entry in self._entries if wanted[: len(entry)] == entry), default=0)

    def has_room(self, tokens: int, working_bytes: int = 0) -> bool:
        needed = tokens * self._bytes_per_token
        # Using an entry copies it, so it needs its size twice over.
        return (
            self.used_bytes + needed <= self.budget_bytes and 2 * needed + working_bytes < available_memory()
        )

    def split(self, ids: Sequence[int], static_length: int) -> int:
        """How much of a prompt's start, `ids`, to take through the cache when someone is waiting."""
        readable, cached = len(ids), self.longest_start(ids)
        if (
            readable - cached >= WORTH_CACHING
            and cached <= _REREAD_SHARE * readable
            and self.has_room(readable)
        ):
            return readable
        return static_length if cached < static_length and self.has_room(static_length) else cached

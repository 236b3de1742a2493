"""Arranging a step's tokens for ONNX Runtime's attention operator.

The query heads that share a key head go in as further rows, with a mask to say what each may see. So the
state is read once for all of them, and there are always two rows or more. The second matters most: a single
row takes another kernel, whose sums round differently, and int8 magnifies that until a text depends on how
its tokens were grouped into steps.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from wordlathe_engine.backends.step.layout import Layout


class Extension(NamedTuple):
    """New tokens for one slot of the attention state."""

    slot: int
    start: int
    ids: np.ndarray
    wanted: Sequence[int]
    """The places in `ids` after which logits are wanted."""


def rows_for(layout: Layout, tokens: int) -> int:
    """Even, so that the operator's last tile is never a single row. Each takes a place in the state."""
    rows = tokens * layout.heads // layout.key_heads
    return rows + rows % 2


def arrange(
    layout: Layout, extensions: Sequence[Extension], slots: range, windows: Collection[int]
) -> dict[str, np.ndarray]:
    """The graph's inputs for a step over `slots`, of which any without an extension stay as they are."""
    heads, key_heads = layout.heads, layout.key_heads
    group, own = heads // key_heads, np.arange(key_heads)
    height = max(rows_for(layout, len(each.ids)) for each in extensions)
    total = max(each.start for each in extensions) + height
    spread = np.zeros((len(slots), height, 3 * key_heads), np.int64)
    positions = np.zeros((len(slots), height), np.int64)
    counts, last = np.zeros((2, len(slots)), np.int32)
    collect, wanted, first = [], [], 0
    for slot, start, ids, places in extensions:
        at, count, rows = slot - slots.start, len(ids), rows_for(layout, len(ids))
        # The first rows are the tokens in order, so their keys land in place. Later keys are masked.
        member, token = np.divmod(np.arange(rows) % (group * count), count)
        base = (first + token[:, None]) * (heads + 2 * key_heads)
        spread[at, :rows, :key_heads] = base + own * group + member[:, None]
        spread[at, :rows, key_heads:] = base + heads + np.arange(2 * key_heads)
        positions[at, :rows], counts[at], last[at] = start + token, rows, start + rows - 1
        key_head, member = np.divmod(np.arange(heads), group)
        collect.append((at * height + member * count + np.arange(count)[:, None]) * key_heads + key_head)
        wanted += [first + place for place in places]
        first += count
    collected, kept = np.concatenate(collect), np.array(wanted or [0], np.int64)
    inputs: dict[str, np.ndarray] = {
        "spread": spread,
        "counts": counts,
        "last": last,
        "total": np.array([total], np.int32),
        "collect": collected.ravel(),
        "collect_wanted": collected[kept].ravel(),
        "wanted": kept,
        # Each head's row in the rotary tables. Values are not turned.
        "turns": np.outer(
            np.arange(1, first + 1), np.arange(heads + 2 * key_heads) < heads + key_heads
        ).reshape(-1, 1),
    }
    earliest = min(each.start for each in extensions)
    for window in windows:
        mask = inputs[f"mask{window}"] = np.zeros((len(slots), 1, height, total), layout.state_dtype)
        low = 0 if window else earliest
        ahead = np.arange(low, total) - positions[:, None, :, None]
        mask[..., low:][(ahead > 0) | (ahead <= -window) if window else ahead > 0] = -np.inf
    return inputs

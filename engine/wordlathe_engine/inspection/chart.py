"""A pruned CKY chart, as in GPST (Hu et al., ACL 2024), over a sentence's atoms.

The chart starts with every span of up to `window` atoms. Boundaries are then merged in a given order.
Each merge joins two units into one, drops the cells that would cut it, and adds those that now span `window`
units. That is at most `window` cells, so the chart grows linearly. With a window as long as the sentence it
is plain CKY.
"""

from collections.abc import Callable, Iterator, Sequence

type Cell = tuple[int, int]
"""The atoms from the first number up to the second. Boundary `k` lies before atom `k`."""
type Chart = dict[Cell, list[int]]
"""Each cell's possible splits. Children come before their parents."""
type Shape = int | tuple[Shape, Shape]
"""A binary tree whose leaves are the numbers of atoms."""
type Scorer = Callable[[list[tuple[int, Cell]]], Sequence[float]]
"""Scores a batch of cells, each given with the number of its sentence."""


def build_chart(length: int, window: int, merge_order: Sequence[int]) -> Chart:
    """`window` is 2 or more. Only cells that the whole sentence can be split into are kept."""
    chart: Chart = {
        (start, start + size): list(range(start + 1, start + size))
        for size in range(1, min(window, length) + 1)
        for start in range(length - size + 1)
    }
    bounds = list(range(length + 1))
    for boundary in merge_order:
        if (0, length) in chart:
            break
        # A cell that starts or ends here lives on only as the child of cells made before now.
        at = bounds.index(boundary)
        del bounds[at]
        for first in range(max(0, at - window), min(at, len(bounds) - window)):
            chart[bounds[first], bounds[first + window]] = bounds[first + 1 : first + window]
    needed = {(0, length)}
    for (start, end), splits in reversed(chart.items()):
        if (start, end) in needed:
            needed.update(child for split in splits for child in ((start, split), (split, end)))
    return {cell: splits for cell, splits in chart.items() if cell in needed}


def waves(charts: Sequence[Chart]) -> Iterator[list[tuple[int, Cell]]]:
    """Batches of cells, across all the sentences, whose children are in earlier batches."""
    by_height: dict[int, list[tuple[int, Cell]]] = {}
    for sentence, chart in enumerate(charts):
        heights: dict[Cell, int] = {}
        for (start, end), splits in chart.items():
            below = (heights[child] for split in splits for child in ((start, split), (split, end)))
            heights[start, end] = height = 1 + max(below, default=-1)
            by_height.setdefault(height, []).append((sentence, (start, end)))
    return (by_height[height] for height in sorted(by_height) if height)


def best_shapes(charts: Sequence[Chart], score: Scorer) -> list[Shape]:
    """For each chart, the tree whose spans have the highest total score. A tie branches to the right."""
    best: list[dict[Cell, tuple[float, Shape]]] = [
        {cell: (0.0, cell[0]) for cell, splits in chart.items() if not splits} for chart in charts
    ]
    for wave in waves(charts):
        for (sentence, (start, end)), own in zip(wave, score(wave), strict=True):
            known = best[sentence]
            pairs = ((known[start, split], known[split, end]) for split in charts[sentence][start, end])
            left, right = max(pairs, key=lambda pair: pair[0][0] + pair[1][0])
            known[start, end] = own + left[0] + right[0], (left[1], right[1])
    return [known[0, max(end for _, end in known)][1] for known in best]

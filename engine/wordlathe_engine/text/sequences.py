from collections.abc import Sequence


def shared_length(*sequences: Sequence[object]) -> int:
    """How long the start is that all of them have in common."""
    differing = (at for at, items in enumerate(zip(*sequences, strict=False)) if len(set(items)) > 1)
    return next(differing, min(map(len, sequences)))

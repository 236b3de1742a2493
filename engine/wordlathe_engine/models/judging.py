"""Judging a model's int8 weights. That takes running them, so a child process calls on the back ends."""

from pathlib import Path

from wordlathe_engine.models.convert.quality import Quality, passage
from wordlathe_engine.progress import Report


def compare_quality(int8_folder: Path, source_folder: Path, backend: str, report: Report) -> Quality:
    """Run both conversions of a model over the built-in passage. Call it in a child process."""
    from wordlathe_engine.backends.int8_check import compare

    return compare(int8_folder, source_folder, passage(), backend, report)

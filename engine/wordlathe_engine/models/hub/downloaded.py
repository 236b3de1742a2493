"""Where downloaded files are kept, whole or in part."""

import hashlib
from dataclasses import replace
from pathlib import Path

from wordlathe_engine.models.source import ModelSource, SourceFile


def download_path(folder: Path, source: ModelSource, file: SourceFile) -> Path:
    """Named by content, so a download survives a new commit that leaves the file alone."""
    identity = f"{file.name} {file.size} {file.stamp or source.revision}"
    return folder / hashlib.sha256(identity.encode()).hexdigest()[:16]


def partial_path(whole: Path) -> Path:
    return whole.with_suffix(".part")


def bytes_to_fetch(source: ModelSource, folder: Path) -> int:
    def left(file: SourceFile) -> int:
        whole = download_path(folder, source, file)
        here = [path.stat().st_size for path in (whole, partial_path(whole)) if path.exists()]
        return max(file.size - max(here, default=0), 0)

    return sum(left(file) for file in source.files if not file.on_disk)


def drop_other_downloads(source: ModelSource, folder: Path) -> None:
    """Delete what an interrupted download of another commit left."""
    wanted = {download_path(folder, source, file).name for file in source.files}
    for path in folder.glob("*"):
        if path.stem not in wanted:
            path.unlink()


def with_downloads(source: ModelSource, folder: Path) -> ModelSource:
    """`source`, with each file that has no other copy pointing at its place in `folder`."""
    files = (
        file if file.on_disk else replace(file, path=str(download_path(folder, source, file)))
        for file in source.files
    )
    return replace(source, files=tuple(files))

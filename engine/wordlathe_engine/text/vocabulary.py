"""The vocabulary files of a CTranslate2 folder. Their order defines the ids that the model uses."""

from pathlib import Path
from typing import Literal, TypeAlias

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_json

Side: TypeAlias = Literal["source", "target"]


def read_vocabulary(folder: Path, side: Side) -> list[str]:
    for stem in ("vocabulary", "shared_vocabulary", f"{side}_vocabulary"):
        if (path := folder / f"{stem}.json").exists():
            return list(read_json(path))
        if (path := folder / f"{stem}.txt").exists():
            # Not splitlines(): a piece may hold any other line separator.
            content = path.read_bytes().decode(errors="replace")
            ending = "\r\n" if content.count("\r\n") == content.count("\n") else "\n"
            return content.removesuffix(ending).split(ending)
    raise WordlatheError(f"{folder} has no vocabulary file.", "Fetch or convert the model again.")

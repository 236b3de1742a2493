"""The vocabulary files of a CTranslate2 folder. Their order defines the ids that the model uses."""

from pathlib import Path
from typing import Any, Literal

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_json, read_optional_object

type Side = Literal["source", "target"]


def vocabulary_file(folder: Path, side: Side) -> Path:
    for stem in ("vocabulary", "shared_vocabulary", f"{side}_vocabulary"):
        for suffix in ("json", "txt"):
            if (path := folder / f"{stem}.{suffix}").exists():
                return path
    raise WordlatheError(f"{folder} has no vocabulary file.", "Fetch or convert the model again.")


def read_vocabulary(folder: Path, side: Side) -> list[str]:
    path = vocabulary_file(folder, side)
    if path.suffix == ".json":
        return list(read_json(path))
    # Not splitlines(): a piece may hold any other line separator.
    content = path.read_bytes().decode(errors="replace")
    ending = "\r\n" if content.count("\r\n") == content.count("\n") else "\n"
    return content.removesuffix(ending).split(ending)


def read_bos(folder: Path) -> str:
    """The piece that CTranslate2 takes for BOS."""
    return str(read_optional_object(folder / "config.json").get("bos_token", "<s>"))


def read_tokenizer_settings(folder: Path) -> dict[str, Any]:
    """Hugging Face's two files as one. A null counts as absent."""
    files = (
        read_optional_object(folder / f"{name}.json") for name in ("special_tokens_map", "tokenizer_config")
    )
    return {key: value for file in files for key, value in file.items() if value is not None}


def token_text(token: object) -> str:
    """Those files give a token as its text, or as an object that holds it."""
    return str((token.get("content") if isinstance(token, dict) else token) or "")

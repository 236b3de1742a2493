"""Reading and writing small files safely."""

import io
import json
import os
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

from wordlathe_engine.errors import UsageError, WordlatheError


def read_text(path: Path, limit: int) -> str:
    """A file that a person saved, in whatever encoding, with its line ends made `\\n`."""
    try:
        with path.open("rb") as stream:
            return read_text_stream(stream, str(path), limit)
    except OSError as error:
        raise WordlatheError(f"Cannot read {path}: {error.strerror}.", "Check the file's name.") from error


def read_text_stream(stream: BinaryIO, name: str, limit: int) -> str:
    import chardet

    data = stream.read(limit + 1)
    if len(data) > limit:
        raise UsageError(f"{name} is larger than the limit of {limit / 1e6:g} MB.", "Use a part of it.")
    try:
        encoding = chardet.detect(data, max_bytes=limit)["encoding"] or "binary"
        return io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except (LookupError, UnicodeError):
        raise UsageError(f"{name} is not a text file.", "Save it as plain text first.") from None


def read_json(path: Path, next_step: str = "Fetch or copy the file again.") -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise WordlatheError(f"{path} is not valid JSON ({error}).", next_step) from error
    except OSError as error:
        raise WordlatheError(f"Cannot read {path}: {error.strerror}.", next_step) from error


def read_optional_object(path: Path) -> dict[str, Any]:
    """The JSON object in `path`, or an empty one when there is no such file."""
    content = read_json(path) if path.exists() else {}
    if not isinstance(content, dict):
        raise WordlatheError(f"{path} should hold a JSON object.", "Fetch or copy the file again.")
    return content


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part. The file is its owner's alone."""
    try:
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(handle, "wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(handle)
            Path(temporary).replace(path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise WordlatheError(
            f"Cannot write {path}: {error.strerror}.", "Check that the folder is writable and has room."
        ) from error

"""Reading and writing small files safely."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import WordlatheError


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


def write_atomically(path: Path, content: str) -> None:
    """Readers see the old file or the new one, never a part. The file is its owner's alone."""
    try:
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(handle, "wb") as stream:
                stream.write(content.encode())
                stream.flush()
                os.fsync(handle)
            Path(temporary).replace(path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise WordlatheError(
            f"Cannot write {path}: {error.strerror}.", "Check that the folder is writable and has room."
        ) from error

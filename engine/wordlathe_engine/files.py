"""Reading the files that people save, and writing files without costing them another."""

import io
import json
import os
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from wordlathe_engine.errors import UsageError, WordlatheError

# A byte order mark, or UTF-8's own structure, proves these.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


class NotText(UsageError):
    """The bytes are not text in the encoding that was chosen or guessed."""


class FileExists(UsageError):
    """There is a file of that name, and nobody said that it may be replaced."""


class Guess(NamedTuple):
    """A file was read in an encoding that nothing in it proves."""

    name: str
    encoding: str
    sample: bytes
    """Its first lines that are not ASCII, by which a person can tell."""

    def preview(self, encoding: str) -> str:
        return self.sample.decode(encoding, "replace")

    def __str__(self) -> str:
        encoding = self.encoding.upper().replace("CP125", "Windows-125").replace("_", "-")
        line = self.preview(self.encoding).partition("\n")[0].strip()
        return f"{self.name} was read as {encoding}, which is a guess: “{line}”."


@dataclass(frozen=True)
class EncodingChoice:
    """The user's say in how bytes become text."""

    encoding: str = ""
    on_guess: Callable[[Guess], object] = lambda _: None
    overrides_unicode: bool = True
    """False for a second file, such as a glossary, which the choice may not have been meant for."""


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as stream:
            return _read_within(stream, str(path), limit)
    except OSError as error:
        raise WordlatheError(f"Cannot read {path}: {error.strerror}.", "Check the file's name.") from error


def read_text(path: Path, limit: int, decoding: EncodingChoice | None = None) -> str:
    """A file that a person saved, in whatever encoding, with its line ends made `\\n`."""
    return decode_text(read_bytes(path, limit), str(path), decoding)


def read_text_stream(stream: BinaryIO, name: str, limit: int, decoding: EncodingChoice | None = None) -> str:
    return decode_text(_read_within(stream, name, limit), name, decoding)


def decode_text(data: bytes, name: str, decoding: EncodingChoice | None = None) -> str:
    decoding = decoding or EncodingChoice()
    found = "" if decoding.encoding and decoding.overrides_unicode else _detect(data)
    encoding = found if found in _UNICODE else decoding.encoding or found
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding or "binary").read().removeprefix("\ufeff")
    except LookupError, UnicodeError:
        cause = f"is not {encoding} text" if decoding.encoding else "is not a text file in a known encoding"
        raise NotText(f"{name} {cause}.", "Choose its encoding, or save it as UTF-8 text.") from None
    if not (decoding.encoding or encoding in _UNICODE or text.isascii()):
        decoding.on_guess(Guess(name, encoding, _sample(data)))
    return text


def _detect(data: bytes) -> str:
    import chardet

    ranking = chardet.detect_all(
        data.replace(b"\x1b[", b" ["),  # It would take a terminal's colour codes for binary.
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        compat_names=False,
        no_match_encoding=None,
    )
    # A tie goes to the commonest code page.
    best = max(ranking, key=lambda each: (round(each["confidence"], 4), each["encoding"] == "cp1252"))
    return best["encoding"] or ""


def _sample(data: bytes) -> bytes:
    if b"\0" in data[:200] or data.isascii():  # Wide and shifting encodings cannot be entered halfway.
        return data[:200]
    lines = (line for line in io.BytesIO(data) if not line.isascii())
    shown = []
    for line, _ in zip(lines, range(8), strict=False):
        first = next(at for at, byte in enumerate(line) if byte > 127)
        shown.append(line[max(0, first - 40) : first + 60].strip())
    return b"\n".join(shown)


def _read_within(stream: BinaryIO, name: str, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise UsageError(f"{name} is larger than the limit of {limit / 1e6:g} MB.", "Use a part of it.")
    return data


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
    """For the app's own files, which are their owner's alone."""
    _write(path, content, may_replace=True, is_private=True)


def write_output(path: Path, content: str | bytes, *, may_replace: bool) -> None:
    """For a file that the user asked for. A new one gets their umask, and a replaced one keeps its mode."""
    _write(path, content, may_replace, is_private=False)


def unused_name(wanted: Path, label: str) -> Path:
    """`film.srt` gives `film.partial.srt`, then `film.partial-2.srt`."""
    names = (f"{wanted.stem}.{label}{f'-{n}' * (n > 1)}{wanted.suffix}" for n in count(1))
    return next(path for name in names if not os.path.lexists(path := wanted.with_name(name)))


def _write(path: Path, content: str | bytes, may_replace: bool, is_private: bool) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        old = path.stat() if path.exists() else None
        if old and not stat.S_ISREG(old.st_mode):  # A pipe or a device, such as /dev/stdout.
            path.write_bytes(data)
        elif old and not may_replace:
            raise FileExistsError
        elif old and not is_private and not _can_swap(path, old):
            path.write_bytes(data)
        else:
            _swap_in(Path(os.path.realpath(path)), data, old, may_replace, is_private)
    except FileExistsError:
        raise FileExists(f"{path} exists already.", "Choose another name.") from None
    except OSError as error:
        raise WordlatheError(
            f"Cannot write {path}: {error.strerror}.", "Check that the folder is writable and has room."
        ) from error


def _can_swap(path: Path, old: os.stat_result) -> bool:
    """A new file in its place would part it from its other names, and get round its being read-only."""
    return old.st_nlink == 1 and os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def _swap_in(
    target: Path, data: bytes, old: os.stat_result | None, may_replace: bool, is_private: bool
) -> None:
    """Readers see the old file or the new one, never a part."""
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}")
    mode = 0o600 if is_private or old else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if old and not is_private:
            with suppress(OSError, AttributeError):  # Windows has no owners, and only root gives files away.
                os.chown(temporary, -1, old.st_gid)
                os.chown(temporary, old.st_uid, -1)
            temporary.chmod(stat.S_IMODE(old.st_mode))
        if not may_replace:
            target.touch(exist_ok=False)  # Claims the name, unless somebody else has by now.
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)

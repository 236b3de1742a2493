"""Every system's icon, from the one drawing."""

import struct
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

_WINDOWS_SIZES = (16, 24, 32, 48, 64, 128, 256)
_MACOS_KINDS = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def write_all(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    drawing = (files("wordlathe_resources") / "icons/wordlathe.svg").read_bytes()
    sizes = {*_WINDOWS_SIZES, *_MACOS_KINDS.values()}
    pictures = {size: _render(drawing, size, folder / f"{size}.png") for size in sizes}
    (folder / "wordlathe.svg").write_bytes(drawing)
    (folder / "wordlathe.ico").write_bytes(_ico(pictures))
    (folder / "wordlathe.icns").write_bytes(_icns(pictures))


def _render(drawing: bytes, size: int, path: Path) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(drawing).render(painter)
    image.save(str(path))
    return path.read_bytes()


def _ico(pictures: dict[int, bytes]) -> bytes:
    """Qt writes only one size to a file, but both formats are just an index of PNG files."""
    index, body = struct.pack("<3H", 0, 1, len(_WINDOWS_SIZES)), b""
    start = len(index) + 16 * len(_WINDOWS_SIZES)
    for size in _WINDOWS_SIZES:
        index += struct.pack(
            "<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(pictures[size]), start + len(body)
        )
        body += pictures[size]
    return index + body


def _icns(pictures: dict[int, bytes]) -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    return chunk(b"icns", b"".join(chunk(kind, pictures[size]) for kind, size in _MACOS_KINDS.items()))

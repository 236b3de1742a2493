"""The bytes that each piece of a vocabulary stands for."""

import re
from weakref import WeakKeyDictionary

from wordlathe_engine.text.tokenizer import Tokenizer

SPACE_MARK = "▁"
UNKNOWN = b"\xff"
"""Stands for the unknown token. No UTF-8 text holds this byte."""
BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")

# Byte-level vocabularies write a printable byte as itself, and the others as U+0100 and up.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = dict(enumerate((byte for byte in range(256) if byte not in _PRINTABLE), 0x100))
_KNOWN: WeakKeyDictionary[Tokenizer, list[bytes]] = WeakKeyDictionary()


def piece_bytes(tokenizer: Tokenizer) -> list[bytes]:
    """By id. The mark that stands for a space is a space here."""
    if tokenizer not in _KNOWN:
        probe = "".join(tokenizer.pieces[token] for token in tokenizer.encode("a b"))
        spell = _byte_level if "Ġ" in probe else _marked if SPACE_MARK in probe or " " in probe else _affixed
        spelled = [
            piece.encode() if piece in tokenizer.specials else spell(piece) for piece in tokenizer.pieces
        ]
        if tokenizer.unknown_id is not None:
            spelled[tokenizer.unknown_id] = UNKNOWN
        _KNOWN[tokenizer] = spelled
    return _KNOWN[tokenizer]


def readable(tokenizer: Tokenizer, token: int) -> str:
    """A token's text. A part of a character is shown as its bytes."""
    if token == tokenizer.unknown_id:
        return tokenizer.pieces[token]
    return piece_bytes(tokenizer)[token].decode(errors="backslashreplace")


def _byte_level(piece: str) -> bytes:
    try:
        return piece.translate(_BYTE_OF).encode("latin-1")
    except UnicodeEncodeError:  # An added token, which is kept as plain text.
        return piece.encode()


def _marked(piece: str) -> bytes:
    return (
        bytes.fromhex(piece[3:5]) if BYTE_PIECE.fullmatch(piece) else piece.replace(SPACE_MARK, " ").encode()
    )


def _affixed(piece: str) -> bytes:
    return _marked(piece.removeprefix("##").removesuffix("</w>") or piece)

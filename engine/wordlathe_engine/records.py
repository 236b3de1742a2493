"""Decoding stored and imported records into typed values, with their ranges checked."""

import json
from typing import Annotated

import msgspec

from wordlathe_engine.errors import WordlatheError

type Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
"""Never negative, and small enough for SQLite."""

type Moment = Annotated[float, msgspec.Meta(ge=0, le=32e9)]
"""Seconds since 1970, within what every system can show as a date."""


class DamagedRecord(WordlatheError):
    """A record is not what its format says. The cause names the place at fault."""


def decode[T](data: bytes | str, kind: type[T], name: str, next_step: str = "") -> T:
    """JSON text as `kind`. `name` says what the record is, at the start of a sentence."""
    try:
        # msgspec's own parser refuses two things that records hold: -Infinity, and undecodable file names.
        value = json.loads(data)
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedRecord(f"{name} cannot be read: {error}.", next_step) from None
    return convert(value, kind, name, next_step)


def convert[T](value: object, kind: type[T], name: str, next_step: str = "") -> T:
    """`decode`, for what has been parsed already."""
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise DamagedRecord(f"{name} cannot be read: {error}.", next_step) from None

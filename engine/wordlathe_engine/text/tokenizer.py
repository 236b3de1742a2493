"""One interface over `tokenizer.json` and SentencePiece models, in the model's own ids."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property


class Tokenizer(ABC):
    decodes_locally = True
    """Whether a token's text depends on nothing before the previous character."""

    def __init__(self, pieces: list[str], specials: dict[str, int], unknown_id: int | None) -> None:
        self.pieces = pieces
        self.specials = specials
        """Markers such as `<|im_end|>`, by their text."""
        self.unknown_id = unknown_id
        """The token that stands for text the vocabulary cannot spell. None if every text can be spelled."""
        self.opening: list[int] = []
        self.closing: list[int] = []
        """What the model expects before and after every input, such as BOS and EOS."""

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """Without `opening` and `closing`. The text of a marker becomes that marker."""

    @abstractmethod
    def encode_literally(self, text: str) -> list[int]:
        """Like `encode`, but the text of a marker is spelled out as ordinary text."""

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str:
        """Markers are shown, not dropped."""

    @cached_property
    def ids(self) -> dict[str, int]:
        return {piece: index for index, piece in enumerate(self.pieces)}

    @cached_property
    def marker_pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.specials, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def encode_around_markers(self, text: str, restore: Callable[[str], str] = str) -> list[int]:
        """Markers become their ids. What lies between them goes through `restore` and stays text."""
        parts = self.marker_pattern.split(text)
        return [
            token
            for position, part in enumerate(parts)
            for token in ([self.specials[part]] if position % 2 else self.encode_literally(restore(part)))
        ]

    def frame(self, ids: list[int]) -> list[int]:
        """Add `opening` and `closing` where the text did not write them itself."""
        opening = [] if ids[: len(self.opening)] == self.opening else self.opening
        closing = [] if self.closing and ids[-len(self.closing) :] == self.closing else self.closing
        return opening + ids + closing

    def joined(self, before: str, text: str) -> str:
        """`text` loses an opening that it spells out, since `frame` puts that before both."""
        return before + text.removeprefix("".join(self.pieces[t] for t in self.opening)) if before else text

    def spellings(self, text: str) -> list[list[int]]:
        """The usual tokens for `text`: as a new word, and joined to what comes before it."""
        if text in self.specials:
            return [[self.specials[text]]]
        bare = text.lstrip(" ") or text
        found = [self.encode(form) for form in (text, f" {bare}", bare)]
        distinct = dict.fromkeys(map(tuple, [*found, *self._joined_forms(bare)]))
        return [list(ids) for ids in distinct if ids and self.unknown_id not in ids]

    def encode_joined(self, text: str) -> list[int]:
        """Like `encode_literally`, for text that carries straight on from earlier tokens."""
        return next(self._joined_forms(text), None) or self.encode_literally(text)

    def _joined_forms(self, text: str) -> Iterator[list[int]]:
        """SentencePiece puts a space before any text, so encode it after an anchor and drop that."""
        for anchor in "\n(0":
            start, joined = self.encode(anchor), self.encode_literally(anchor + text)
            if start and joined[: len(start)] == start:
                yield joined[len(start) :]

    def single_tokens(self, text: str) -> list[int]:
        return [ids[0] for ids in self.spellings(text) if len(ids) == 1]

    def unreadable(self, text: str) -> list[str]:
        """The stretches of `text` that reach the model as the unknown token, in order."""
        if self.unknown_id is None:
            return []
        lost = "".join(char for char in set(text) if self.unknown_id in self.encode(char))
        return re.findall(f"[{re.escape(lost)}]+", text) if lost else []

    def label(self, token: int) -> str:
        """One token as a reader would see it inside a text, with its leading space."""
        anchor = self._anchor
        text = self.decode([*anchor, token])[len(self.decode(anchor)) :]
        return text if text and "\ufffd" not in text else self.pieces[token]

    @cached_property
    def _anchor(self) -> list[int]:
        return self.encode("a")

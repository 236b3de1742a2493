"""Turning tokens into text as they arrive, showing nothing that would have to be taken back."""

from collections.abc import Sequence

from wordlathe_engine.text.tokenizer import Tokenizer

UNFINISHED = "\ufffd"
_CONTEXT_TOKENS = 16


class StreamDecoder:
    """Decodes a short window that ends at the newest token, so each token costs the same.

    The window keeps the text before the token, since SentencePiece drops a space at the start of a text.
    """

    def __init__(self, tokenizer: Tokenizer, context: Sequence[int] = ()) -> None:
        self._decode = tokenizer.decode
        self._slides = tokenizer.decodes_locally
        self._window: list[int] = []
        self._shown = 0
        self._last_boundary = 0
        start = max(0, len(context) - _CONTEXT_TOKENS)
        while start and self._decode(context[start : start + 4]).startswith(UNFINISHED):
            start -= 1
        for token in context[start:]:
            self.push(token)

    def push(self, token: int) -> str:
        self._window.append(token)
        text = self._decode(self._window)
        settled = text.rstrip(UNFINISHED)
        fresh = settled[self._shown :]
        self._shown = max(self._shown, len(settled))
        if settled == text and self._slides:
            self._slide()
        return fresh

    def flush(self) -> str:
        """What is still held back: a character whose last bytes never came."""
        text = self._decode(self._window)
        fresh, self._shown = text[self._shown :], len(text)
        return fresh

    def _slide(self) -> None:
        recent = self._window[self._last_boundary :]
        if text := self._decode(recent):
            self._window, self._shown = recent, len(text)
        self._last_boundary = len(self._window)


class StopScanner:
    """Holds back text for as long as it could be the start of a stop string."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._stops = stops
        self._held = ""
        self.found = False

    def push(self, text: str) -> str:
        text = self._held + text
        hits = [position for stop in self._stops if (position := text.find(stop)) >= 0]
        if hits:
            self.found, self._held = True, ""
            return text[: min(hits)]
        safe = next(
            (
                start
                for start in range(len(text))
                if any(stop.startswith(text[start:]) for stop in self._stops)
            ),
            len(text),
        )
        self._held = text[safe:]
        return text[:safe]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held

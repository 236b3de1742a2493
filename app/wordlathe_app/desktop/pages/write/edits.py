"""Following what the model wrote through the user's edits, so that its tints and Regenerate stay."""

from bisect import bisect_left
from dataclasses import replace

from wordlathe_app.desktop.pages.write.passage import Passage, Version
from wordlathe_app.desktop.widgets.text_edit import as_stored
from wordlathe_engine.tasks import Continuation, Token

_TYPED = -1


class Edited:
    """Where a version lies in the editor's text, as that changes."""

    def __init__(self, passage: Passage, version: Version) -> None:
        self.version = version
        continuation, self._text = version.continuation, passage.editor_text(version.continuation)
        self._start, self._end = len(passage.prompt), len(self._text)
        self._run_start = len(passage.editor_text(version.origin))
        bounds = [min(self._start + token.start, self._end) for token in continuation.tokens] + [self._end]
        is_exact = as_stored(continuation.text) == continuation.text
        self._spans = [(at, bounds[at], bounds[at + 1]) for at in range(len(continuation.tokens) * is_exact)]
        """Each token that is untouched: its index, start and end."""
        self._has_spans = bool(self._spans)

    @property
    def is_gone(self) -> bool:
        """Nothing of its last run is left."""
        has_tokens_left = any(start >= self._run_start for _, start, _ in self._spans)
        return not has_tokens_left if self._has_spans else self._run_start >= self._end

    @property
    def prompt(self) -> str:
        return self._text[: self._start]

    @property
    def origin(self) -> Continuation:
        """What Regenerate goes back to."""
        text, origin = self._text[self._start : self._run_start], self.version.origin
        return origin if text == as_stored(origin.text) else Continuation(text, stop_reason="cancelled")

    def as_version(self) -> Version:
        """Everything after the prompt, so that a run which replaces it loses nothing that was typed."""
        text, version = self._text[self._start :], self.version
        if text == as_stored(version.continuation.text):
            return Version(version.continuation, version.origin, version.run)
        return Version(Continuation(text, stop_reason="cancelled"), self.origin)

    def follow(self, text: str) -> None:
        old, self._text = self._text, text
        first = _shared_length(old, text)
        last = len(old) - _shared_length(old[first:][::-1], text[first:][::-1])
        shift, written = len(text) - len(old), old[self._start : self._end]
        if first < self._start < self._end <= last and (found := text.find(written, first)) >= 0:
            # Changed on both sides, as a reopened document can be.
            last, shift = self._start, found - self._start

        def moved(start: int) -> int:
            return start + shift if start >= last else min(start, first)

        self._start, self._run_start = moved(self._start), moved(self._run_start)
        self._end = self._end if self._end <= first else moved(self._end)
        self._spans = [
            (at, start, end) if end <= first else (at, start + shift, end + shift)
            for at, start, end in self._spans
            if end <= first or start >= last
        ]

    def shown(self) -> tuple[Continuation, list[int | None]]:
        """A continuation to tint, and each token's index in the version's own. What was typed has neither."""
        tokens, indices, reached = list[Token](), list[int | None](), self._start
        for at, start, end in [*self._spans, (None, self._end, self._end)]:
            if start > reached:
                tokens.append(Token(_TYPED, reached - self._start))
                indices.append(None)
            if at is not None:
                tokens.append(replace(self.version.continuation.tokens[at], start=start - self._start))
                indices.append(at)
            reached = end
        return Continuation(self._text[self._start : self._end], tuple(tokens)), indices


def _shared_length(first: str, second: str) -> int:
    """By halving, since a loop over the characters of a long text would hold up every key."""
    return bisect_left(range(len(first)), True, key=lambda at: not second.startswith(first[: at + 1]))

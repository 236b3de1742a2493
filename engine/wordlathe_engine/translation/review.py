"""Counting, finding and replacing in a worksheet."""

import re
from collections import Counter
from collections.abc import Iterable

from wordlathe_engine.documents.markup import find_marks
from wordlathe_engine.translation.worksheet import CONFIRMED, Origin, Worksheet


class Tally:
    """Counts that follow the rows that change, so that a keystroke costs the same in a book as in a note."""

    def __init__(self, sheet: Worksheet) -> None:
        self.sheet = sheet
        self.origins: list[Origin] = ["none"] * len(sheet.sentences)
        self._stamps: list[tuple[str, str] | None] = [None] * len(sheet.sentences)
        self._origin_counts, self._stamp_counts = Counter(self.origins), Counter(self._stamps)
        self.update(range(len(self.origins)))

    @property
    def translated(self) -> int:
        return len(self.origins) - self._origin_counts["none"]

    @property
    def confirmed(self) -> int:
        return sum(self._origin_counts[origin] for origin in CONFIRMED)

    def due(self, recipe: str) -> int:
        """How many rows a run would translate."""
        return (
            len(self._stamps) - self._stamp_counts[None] - self._stamp_counts[self.sheet.wanted_stamp(recipe)]
        )

    def update(self, rows: Iterable[int]) -> None:
        rows = [*set(rows)]
        self._origin_counts -= Counter(map(self.origins.__getitem__, rows))
        self._stamp_counts -= Counter(map(self._stamps.__getitem__, rows))
        for row in rows:
            self.origins[row] = origin = self.sheet.origin(row)
            self._stamps[row] = self.sheet.stamp(row, origin)
        self._origin_counts += Counter(map(self.origins.__getitem__, rows))
        self._stamp_counts += Counter(map(self._stamps.__getitem__, rows))


def pattern_for(text: str, match_case: bool) -> re.Pattern[str]:
    return re.compile(re.escape(text), 0 if match_case else re.IGNORECASE)


def holds(sheet: Worksheet, row: int, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(sheet.sentences[row].text) or pattern.search(sheet.text(row) or ""))


def replacements(
    sheet: Worksheet, rows: Iterable[int], pattern: re.Pattern[str], new: str
) -> dict[int, tuple[str, str]]:
    """Each translation that changes, before and after. A part of a tag or placeholder is never replaced."""

    def replaced(text: str) -> str:
        marks = find_marks(text, sheet.manuscript.source.syntax)
        inside = {at for start, end, _ in marks for at in range(start + 1, end)}

        def one(match: re.Match[str]) -> str:
            if inside.intersection(match.span()):
                return match[0]
            keeps_capital = (
                match[0][0].isupper() and pattern.flags & re.IGNORECASE and pattern.pattern.islower()
            )
            return new[:1].upper() + new[1:] if keeps_capital else new

        return pattern.sub(one, text)

    texts = ((row, sheet.text(row) or "") for row in rows)
    return {row: (old, now) for row, old in texts if pattern.search(old) and (now := replaced(old)) != old}

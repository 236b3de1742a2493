"""The name of a translated file."""

from pathlib import Path


def suggested_name(name: str, language: str) -> str:
    """`film.srt` gives `film.de.srt`, and a template gives a catalogue."""
    path = Path(name or "Translation.txt")
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix or ".txt"
    return f"{path.stem}.{language}{suffix}"

"""One sentence in every file format that Wordlathe translates, since each format has its own library."""

from pathlib import Path

import docx

SENTENCE = "The house is wonderful."
TRANSLATED = "Haus"
_TEXTS = {
    "txt": f"{SENTENCE} The garden is small.\n",
    "md": f"# Title\n\n{SENTENCE}\n",
    "srt": f"1\n00:00:01,000 --> 00:00:02,000\n{SENTENCE}\n",
    "vtt": f"WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n{SENTENCE}\n",
    "po": f'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "{SENTENCE}"\nmsgstr ""\n',
}


def write_all(folder: Path) -> list[Path]:
    for suffix, text in _TEXTS.items():
        (folder / f"sample.{suffix}").write_text(text, encoding="utf-8")
    document = docx.Document()
    document.add_paragraph(SENTENCE)
    document.save(str(folder / "sample.docx"))
    return sorted(folder.glob("sample.*"))


def read(path: Path) -> str:
    if path.suffix == ".docx":
        return "\n".join(paragraph.text for paragraph in docx.Document(str(path)).paragraphs)
    return path.read_text(encoding="utf-8")

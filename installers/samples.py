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


def write_pdf(folder: Path) -> Path:
    """With no table of offsets, which a reader then rebuilds."""
    objects = (
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 400 200] /Contents 4 0 R /Resources "
        "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< >>\nstream\nBT /F 12 Tf 20 100 Td ({SENTENCE}) Tj ET\nendstream",
    )
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    (path := folder / "attached.pdf").write_text(f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n")
    return path


def read(path: Path) -> str:
    if path.suffix == ".docx":
        return "\n".join(paragraph.text for paragraph in docx.Document(str(path)).paragraphs)
    return path.read_text(encoding="utf-8")

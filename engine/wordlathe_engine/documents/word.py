"""Word documents: the body, tables, text boxes, headers, footers, notes and comments."""

import io
import lzma
import re
import zipfile
import zlib
from copy import deepcopy
from itertools import pairwise

from docx.opc.oxml import serialize_part_xml
from docx.oxml.parser import parse_xml

from wordlathe_engine.documents.source import Rewrites, Source, splice
from wordlathe_engine.documents.word_language import set_language
from wordlathe_engine.documents.word_paragraph import TAG, Element, Paragraph, W
from wordlathe_engine.errors import UsageError

MAX_TEXT_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 300_000_000
_STORY = re.compile(r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml")
_DRAWN_TEXT = ("word/charts/", "word/diagrams/")
_STRICT_DOCUMENT = "{http://purl.oclc.org/ooxml/wordprocessingml/main}document"
_OLD_FORMAT = b"\xd0\xcf\x11\xe0"
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, SyntaxError)


class WordDocument(Source):
    syntax = "docx"
    is_binary = True

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name, content)
        self._stories = read_stories(name, content)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if any(member.startswith(_DRAWN_TEXT) for member in archive.namelist()):
                self.notices.append("The text inside charts and SmartArt is copied, not translated.")
        self._passages_of: dict[tuple[str, int], list[int]] = {}
        for member, root in self._stories.items():
            story = member.removeprefix("word/").rstrip("0123456789.xml").replace("document", "")
            for at, element in enumerate(list(deepcopy(root).iter(W + "p"))):
                paragraph, place = Paragraph(element), f"{story} paragraph {at + 1}".strip()
                own = [self.add(paragraph.text[start:end], place) for start, end in _spans(paragraph)]
                self._passages_of[member, at] = own

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        result = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self.content)) as old, zipfile.ZipFile(result, "w") as new:
            for member in old.infolist():
                is_story = member.filename in self._stories
                content = self._rewrite(member.filename, rewrites, language) if is_story else old.read(member)
                new.writestr(member, content)
        return result.getvalue()

    def _rewrite(self, member: str, rewrites: Rewrites, language: str) -> bytes:
        root = deepcopy(self._stories[member])
        for at, element in enumerate(list(root.iter(W + "p"))):
            if any(own := [rewrites[passage] for passage in self._passages_of[member, at]]):
                paragraph = Paragraph(element)
                paragraph.write(
                    splice(paragraph.text, _spans(paragraph), [each and each.text for each in own])
                )
                set_language(element, language)
        return serialize_part_xml(root)


def read_stories(name: str, content: bytes) -> dict[str, Element]:
    """The XML of the body, and then of headers, footers, notes and comments, by name in the archive."""
    if content.startswith(_OLD_FORMAT):
        raise UsageError(
            f"{name} has a password or is in Word's old format.", "Save it as .docx, without a password."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read_stories(name, archive)
    except _DAMAGE:
        raise UsageError(
            f"{name} is damaged or is not a Word document.", "Open it in Word and save it again as .docx."
        ) from None


def _read_stories(name: str, archive: zipfile.ZipFile) -> dict[str, Element]:
    members = archive.infolist()
    stories = [member for member in members if _STORY.fullmatch(member.filename)]
    # zipfile stops at the declared size, so a member cannot outgrow it.
    for group, limit, what in ((stories, MAX_TEXT_BYTES, "text"), (members, MAX_UNPACKED_BYTES, "content")):
        if sum(member.file_size for member in group) > limit:
            raise UsageError(
                f"The {what} of {name} unpacks to more than the limit of {limit / 1e6:g} MB.",
                "Split the document.",
            )
    stories.sort(key=lambda member: "document" not in member.filename)
    roots = {member.filename: parse_xml(archive.read(member)) for member in stories}
    if any(root.tag == _STRICT_DOCUMENT for root in roots.values()):
        raise UsageError(
            f"{name} is a Strict Open XML document, which is not supported.",
            "In Word, save it as “Word Document (.docx)”.",
        )
    if archive.testzip() or not any(root.tag == W + "document" for root in roots.values()):
        raise zipfile.BadZipFile
    return roots


def _spans(paragraph: Paragraph) -> list[tuple[int, int]]:
    """The stretches between tabs and line breaks that have any text."""
    text = paragraph.text
    breaks = [match.span() for match in TAG.finditer(text) if match[0] in paragraph.breaks]
    spans = [(start, end) for (_, start), (end, _) in pairwise([(0, 0), *breaks, (len(text), 0)])]
    return [(start, end) for start, end in spans if TAG.sub("", text[start:end]).strip()]

"""Reading and writing each format, with upper case standing in for a translation."""

import io
import textwrap
import zipfile
from typing import get_args

import docx
import polib
import pytest
from hypothesis import given, settings, strategies

from real_models import DATA
from wordlathe_engine.documents import formats, markup, word
from wordlathe_engine.documents.formats import format_of, parse, read_source
from wordlathe_engine.documents.sentences import sentence_spans
from wordlathe_engine.documents.source import Rewritten
from wordlathe_engine.errors import UsageError

SAMPLES = DATA / "translate"
TEXT_SAMPLES = ["letter.txt", "guide.md", "film.srt", "film.vtt", "messages.pot"]


def read(path):
    return read_source(path, format_of(path))


def passages(format, text):
    return parse("sample", format, text.encode()).passages


def rewritten(source, change=str.upper, language="de"):
    return source.render([Rewritten(change(passage)) for passage in source.passages], language)


@pytest.mark.parametrize("name", TEXT_SAMPLES[:4])
def test_a_file_with_nothing_translated_is_unchanged(name):
    source = read(SAMPLES / name)
    assert source.render([None] * len(source.passages), "de") == (SAMPLES / name).read_bytes()


@pytest.mark.parametrize("name", TEXT_SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_files_as_windows_saves_them(tmp_path, name, encoding):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    (path := tmp_path / name.upper()).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert rewritten(read(path)) == rewritten(read(SAMPLES / name))


def test_windows_1252(tmp_path):
    text = "The café’s crème brûlée is “very” good – it costs €5."
    (path := tmp_path / "menu.txt").write_bytes(text.encode("cp1252"))
    assert read(path).passages == [text]


@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_hard_wrapped_paragraphs_are_joined(width):
    paragraphs = (DATA / "prose" / "northanger-abbey.txt").read_text(encoding="utf-8").split("\n\n")
    clean = [" ".join(each.split()) for each in paragraphs]
    wrapped = (textwrap.fill(each, width, break_on_hyphens=False) for each in clean)
    assert passages("text", "\n\n".join(wrapped)) == clean


@pytest.mark.parametrize(
    "text",
    [
        "Dear Anna,\nThank you for the long letter that you sent me last week.\nYours\nTom",
        "The first sentence is on a line of its own.\nThe second sentence is on another line too.",
        "apples\npears\nplums",
        "Shopping list for the whole of next week\n- two loaves of bread\n- some milk",
        "A title that is underlined like this one\n========================================\nText.",
        "  one cell\tanother cell\n",
    ],
)
def test_lines_that_were_broken_on_purpose_stay(text):
    assert rewritten(parse("", "text", text.encode())).decode() == text.upper()


@pytest.mark.parametrize(
    ("syntax", "sentences"),
    [
        ("text", ["Dr. Smith is here. 😀", "Is he?"]),
        ("markdown", ["**It is good.**", "*Run* `a. B` now.", "See [this. And that](http://a.b/c.D)."]),
        ("subtitles", ["<i>Hello there.", "Good bye.</i>"]),
    ],
)
def test_sentences_keep_their_markup(syntax, sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text, syntax, "en")] == sentences


def test_an_endless_paragraph_loses_no_sentence():
    sentences = [f"This is sentence number {n} of many." for n in range(3000)]
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text, "text", "en")] == sentences


def test_markdown_offers_only_prose():
    text = "Title\n=====\n\n1. one  \n   two\n\n        code\n\n## End ##\n\n<div>\nraw text\n</div>\n"
    source = parse("", "markdown", text.encode())
    assert rewritten(source).decode() == text.replace("Title", "TITLE").replace("one", "ONE").replace(
        "two", "TWO"
    ).replace("End", "END")
    assert "raw HTML" in source.notices[0]


def test_a_translation_cannot_add_markdown_structure():
    source = parse("", "markdown", b"May\n\n| a |\n| - |\n")
    assert rewritten(source, lambda _: "1. Mai | x") == b"1\\. Mai | x\n\n| 1. Mai \\| x |\n| - |\n"


def test_a_sentence_over_two_cues_is_one_passage():
    source = read(SAMPLES / "film.srt")
    assert "My brother told me that the water is very cold in winter." in source.passages
    assert b"THAT THE WATER\n\n8\n00:00:12,100 --> 00:00:14,000\nIS VERY COLD" in rewritten(source)


def test_cues_survive_stray_blank_lines_and_missing_ones():
    text = "1\n00:00:01,000 --> 00:00:02,000\n\nYes.\n2\n00:00:03.000 --> 00:00:04.000\n42\n\n"
    text += "3\n0:0:5,0-->0:0:6,0\nNo."
    assert passages("srt", text) == ["Yes.", "42", "No."]


def test_catalogue_keeps_translations_and_marks_new_ones_fuzzy():
    source = read(SAMPLES / "messages.pot")
    catalogue = polib.pofile(rewritten(source, language="pl").decode())
    assert [entry.fuzzy for entry in catalogue] == [True, True, True, False]
    assert [entry.msgstr for entry in catalogue][1::2] == ["&FILE", "Besten Dank"]
    assert len(catalogue[2].msgstr_plural) == 3 and catalogue.metadata["Language"] == "pl"
    reviewed = source.render([Rewritten(each, is_reviewed=True) for each in source.passages], "de")
    assert not polib.pofile(reviewed.decode()).fuzzy_entries()


def test_catalogue_in_another_language_is_refused():
    source = parse("de.po", "po", rewritten(read(SAMPLES / "messages.pot")))
    with pytest.raises(UsageError, match="already holds translations into German"):
        source.check_target("fr")


def word_file(build):
    document, stream = docx.Document(), io.BytesIO()
    build(document)
    document.save(stream)
    return stream.getvalue()


def test_word_runs_are_joined_and_keep_their_formatting():
    def build(document):
        paragraph = document.add_paragraph("A sen")
        paragraph.add_run("tence <1> with ")
        paragraph.add_run("bold").bold = True
        paragraph.add_run(" words.\tafter a tab")

    source = parse("a.docx", "docx", word_file(build))
    assert len(source.passages) == 2 and source.passages[0].startswith("A sentence ")
    (paragraph,) = docx.Document(io.BytesIO(rewritten(source))).paragraphs
    assert paragraph.text == "A SENTENCE <1> WITH BOLD WORDS.\tAFTER A TAB"
    assert [run.text for run in paragraph.runs if run.bold] == ["BOLD"]


def test_word_keeps_fields_and_links_whatever_happens_to_their_tags():
    def build(document):
        body = (
            "<w:r><w:t>See page </w:t></w:r><w:r><w:fldChar w:fldCharType='begin'/></w:r>"
            "<w:r><w:instrText>PAGE</w:instrText></w:r><w:r><w:fldChar w:fldCharType='separate'/></w:r>"
            "<w:r><w:t>4</w:t></w:r><w:r><w:fldChar w:fldCharType='end'/></w:r>"
            "<w:hyperlink w:anchor='top'><w:r><w:t> or here</w:t></w:r></w:hyperlink>"
        )
        document.element.body.insert(0, docx.oxml.parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{body}</w:p>"))

    source = parse("a.docx", "docx", word_file(build))
    assert source.passages == ["See page <1>4</1><2> or here</2>"]
    for change in (str.upper, lambda _: "</1> no tags <9/>"):
        element = docx.Document(io.BytesIO(rewritten(source, change))).element
        assert element.xpath("//w:fldChar/@w:fldCharType") == ["begin", "separate", "end"]
        assert element.xpath("//w:instrText/text() | //w:hyperlink/@w:anchor") == ["PAGE", "top"]


def zip_without_a_document():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<a/>")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a text file"),
        ("a.txt", b"word " * 1_000_001, "limit of 5 MB"),
        ("a.pdf", b"%PDF", "not supported"),
        ("a.srt", b"Just some words.", "no subtitle cues"),
        ("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\nHi\n\n2\n00:00:03,000 --> 00:0", "line 6"),
        ("a.po", b'msgid "a"\nmsgstr "cut sho', "line 2"),
        ("a.docx", word_file(lambda _: None)[:3000], "damaged"),
        ("a.docx", zip_without_a_document(), "not a Word document"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        read(tmp_path / name)


@pytest.mark.parametrize(("module", "limit"), [(word, "MAX_TEXT_BYTES"), (formats, "MAX_WORD_BYTES")])
def test_an_oversized_word_file_is_refused(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1000)
    (path := tmp_path / "a.docx").write_bytes(word_file(lambda _: None))
    with pytest.raises(UsageError, match="limit"):
        read(path)


PARTS_OF_MARKS = [*"<>`[]()\\{}$%@_*~&:;!#^/.-= \ufe0f🍕a1", "www", "b", "code", "http", "amp"]


@settings(max_examples=2000)
@given(strategies.lists(strategies.sampled_from(PARTS_OF_MARKS), max_size=6).map("".join))
def test_skipping_sentences_without_a_sign_of_markup_misses_none(text):
    for syntax in get_args(markup.Syntax.__value__):
        assert bool(markup.find_marks(text, syntax)) == bool(markup._scanner(syntax).search(text))

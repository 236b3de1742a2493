from dataclasses import replace
from threading import Event

import docx
import pytest
from docx.oxml.parser import parse_xml
from hypothesis import given
from hypothesis import strategies as st

from pdf_files import PICTURE, write_handbook, write_pdf
from wordlathe_engine import Request
from wordlathe_engine.attachments import pdf
from wordlathe_engine.attachments.asking import ask
from wordlathe_engine.attachments.attachment import Attachment, Excerpt
from wordlathe_engine.attachments.fitting import select
from wordlathe_engine.attachments.parts import attached_to, file_part, question_part, sent_with
from wordlathe_engine.attachments.passages import PASSAGE_CHARACTERS, cut, rank
from wordlathe_engine.attachments.reading import read_attachment
from wordlathe_engine.errors import Cancelled, PromptTooLong, UsageError
from wordlathe_engine.files import EncodingChoice
from wordlathe_engine.history.conversation import user_part
from wordlathe_engine.history.records import Part


def read(path):
    return read_attachment(path, EncodingChoice(), Event())


def with_context(engine, tokens):
    return replace(engine.loaded, model=replace(engine.loaded.model, context_length=tokens))


def test_a_pdf_keeps_its_page_numbers_and_names_the_pages_it_cannot_read(tmp_path, smol):
    path = write_pdf(tmp_path / "Report.PDF", [["One", "and more"], [], PICTURE, ["Four"]])
    attachment, notice = read(path)
    assert "only pictures on page 3," in notice
    assert select(smol.loaded, [attachment], "What?").excerpts == [
        Excerpt("Report.PDF", "[Page 1]\nOne\nand more\n\n[Page 4]\nFour")
    ]


def test_a_sentence_that_a_pdf_wraps_is_one_line_and_an_example_keeps_its_own(tmp_path):
    start = "The fit command repeats its steps until the sum of the squares"
    lines = [start, f"settles. {start}:", "set fit maxiter 9", "fit f"]
    assert read(write_pdf(tmp_path / "a.pdf", [lines]))[0].text == "\n".join(lines).replace("\n", " ", 1)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.pdf", lambda path: write_pdf(path, [PICTURE, PICTURE]), "as in a scan"),
        ("a.pdf", lambda path: write_pdf(path, [["Secret"]], locked=True), "locked with a password"),
        ("a.pdf", lambda path: write_pdf(path, [[]] * 5001), "5,001 pages; the limit is 5,000"),
        ("a.pdf", lambda path: path.write_text("<html>Not found</html>"), "damaged or is not a PDF"),
        ("a.docx", lambda path: path.write_text("Hello"), "not a Word document"),
        ("a.doc", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0"), "old format"),
        ("a.png", lambda path: path.touch(), "is a picture"),
        ("a.xlsx", lambda path: path.touch(), "Save it as PDF"),
        ("a.txt", lambda path: path.write_text(" \n"), "has no text"),
        ("a.txt", lambda path: path.write_text("word " * 800_001), "the limit is 4,000,000"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(UsageError, match=cause):
        read(tmp_path / name)


def test_reading_a_pdf_can_be_stopped_and_has_a_time_limit(tmp_path, monkeypatch):
    path, cancel = write_pdf(tmp_path / "a.pdf", [["Text"]]), Event()
    cancel.set()
    with pytest.raises(Cancelled):
        read_attachment(path, EncodingChoice(), cancel)
    monkeypatch.setattr(pdf, "MAX_SECONDS", 0)
    with pytest.raises(UsageError, match="longer than the limit"):
        read(path)


def test_a_word_document_reads_as_it_shows(tmp_path):
    document, w = docx.Document(), 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph = document.add_paragraph("Pay ")._p
    paragraph.append(parse_xml(f"<w:del {w}><w:r><w:delText>ten</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {w}><w:r><w:t>twelve</w:t></w:r></w:ins>"))
    for cell, text in zip(document.add_table(1, 3).rows[0].cells, ("Tea", "", "3"), strict=True):
        cell.text = text
    document.sections[0].footer.paragraphs[0].text = "Draft"
    document.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx")[0] == Attachment("a.docx", "Pay twelve\nTea |  | 3\nDraft", "paragraph")


@given(st.lists(st.sampled_from(["word ", "x" * 700, "\n", "\n\n", ". ", "猫。", " " * 600]), max_size=30))
def test_passages_lose_nothing_and_know_their_line(pieces):
    text = "".join(pieces)
    passages, lines = list(cut(Attachment("a", text))), text.split("\n")
    assert "".join("".join(passage.text.split()) for passage in passages) == "".join(text.split())
    for passage in passages:
        assert len(passage.text) <= PASSAGE_CHARACTERS
        assert passage.text.split("\n")[0] in lines[int(passage.place.removeprefix("line ")) - 1]


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("How do I get to the FERRIES?", [1]),
        ('cafe" OR NEAR(* text:\0', [2]),
        ("东京的人口是多少？", [3]),
        ("Summarise this document", []),
        ("?!", []),
    ],
)
def test_a_question_finds_its_passage(question, best):
    texts = [
        "How do I? This is the document.",
        "The ferry leaves.",
        "A café opens.",
        "东京人口约一千四百万。",
    ]
    assert rank([Excerpt("a", text) for text in texts], question, 3) == best


def test_a_long_document_gives_its_best_passages_and_a_short_one_stays_whole(tmp_path, smol):
    handbook, note = read(write_handbook(tmp_path / "handbook.pdf"))[0], Attachment("note.txt", "Be on time.")
    selection = select(smol.loaded, [handbook, note], question := "When does the ferry leave?")
    assert selection.searched == [handbook] and not selection.notice()
    part = question_part(question, [handbook, note], selection, None)
    assert part.text == (
        f"File: note.txt\nBe on time.\n\nFile: handbook.pdf, page 77\nThe ferry leaves at nine.\n\n{question}"
    )
    assert [label for label, _ in sent_with(part).passages] == ["handbook.pdf, page 77"]
    assert attached_to(part, {each.id: file_part(each) for each in (handbook, note)}) == [handbook, note]

    unmatched = select(smol.loaded, [handbook], "Summarise it.")
    assert "Nothing in handbook.pdf matches" in unmatched.notice()
    assert [excerpt.place for excerpt in unmatched.excerpts] == [f"page {n}" for n in range(1, 90, 15)]
    assert len(select(with_context(smol, 700), [handbook], "Which bolts?").excerpts) == 1
    with pytest.raises(PromptTooLong, match="no room for a passage"):
        select(with_context(smol, 200), [handbook], "Which bolts?")


def test_a_file_whose_message_no_longer_fits_is_searched(smol):
    loaded, text = with_context(smol, 1600), "Plain grey bolts.\n" * 120 + "\nThe ferry leaves at nine."
    files = {(notes := Attachment("notes.txt", text)).id: file_part(notes)}

    def asked(*path, attachments=()):
        return ask(loaded, Request(""), "", path, attachments, files).question

    first, reply = asked(Part("user", "Read this."), attachments=[notes]), Part("assistant", "Yes. " * 400)
    assert sent_with(first).wholes == [("notes.txt", text)]
    assert asked(first, Part("assistant", "Yes."), Part("user", "The ferry?")).text == "The ferry?"
    assert "The ferry leaves at nine." in asked(first, reply, Part("user", "The ferry?")).text
    assert asked(first, reply, Part("user", "Why?")).text == "Why?"


def test_a_message_from_before_files_were_stored_apart_gives_its_files_back():
    assert attached_to(user_part("Why?", [("a.txt", "Because.")], None), {}) == [
        Attachment("a.txt", "Because.")
    ]

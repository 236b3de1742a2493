"""`wordlathe translate` with t5-small: a round trip for each format."""

import io
import json
import os
import re
import signal

import docx
import polib
import pysubs2
import pytest
from markdown_it import MarkdownIt

from real_models import DATA, T5
from wordlathe_app.cli import main
from wordlathe_engine.history.store import History
from wordlathe_engine.translation import saved
from wordlathe_engine.translation.worksheet import Worksheet

SAMPLES = DATA / "translate"


@pytest.fixture
def run(stocked_home, capsys):
    def translate(*arguments, status=0):
        common = ["translate", "-m", T5, "--compute-type", "int8", "--from", "en", "--to", "de"]
        code, output = main([*common, *map(str, arguments)]), capsys.readouterr()
        assert code == status, output.err
        return output

    return translate


def test_paragraphs_and_an_emoji_survive(run, monkeypatch):
    text = "The house is old. 😀 The garden is large.\n\nMy brother lives in Berlin.\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    out = run("-").out
    assert out == "Das Haus ist alt. 😀 Der Garten ist groß.\n\nMein Bruder lebt in Berlin.\n"
    with History() as history:
        sheet = saved.restore(history.read(history.find("Garten")[0].id))
    assert sheet.manuscript.source.render(sheet.rewrites(), "de").decode() == out


@pytest.mark.parametrize("name", ["film.srt", "film.vtt"])
def test_subtitles_change_only_in_their_words(run, tmp_path, name):
    run(SAMPLES / name, "-o", out := tmp_path / name)
    before, after = (path.read_text(encoding="utf-8") for path in (SAMPLES / name, out))
    structure = re.compile(
        r"^(?:\d+|.*-->.*|WEBVTT.*|::cue.*|NOTE.*|intro|♪ ♪|)$|<[^<>\n]+>|\{.+\}|^-", re.MULTILINE
    )
    assert structure.findall(after) == structure.findall(before)
    assert pysubs2.load(str(out))[0].plaintext.startswith("Guten Morgen")


def test_markdown_keeps_its_structure_code_and_links(run):
    def skeleton(text):
        blocks = MarkdownIt().enable("table").parse(text)
        tokens = (each for block in blocks for each in block.children or [block])
        return [
            (each.type, each.attrs, each.content if each.type in ("fence", "code_inline") else "")
            for each in tokens
            if each.type not in ("text", "softbreak")
        ]

    out = run(SAMPLES / "guide.md").out
    assert skeleton(out) == skeleton((SAMPLES / "guide.md").read_text(encoding="utf-8"))
    for expected in (
        "title: The guide",
        "**sehr wichtig**",
        "- [x] Das Wasser",
        "☕",
        "help?x=1",
        "> Das Haus",
    ):
        assert expected in out


def test_catalogue_keeps_its_placeholders(run):
    missing, menu, plural, kept = polib.pofile(run(SAMPLES / "messages.pot").out)
    assert re.fullmatch(r".*%s.*Ordner %s.*\n", missing.msgstr) and "c-format" in missing.flags
    assert (menu.msgstr, kept.msgstr) == ("&Datei", "Besten Dank")
    assert "{name}" in plural.msgstr_plural[0] and "{count} neue" in plural.msgstr_plural[1]


def test_word_document(run, tmp_path):
    document = docx.Document()
    document.add_heading("The old house")
    paragraph = document.add_paragraph("This is ")
    paragraph.add_run("very important").italic = True
    paragraph.add_run(" for us. 😀")
    document.add_table(1, 1).cell(0, 0).text = "The water is cold."
    document.sections[0].header.paragraphs[0].text = "Good morning"
    document.save(tmp_path / "in.docx")
    run(tmp_path / "in.docx", "-o", tmp_path / "out.docx")
    result = docx.Document(tmp_path / "out.docx")
    heading, paragraph = result.paragraphs
    assert (heading.text, heading.style.name) == ("Das alte Haus", "Heading 1")
    assert [each.text for each in paragraph.runs if each.italic] == [
        "sehr wichtig"
    ] and "😀" in paragraph.text
    assert "Wasser" in result.tables[0].cell(0, 0).text
    assert result.sections[0].header.paragraphs[0].text == "Guten Morgen"


def test_json_shows_the_glossary_s_terms_in_use(run):
    out = run(SAMPLES / "letter.txt", "--json", "--glossary", SAMPLES / "glossary.csv").out
    *_, weather, brother = json.loads(out)["sentences"]
    assert weather["flags"] == [] and "Bruderherz" in brother["translation"]


def test_no_file_is_replaced_unasked(run, tmp_path):
    (source := tmp_path / "a.txt").write_text("The house is old.")
    (other := tmp_path / "b.txt").write_text("Mine.")
    assert "being translated" in run(source, "-o", source, status=2).err
    assert "exists already" in run(source, "-o", other, status=2).err
    assert (source.read_text(), other.read_text()) == ("The house is old.", "Mine.")
    run(source, "-o", other, "--force")
    assert other.read_text() == "Das Haus ist alt."


def test_a_missing_pair_is_refused(run):
    assert "facebook/m2m100_418M" in run(SAMPLES / "letter.txt", "--to", "Japanese", status=2).err


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_an_interrupted_job_keeps_its_sentences_beside_the_output(run, tmp_path, monkeypatch):
    add = Worksheet.add_translations
    monkeypatch.setattr(
        Worksheet,
        "add_translations",
        lambda *arguments: (add(*arguments), signal.raise_signal(signal.SIGINT)),
    )
    rest = [f"We bought {n} tickets for the train." for n in range(50)]
    (source := tmp_path / "a.txt").write_text("\n".join(["The house is old.", *rest]))
    (out := tmp_path / "b.txt").write_text("Complete.")
    assert "50 of 51" in run(source, "-o", out, "--force", status=130).err
    assert (tmp_path / "b.partial.txt").read_text().split("\n") == ["Das Haus ist alt.", *rest]
    assert out.read_text() == "Complete."

"""What real catalogues, subtitles, manuals and Word files hold."""

import io
import shutil
import subprocess
import zipfile

import docx
import polib
import pysubs2
import pytest

from real_models import DATA
from wordlathe_engine.documents.formats import format_of, parse, read_source
from wordlathe_engine.documents.languages import nearest_code
from wordlathe_engine.errors import UsageError
from wordlathe_engine.translation.advice import catalogued
from wordlathe_engine.translation.manuscript import Manuscript
from wordlathe_engine.translation.worksheet import Worksheet


def sheet_of(name, text=None, target="de"):
    path = DATA / "cases" / name
    format = format_of(path)
    source = read_source(path, format) if text is None else parse(name, format, text)
    return Worksheet(Manuscript.cut(source, format, "en"), target)


def rows(sheet):
    return [each.text for each in sheet.sentences]


def confirmed(sheet, *texts):
    for row, text in enumerate(texts):
        sheet.correct(row, text, is_confirmed=True)
    return sheet.render()


def compiled(content, tmp_path):
    (path := tmp_path / "a.po").write_bytes(content)
    if shutil.which("msgfmt"):
        result = subprocess.run(
            ["msgfmt", "-c", "-o", tmp_path / "a.mo", path], capture_output=True, text=True
        )
        assert (result.returncode, result.stderr) == (0, "")
    return polib.pofile(str(path))


def test_a_program_s_syntax_is_kept_and_its_text_translated(tmp_path):
    sheet = sheet_of("ui.po")
    pairs = {
        "Preferences": "Einstellungen",
        "Exit the program": "Be_enden",
        "untitled": "unbenannt",
        "Ask our Q&A team": "Q&A-Team fragen",
        "Search & Replace": "Suchen & Ersetzen",
        "# new message": "# neue Nachricht",
        "# new messages": "# neue Nachrichten",
        "Could not open %1.": "Konnte %1 nicht öffnen.",
        "Options:": "Optionen:",
        "show this help and exit": "Hilfe",
        "print more details while working": "mehr",
        "write the result to FILE": "nach FILE",
    }
    assert rows(sheet) == list(pairs)
    assert [
        entry.msgstr for entry in compiled(confirmed(sheet, *pairs.values()), tmp_path).translated_entries()
    ] == [
        "_Einstellungen",
        "Be_enden",
        "<unbenannt>",
        "Q&A-Team fragen",
        "Suchen && Ersetzen",
        "{count, plural, one {# neue Nachricht} other {# neue Nachrichten}}",
        "Konnte %1 nicht öffnen.",
        "Optionen:\n  -h, --help     Hilfe\n  -v, --verbose  mehr\n  -o FILE        nach FILE\n",
    ]
    assert not any(map(sheet.flags, range(len(pairs))))


def test_names_are_not_accelerators_and_what_is_left_out_is_reported():
    messages = ("Invalid user_id", "see _build there", "Check %s.%s now", "%s: %d")
    sheet = sheet_of("a.po", "".join(f'msgid "{each}"\nmsgstr ""\n\n' for each in messages).encode())
    assert rows(sheet) == list(messages[:3]) and sheet.manuscript.notices[0].endswith("line 10.")


@pytest.mark.parametrize("text", ["Hallo.", "Hallo %(name)s %s.", "Hallo %(name)d.", "100 % %(name)s.", ""])
def test_a_broken_correction_is_flagged_and_stays_fuzzy(text, tmp_path):
    sheet = sheet_of("header.pot")
    catalogue = compiled(confirmed(sheet, "Ungültige URL.", text), tmp_path)
    assert [entry.fuzzy for entry in catalogue] == [False, True] and not catalogue.metadata_is_fuzzy
    assert "format" in [flag.kind for flag in sheet.flags(1)]


def test_a_fuzzy_translation_stays_until_it_is_reviewed(tmp_path):
    sheet = sheet_of("fuzzy.po")
    assert "Keep all files" in sheet.flags(0)[0].message
    (entry,) = compiled(sheet.render(), tmp_path)
    assert (entry.msgstr, entry.fuzzy) == ("Alle Dateien behalten", True)
    (entry,) = compiled(confirmed(sheet, "Alle Dateien löschen"), tmp_path)
    assert (entry.msgstr, entry.fuzzy, entry.previous_msgid) == ("Alle Dateien löschen", False, None)


def test_every_plural_form_has_its_row(tmp_path):
    sheet = sheet_of("context.pot", target="ro")
    forms = ["%d fișier", "%d fișiere", "%d de fișiere"]
    plural = compiled(confirmed(sheet, "a", "b", *forms), tmp_path)[2]
    assert list(plural.msgstr_plural.values()) == forms and not plural.fuzzy
    assert "Context: button\nTranslators: a verb" in sheet.remarks(0)
    text = b'#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert [rows(sheet_of("a.po", text, language)) for language in ("de", "ru", "ja")] == [
        ["One file", "%d files"],
        ["%d files"] * 3,
        ["%d files"],
    ]


def test_a_catalogue_is_read_in_the_encoding_that_it_states(tmp_path):
    text = (
        'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=ISO-8859-2\\n"\n\nmsgid "śąź"\nmsgstr ""\n'
    )
    (path := tmp_path / "a.po").write_bytes(text.encode("iso8859-2"))
    assert read_source(path, "po").passages == ["śąź"]


def test_cues_are_joined_only_when_close_and_breaks_stay():
    sheet = sheet_of("cues.srt")
    assert rows(sheet)[4] == "<i>I never thought that we would see you here again.</i>"
    texts = [
        "Danke",
        "wo?",
        "Wohin?",
        "Heim.",
        "<i>Nie hätte ich gedacht, dich hier wiederzusehen.</i>",
        "Ja.",
    ]
    cues = pysubs2.SSAFile.from_string(
        confirmed(sheet, *texts, "Am Montag " * 5).decode(), keep_html_tags=True
    )
    assert [cue.text for cue in cues][:5] == [
        "Danke",
        "wo?",
        r"Wohin?\NHeim.",
        "<i>Nie hätte ich gedacht,</i>",
        "<i>dich hier wiederzusehen.</i>",
    ]
    assert cues[5].text.startswith(r"Ja.\NAm") and "49 characters" in sheet.flags(6)[0].message
    sheet.correct(4, "<i>Nie\nhätte ich das gedacht.</i>")
    assert b"<i>Nie</i>\n\n5" in sheet.render()


def test_admonitions_anchors_and_named_links():
    sheet = sheet_of("docs.md")
    texts = ["A", "[B](#first-steps)", "Erste Schritte", "C", "D", "[Handbuch][the manual]"]
    assert confirmed(sheet, *texts).decode() == (
        '# A\n\n[B](#first-steps)\n\n## <a id="first-steps"></a>Erste Schritte\n\n!!! note\n    C\n\n'
        "!!! warning\n\n    D\n\n[Handbuch][the manual]\n\n[the manual]: https://example.com/m\n"
    )
    nested = (
        '??? tip "A title"\n    !!! note\n        Inside it\n\n            code\n\n    Below it\nOutside\n'
    )
    nested += "\n```\n!!! note\n    Code\n```\n\nText [in plain brackets] too.\n"
    assert rows(sheet_of("a.md", nested.encode()))[:4] == ["A title", "Inside it", "Below it", "Outside"]
    assert len(rows(sheet_of("a.md", nested.encode()))) == 5


def test_an_abbreviation_does_not_end_a_sentence():
    sentences = ["We need approx. ten boxes for the move.", "It weighs approx. 5 kg.", "iPhones are small."]
    assert rows(sheet_of("a.txt", " ".join(sentences).encode())) == sentences


def word_file():
    document, stream = docx.Document(), io.BytesIO()
    document.add_paragraph("The house.", "Quote")
    document.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("de", "//w:r/w:rPr/w:lang[@w:val='de-DE']"),
        ("zh-Hant", "//w:lang[@w:eastAsia='zh-TW']"),
        (
            "he",
            "//w:p[w:pPr/w:pStyle/following-sibling::w:bidi]//w:rtl/following-sibling::w:lang[@w:bidi='he-IL']",
        ),
    ],
)
def test_word_learns_the_target_language(target, path):
    document = docx.Document(io.BytesIO(confirmed(sheet_of("a.docx", word_file(), target), "a\nb")))
    assert document.element.xpath(path) and document.paragraphs[0].text == "a\nb"


def test_files_are_refused_by_their_real_names():
    with zipfile.ZipFile(strict := io.BytesIO(), "w") as archive:
        xml = '<w:document xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"/>'
        archive.writestr("word/document.xml", xml)
    with pytest.raises(UsageError, match="Strict Open XML"):
        sheet_of("a.docx", strict.getvalue())
    with pytest.raises(UsageError, match=r"\.properties files"):
        sheet_of("app.properties")


def test_a_model_s_nearest_tag():
    _, m2m100, madlad = (each.targets for each in catalogued().values())
    asked = {"nb": "no", "zh-Hans": "zh", "zh-TW": "zh-Hant", "tl": "fil", "es-419": "es", "sr-Cyrl": "sr"}
    asked |= {"fr-BE": "fr", "sr-Latn": None, "kab": None}
    assert {code: nearest_code(code, madlad) for code in asked} == asked
    assert [nearest_code(code, m2m100) for code in ("zh-Hans", "zh-TW")] == ["zh", None]
    assert nearest_code("no", ["nn", "nb", "da"]) == "nb"


def test_dialogue_and_exclamations_are_not_taken_for_syntax():
    assert rows(sheet_of("a.txt", b"-Yes.\n\n-no\n\n  -I know it.")) == ["-Yes.", "-no", "-I know it."]
    assert "".join(rows(sheet_of("a.md", b"!!! Take care\n\nNext"))).endswith("Take careNext")

"""Masking, checks, the glossary and the worksheet, which need only a tokenizer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordlathe_engine.documents.formats import parse
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.translation import saved
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.checks import check
from wordlathe_engine.translation.glossary import Glossary, Term
from wordlathe_engine.translation.glossary_files import parse_terms, write_terms
from wordlathe_engine.translation.manuscript import Manuscript
from wordlathe_engine.translation.masking import Masker
from wordlathe_engine.translation.review import Tally
from wordlathe_engine.translation.translate import plan_batches
from wordlathe_engine.translation.worksheet import Worksheet


@pytest.fixture(scope="module")
def tokenizer(t5):
    return t5.loaded.text.source


@pytest.mark.parametrize(
    ("syntax", "sentence", "seen"),
    [
        ("text", "👩‍👩‍👧 I love 🍕pizza, Señor! ❤️", "I love X1 pizza, X2!"),
        ("text", "The X1 costs 50% of {price}.", "The X1 costs 50% of Z1."),
        ("text", "Press <Enter> or <kbd>Tab</kbd>.", "Press X1 or X2."),
        ("gettext", "%s is %dpx wide", "X1 is X2 px wide"),
        ("markdown", "**Read the [guide](a.md) and `run` it.**", "Read the [guide] and X1 it."),
        ("markdown", "A *b* c *d* e *f* g", "A [b] c (d) e X1 g"),
        ("subtitles", "{\\an8}<i>♪ Sing along ♪</i>", "Sing along"),
    ],
)
def test_what_the_model_sees(tokenizer, syntax, sentence, seen):
    masked = Masker(tokenizer, syntax).mask(sentence)
    assert masked.text == seen and masked.is_intact(seen)
    assert masked.hide(masked.restore(seen, {}))[0] == seen
    assert masked.restore(seen, {}).replace(" ", "") == sentence.replace(" ", "")


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*" *_[](),ñ😀", "**", "<b>", "</b>", "](u)", "`c`", "%s", "ab", "X1", "7"])),
    st.booleans(),
)
def test_masking_loses_no_character(tokenizer, pieces, use_brackets):
    masked = Masker(tokenizer, "markdown").mask(sentence := "".join(pieces), use_brackets)
    assert sorted(masked.restore(masked.text, {}).replace(" ", "")) == sorted(sentence.replace(" ", ""))


def test_positional_placeholders_may_not_swap(tokenizer):
    masker = Masker(tokenizer, "gettext")
    assert not masker.mask("Copy %s to %d").is_intact("X2 nach X1")
    assert masker.mask("Copy %1$s to %2$d").is_intact("X2 nach X1")


@pytest.mark.parametrize(
    ("source", "machine", "kinds"),
    [
        ("It costs 1,500.25 at 09:30.", Translation("Es kostet 1 500,25 um 9.30 Uhr."), []),
        ("Invalid URL.", Translation("Invalid URL."), ["unchanged"]),
        ("It costs 15 euros.", Translation("Es kostet 150 Euro."), ["number"]),
        ("Hello {name}.", Translation("Hallo Name."), ["placeholder"]),
        ("Copy %s to %d.", Translation("Nach %d %s kopieren."), ["placeholder"]),
        ("It is good.", Translation("Es ist gut gut gut gut gut", was_cut_short=True), ["length", "loop"]),
        ("It is good.", Translation("Es ist sehr gut, sehr gut, sehr gut, sehr gut, ja."), ["loop"]),
        ("It is good.", Translation("Es ist gutgutgutgut."), ["loop"]),
        ("It is good.", Translation("很好，很好，很好，很好，"), ["loop"]),
        ("No, no, no, no, no.", Translation("Nein, nein, nein, nein, nein."), []),
        ("It is good.", Translation("Es ist gut.", confidence=0.3), ["confidence"]),
        ("It is good, and I have never seen anything better.", Translation("Es ist gut."), ["short"]),
    ],
)
def test_checks(source, machine, kinds):
    assert [flag.kind for flag in check(source, machine.text, "text", machine, None)] == kinds


def test_glossary():
    glossary = Glossary(parse_terms("file = Datei\nfile system = Dateisystem | Volume\nseñor = Herr"), "en")

    def ignored(*pair):
        return [term.source for term in glossary.ignored(*pair)]

    assert ignored("File not found, señor.", "Akte fehlt.") == ["file", "señor"]
    assert ignored("Open the (file).", "Textdateien öffnen.") == []
    assert ignored("The file system has a profile.", "Das Volume hat ein Profil.") == []


@pytest.mark.parametrize(
    "text",
    [
        "red car = rotes Auto\n",
        "My terms;;\n\nEnglish;German\n red car ;rotes Auto;a note\n;;",
        'source,target\n"red car","rotes Auto"',
        "red car\trotes Auto",
    ],
)
def test_glossaries_as_people_write_them(text):
    assert (
        parse_terms(text) == parse_terms(write_terms(parse_terms(text))) == [Term("red car", ("rotes Auto",))]
    )


def test_headings_choose_a_glossary_s_columns():
    assert parse_terms('French,English,German\nx,"red\ncar",y', target="fr") == [Term("red car", ("x",))]
    assert parse_terms("English,French,German\ncar,voiture,Auto", target="de") == [Term("car", ("Auto",))]


def test_a_term_without_a_translation_is_refused():
    with pytest.raises(UsageError, match="line 2"):
        parse_terms("a = b\nlonely")


def typed(text):
    return Manuscript.cut(parse("", "text", text.encode()), "text", "en")


def test_a_correction_outlives_reruns_and_changes_to_the_source():
    sheet = Worksheet(typed("The house is old. It is red."), "de")
    sheet.correct(0, "Mein Haus.")
    sheet.add_translations(
        {"The house is old.": Translation("Das Haus."), "It is red.": Translation("Rot.", recipe="a")}, "de"
    )
    assert (sheet.text(0), Tally(sheet).due("a"), Tally(sheet).due("b")) == ("Mein Haus.", 0, 1)
    sheet.adopt(typed("Hello there. The house is very old. It is red."))
    assert sheet.text(1) == "Mein Haus." and sheet.flags(1)[0].kind == "stale"
    sheet.adopt(typed(""))
    sheet.adopt(typed("The house is very old."))
    assert sheet.text(0) == "Mein Haus."
    sheet.target = "fr"
    assert sheet.text(0) is None


def test_sentences_are_spaced_as_the_target_language_does():
    sheet = Worksheet(typed("猫です。犬です。"), "en")
    sheet.add_translations({"猫です。": Translation("A cat."), "犬です。": Translation("A dog.")}, "en")
    assert sheet.rewrites()[0].text == "A cat. A dog."


def test_the_first_stored_format_opens():
    state = {"format": 1, "file": "", "file_format": "text", "from": "en", "to": "de"}
    machine = {
        "text": "Ja.",
        "confidence": 1,
        "was_cut_short": False,
        "method": "whole",
        "others": [],
        "recipe": "",
    }
    parts = [
        Part("source", "Yes it is. No it is not.", id="source"),
        Part("translation", "", details={"target": "de", "machine": {"Yes it is.": machine}}),
        Part("corrections", "", details={"edits": [["de", "No it is not.", 0, "Nein.", "No it is not."]]}),
    ]
    assert (
        saved.restore(Contents(Document("translate", state=state), parts)).rewrites()[0].text == "Ja. Nein."
    )
    with pytest.raises(WordlatheError, match="newer release"):
        saved.restore(Contents(Document("translate", state=state | {"format": 3}), parts))


@pytest.mark.parametrize("count", [1, 2, 200, 5000])
def test_every_sentence_is_in_one_batch(count):
    sentences = [f"{n} " + "a" * (n * 37 % 300) for n in range(count)]
    batches = plan_batches(sentences, 10_000, 2)
    assert sorted(each for batch in batches for each in batch) == sorted(sentences)
    assert max(sum(map(len, batch)) for batch in batches) < 15_000


def test_terms_are_found_in_any_case_and_number_but_names_only_as_written():
    glossary = Glossary(parse_terms("Printer = Drucker\nlibrary = Bibliothek\nIT = EDV\nWord = Word"), "en")
    text = "The printers and Libraries of IT; it is a word for sprinters in Word."
    assert [text[use.start : use.end] for use in glossary.uses(text)] == [
        "printers",
        "Libraries",
        "IT",
        "Word",
    ]

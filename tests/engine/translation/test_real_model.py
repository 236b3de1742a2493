"""Translating and correcting with t5-small."""

import re

import pytest

from real_models import DATA, FLOAT32, INT8, T5
from wordlathe_engine import Engine, finish
from wordlathe_engine.progress import Cancel
from wordlathe_engine.translation.advice import recommend
from wordlathe_engine.translation.assistant import Assistant
from wordlathe_engine.translation.conventions import PairUnavailable, choose_direction, read_convention
from wordlathe_engine.translation.decoding import SentenceDecoder
from wordlathe_engine.translation.glossary import Glossary, Term
from wordlathe_engine.translation.masking import Masked
from wordlathe_engine.translation.translate import translate

SENTENCE = "The old man bought three red cars in Paris."


def direction(engine, target="de", source="en"):
    return choose_direction(engine.loaded, read_convention(engine.loaded), source, target)


def run(engine, sentences, syntax="text", target="de", **options):
    batches = translate(*engine.ready(), sentences, syntax, direction(engine, target), options, Cancel())
    done = {sentence: each for batch in batches for sentence, each in batch.translations.items()}
    return [done[sentence] for sentence in sentences]


def assistant(engine, sentence=SENTENCE, syntax="text", **options):
    return Assistant(*engine.ready(), sentence, syntax, direction(engine), options, Cancel())


@pytest.fixture(scope="module")
def t5(library):
    """On one thread, which a busy machine slows far less than several."""
    with Engine(library) as engine:
        finish(engine.load(T5, FLOAT32 | {"intra_threads": 1}))
        yield engine


def test_languages_by_name_or_code(t5):
    assert "maison" in run(t5, ["The house is old."], target="french")[0].text
    assert direction(t5, "ger", "") == direction(t5, "de_AT", "English")


@pytest.mark.parametrize(
    ("source", "target", "model"),
    [("de", "en", "facebook/m2m100_418M"), ("en", "Maltese", "google/madlad400-3b-mt")],
)
def test_a_missing_pair_names_a_model_that_has_it(t5, source, target, model):
    with pytest.raises(PairUnavailable) as refusal:
        direction(t5, target, source)
    assert recommend(t5.library, refusal.value.source, refusal.value.target) == (model, False)
    assert recommend(t5.library, "en", "de-AT") == (T5, True)


def test_a_very_long_sentence_is_split_and_all_of_it_translated(engine):
    loaded = finish(engine.load(T5, INT8 | {"intra_threads": 1}))
    words = re.findall(r"[a-z]+,?", (DATA / "prose" / "northanger-abbey.txt").read_text(encoding="utf-8"))
    sentence = f"In Berlin {' '.join(words[:1200])}, and then we went to Paris."
    assert len(loaded.text.source.encode(sentence)) > 1500
    assert " ".join(SentenceDecoder(loaded, direction(engine), {}, Cancel()).split(sentence)) == sentence
    (result,) = run(engine, [sentence])
    assert "Berlin" in result.text[:40] and "Paris" in result.text[-40:]
    assert len(result.text) > 0.8 * len(sentence)


def test_markup_survives_a_model_that_drops_it(t5, monkeypatch):
    monkeypatch.setattr(Masked, "is_intact", lambda self, _: not (self.kept or self.brackets))
    (result,) = run(t5, ["The **red house** is near `x`, and it is old."], "markdown")
    assert result.method == "pieces"
    assert " `x`, und" in result.text and "Haus** " in result.text and result.text.count("**") == 2


def test_text_that_the_model_cannot_read_or_write(t5):
    copied, named, umlaut = run(t5, ["猫です。", "We met Señor Wałęsa in the city.", "Austria is beautiful."])
    assert (copied.text, copied.method) == ("猫です。", "copied")
    assert "Señor Wałęsa" in named.text and "Stadt" in named.text
    assert "<unk>" not in umlaut.text and "sterreich" in umlaut.text


def test_options_apply(t5):
    assert run(t5, [SENTENCE], max_length=3)[0].was_cut_short
    assert len(run(t5, [SENTENCE], beam_size=3, num_hypotheses=3)[0].others) == 2
    assert "Mann" not in run(t5, [SENTENCE], suppress_sequences=["Mann"])[0].text
    assert run(t5, [SENTENCE], target_prefix="In Paris")[0].text.startswith("In Paris")
    assert "Paris" in run(t5, [SENTENCE], max_input_length=14)[0].text
    options = {"return_alternatives": True, "num_hypotheses": 5, "min_alternative_expansion_prob": 0.9}
    assert run(t5, [SENTENCE], **options)[0].others == ()


def test_a_long_job_shows_its_first_sentence_first_and_can_be_stopped(engine):
    finish(engine.load(T5, INT8))
    words = (DATA / "prose" / "northanger-abbey.txt").read_text(encoding="utf-8").split()
    sentences, cancel = [" ".join(words[at : at + 12]) for at in range(2000)], Cancel()
    batches = translate(*engine.ready(), sentences, "text", direction(engine), {}, cancel)
    assert list(next(batches).translations) == sentences[:1]
    cancel.set()
    assert list(batches) == []
    assert "Haus" in run(engine, ["The house is old."])[0].text


def test_alternatives_keep_what_comes_before_the_word(t5):
    text = run(t5, [SENTENCE])[0].text
    at = text.index("Autos")
    found = assistant(t5, beam_size=2, coverage_penalty=0.2).alternatives(text, at + 2)
    assert all(each.sentence == text[:at] + each.continuation for each in found)
    assert {"Wagen", "Fahrzeuge"} & {each.continuation.split()[0] for each in found}


def test_finishing_a_correction_keeps_it_and_the_markup(t5):
    helper = assistant(t5, "<i>The old man bought %d cars in Paris.</i>", "gettext")
    finished = helper.complete("<i>In Österreich hat der Greis %d ")
    assert finished.startswith("<i>In Österreich hat der Greis %d Auto") and finished.endswith(".</i>")


def test_the_bias_decides_how_far_a_suggestion_is_followed(t5):
    wording = "Der alte Mann erwarb drei rote Bananen in Paris."
    assert "Bananen" in assistant(t5, prefix_bias_beta=0.9).rework(wording)
    assert "Bananen" not in assistant(t5, prefix_bias_beta=0.01).rework(wording)


def test_other_beams_and_attention(t5):
    helper = assistant(t5)
    beams = helper.hypotheses("")
    assert len(set(beams)) == len(beams) > 2
    for word, origin in (("Autos", "cars"), ("Mann", "man")):
        assert [SENTENCE[a:b] for a, b in helper.attended(beams[0], beams[0].index(word))] == [origin]


def test_capitals_raised_figures_and_abbreviations(t5):
    soup, shouted, beads, water, boxes = run(
        t5,
        [
            "Lentil soup with fresh bread",
            "LENTIL SOUP WITH FRESH BREAD",
            "Add 10³ beads.",
            "It is H₂O on 20 m².",
            "We need approx. ten boxes for the move.",
        ],
    )
    assert shouted.text == soup.text.upper() and "BROT" in shouted.text
    assert "10³" in beads.text and "H₂O" in water.text and "20 m²" in water.text
    assert "Umzug" in boxes.text


def test_the_glossary_steers_only_where_it_must(t5):
    glossary = Glossary([Term("module", ("Baustein",)), Term("house", ("Haus",))], "en")
    sentences = ["The module must be imported first.", "The houses are old."]
    batches = translate(*t5.ready(), sentences, "text", direction(t5), {}, Cancel(), glossary)
    steered, left = (each for batch in batches for each in batch.translations.values())
    assert steered.text.startswith("Der Baustein muss") and steered.method == "steered"
    assert (left.text, left.method) == (run(t5, sentences[1:])[0].text, "whole") and "Häuser" in left.text


def test_an_alternative_is_what_finishing_from_its_word_gives(t5):
    sentence = "When the long meeting was over, the tired workers finally went home to their families."
    helper, text = assistant(t5, sentence), run(t5, [sentence])[0].text.replace(", ", ",\n")
    for at in (0, text.rindex(" ", 0, len(text) - 25) + 1):
        found = helper.alternatives(text, at)
        assert len(found) > 2
        for each in found:
            assert helper.complete(text[:at] + each.continuation.split()[0]) == each.sentence

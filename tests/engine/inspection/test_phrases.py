"""The phrase matcher, and reading phrase lists."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.inspection.tokenizers_for_tests import real, train
from real_models import SMOL, T5
from wordlathe_engine.text.phrase_lists import read_phrases
from wordlathe_engine.text.phrases import PhraseMatcher, SequenceMatcher

# Ids on both sides of the surrogates, and past 16 bits.
IDS = st.sampled_from([0, 1, 0xD7FF, 0xD800, 0xE000, 70_000])


def found(tokenizer, phrases, text, **how):
    ids = tokenizer.encode(text)
    matches = PhraseMatcher(tokenizer, phrases).find(ids, **how)
    assert all(
        tokenizer.decode(ids[at : at + length]).strip() == phrases[entry] for at, length, entry in matches
    )
    return [phrases[match.entry] for match in matches]


@settings(deadline=None, max_examples=40, database=None)
@given(
    st.lists(st.lists(IDS, min_size=1, max_size=3), max_size=8), st.lists(IDS, max_size=40), st.integers(0, 3)
)
def test_every_occurrence_is_reported(patterns, ids, part_size):
    assert sorted(SequenceMatcher(enumerate(patterns), 70_001, part_size).find(ids).tolist()) == sorted(
        [at, at + len(pattern), entry]
        for entry, pattern in enumerate(patterns)
        for at in range(len(ids))
        if ids[at : at + len(pattern)] == pattern
    )


@pytest.mark.parametrize("name", [SMOL, T5])
def test_nested_and_overlapping_phrases_and_whole_words(name):
    tokenizer = real(name).tokenizer
    phrases = ["York City", "New York", "New York City"]
    assert found(tokenizer, phrases, "New York City (New York)") == [
        "New York City",
        "New York",
        "York City",
        "New York",
    ]
    assert found(tokenizer, ["a", "ferry"], "a ferryman, a ferry") == ["a", "a", "ferry"]
    assert found(tokenizer, ["ferry"], "a ferryman", whole_words=False) == ["ferry"]


def test_other_scripts(tmp_path):
    phrases = ["猫", "🦊", "שלום", "של"]
    for tokenizer in (real(SMOL).tokenizer, train(tmp_path, byte_fallback=True)[0].tokenizer):
        assert found(tokenizer, phrases, "黒猫が 猫 a🦊 שלום עולם") == ["猫", "猫", "🦊", "שלום"]


def test_a_phrase_that_cannot_be_spelled_matches_no_other_unknown_text():
    matcher = PhraseMatcher(real(T5).tokenizer, ["猫"])
    assert matcher.find(real(T5).tokenizer.encode("a 犬")) == []
    assert "猫" in matcher.describe_unspellable()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "New York\ncafé, noir\n".encode()),
        ("list.txt", "\r\n New  York \r\n\r\ncafé, noir\r\nNew York".encode("utf-16")),
        ("list.csv", 'New York,a city\n"café, noir",a drink\n'.encode("utf-8-sig")),
        ("list.CSV", "New York;a city\n;\ncafé, noir;a drink\n".encode()),
        ("list.csv", "sep=;\nNew York;a city\ncafé, noir;a drink\n".encode()),
        ("list.csv", 'New York\n"café, noir"\n'.encode()),
        ("list.csv", "# Exported\nMy list;\n;\nNew York;a city\ncafé, noir\0;a drink\n".encode()),
        ("list.csv", "Phrase;Meaning\nNew York;a city\ncafé, noir;a drink\n".encode()),
        ("list.csv", "Places;\nMeaning;Phrase\na city;New York\na drink;café, noir\n".encode()),
        ("list.tsv", "New York\ta city\ncafé, noir\ta drink\n".encode()),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_phrases(tmp_path / name) == ["New York", "café, noir"]

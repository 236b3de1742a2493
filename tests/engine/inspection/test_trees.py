"""The pruned chart, the words of a sentence, and trees from real models."""

import random
from statistics import mean
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.phrase_tree import as_typed, f1, read_trees, right_branching
from engine.inspection.tokenizers_for_tests import WORLD
from real_models import DATA, INT8, SMOL
from wordlathe_engine import UsageError, finish
from wordlathe_engine.inspection.chart import best_shapes, build_chart, waves
from wordlathe_engine.inspection.grouping import group_words
from wordlathe_engine.inspection.tree import PhraseTree, spans, to_svg
from wordlathe_engine.inspection.words import sentences, words
from wordlathe_engine.text.phrases import PhraseMatcher


def shuffled(length, chance):
    return chance.sample(range(1, length), length - 1)


def every_tree(start, end):
    if end - start == 1:
        return [start]
    return [
        (left, right)
        for at in range(start + 1, end)
        for left in every_tree(start, at)
        for right in every_tree(at, end)
    ]


@settings(deadline=None, database=None)
@given(st.integers(1, 8), st.integers(0, 10**6))
def test_a_full_window_finds_the_best_of_all_trees(length, seed):
    chance = random.Random(seed)
    scores = {(start, end): chance.random() for end in range(length + 1) for start in range(end)}
    chart = build_chart(length, max(2, length), shuffled(length, chance))
    (shape,) = best_shapes([chart], lambda cells: [scores[cell] for _, cell in cells])
    assert shape == max(every_tree(0, length), key=lambda tree: sum(map(scores.get, spans(tree))))


@settings(deadline=None, database=None)
@given(st.integers(2, 120), st.integers(2, 5), st.integers(0, 10**6))
def test_cells_grow_linearly_and_hold_the_merge_orders_own_tree(length, window, seed):
    order = shuffled(length, random.Random(seed))
    chart = build_chart(length, window, order)
    assert len(chart) <= 2 * window * length
    bounds, merged = list(range(length + 1)), set()
    for boundary in order:
        at = bounds.index(boundary)
        merged.add((bounds[at - 1], bounds[at + 1]))
        del bounds[at]
    (shape,) = best_shapes([chart], lambda cells: [float(cell in merged) for _, cell in cells])
    assert set(spans(shape)) == merged | {(at, at + 1) for at in range(length)}


def test_batches_span_sentences_and_wait_for_children():
    charts = [build_chart(length, 3, range(1, length)) for length in (9, 5)]
    ready = {(number, cell) for number, chart in enumerate(charts) for cell in chart if not chart[cell]}
    batches = list(waves(charts))
    assert {number for number, _ in batches[0]} == {0, 1}
    for batch in batches:
        for number, (start, end) in batch:
            assert all(
                {(number, (start, at)), (number, (at, end))} <= ready for at in charts[number][start, end]
            )
        ready.update(batch)
    assert len(ready) == sum(map(len, charts))


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        (
            "Dr. Lee's co-author paid $3.50 (10%), “twice”.",
            "Dr. Lee's co-author paid $3.50 ( 10% ) , “ twice ” .",
        ),
        ("Tag #this in the U.S.", "Tag #this in the U.S."),
        ("It 's -5 ... cold!?", "It 's -5 ... cold ! ?"),
        ("黒猫はコーヒーが好き、です。", "黒猫 は コーヒー が 好 き 、 です 。"),
        ("שלום, עולם 👩‍🚀", "שלום , עולם 👩‍🚀"),
    ],
)
def test_words(sentence, wanted):
    assert [sentence[start:end] for start, end in words(sentence)] == wanted.split()


def test_sentences_keep_their_places_after_emoji():
    text = "A 🦊 ran.  It hid.\n\n猫です。犬です。"
    assert [text[start:end] for start, end in sentences(text)] == [
        "A 🦊 ran.",
        "It hid.",
        "猫です。",
        "犬です。",
    ]


def test_exports():
    tree = PhraseTree(["New York", "(", "<b>&"], (0, (1, 2)))
    assert tree.nested() == ["New York", ["(", "<b>&"]]
    assert tree.brackets() == "(New_York (-LRB- <b>&))"
    assert tree.actions() == ["SHIFT New York", "SHIFT (", "SHIFT <b>&", "REDUCE", "REDUCE"]
    hebrew = PhraseTree(["שלום", "עולם"], (0, 1))
    texts = ElementTree.fromstring(to_svg([tree, hebrew])).findall("{*}text")
    assert [text.text for text in texts] == tree.words + hebrew.words
    assert float(texts[0].get("x")) < float(texts[1].get("x")) and float(texts[3].get("x")) > float(
        texts[4].get("x")
    )


def test_the_model_beats_right_branching(engine):
    finish(engine.load(SMOL, INT8 | {"intra_threads": 1}))
    gold = list(read_trees(DATA / "gum-trees.ptb"))[::3]
    trees = finish(group_words(*engine.ready(), [as_typed(leaves) for leaves, _ in gold]))
    ours = mean(
        f1(wanted, (tree.words, set(spans(tree.shape)))) for wanted, tree in zip(gold, trees, strict=True)
    )
    assert ours >= mean(f1(wanted, right_branching(wanted[0])) for wanted in gold) + 8


@pytest.mark.parametrize("model", ["smol", "t5"])
def test_listed_phrases_stay_whole_and_no_word_is_lost(request, model):
    loaded, pool = request.getfixturevalue(model).ready()
    phrases = PhraseMatcher(loaded.text.source, ["saw the", "the old"])
    ours, world, single = finish(
        group_words(loaded, pool, ["We saw the old harbour.", WORLD, "Yes"], phrases)
    )
    assert ours.words == ["We", "saw the old", "harbour", "."]
    assert "".join(world.words) == "".join(WORLD.split())
    assert [start for start, end in spans(world.shape) if end - start == 1] == list(range(len(world.words)))
    assert single.nested() == "Yes"


def test_an_endless_sentence_is_refused(smol):
    with pytest.raises(UsageError, match="up to 100 words"):
        finish(group_words(*smol.ready(), ["word " * 101]))

"""Scores on real models, against reference values and against each other."""

import math
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.inspection.tokenizers_for_tests import PROSE, WORLD
from real_models import INT8, REFERENCE, SMOL
from wordlathe_engine import UsageError, finish
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.inspection.scoring import Scoring, rank, score_text, shares
from wordlathe_engine.inspection.windows import plan_windows

(FERRY,) = (case for case in REFERENCE["score"] if case["model"] == SMOL)
SOURCE = "translate English to German: The house is small."


def score(engine, text, **how):
    return finish(score_text(*engine.ready(), text, Scoring(**how)))


@pytest.mark.parametrize("explain", [True, False])
def test_log_probabilities_match_the_reference(smol, explain):
    result, wanted = score(smol, FERRY["text"], explain=explain), FERRY["log_probs_from_second_token"]
    document = result.to_json()
    assert document["ids"] == FERRY["ids"] and document["log_probs"][0] is None
    assert document["log_probs"][1:] == pytest.approx(wanted, abs=0.001)
    assert result.perplexity == pytest.approx(math.exp(-np.mean(wanted)), rel=0.001)
    scored_bytes = len(FERRY["text"].removeprefix("The"))
    assert result.bits_per_byte == pytest.approx(-sum(wanted) / math.log(2) / scored_bytes, rel=0.001)


def test_the_most_surprising_word_comes_with_what_was_expected(smol):
    result = score(smol, "I wish you a merry Christmas and a happy new xylophonist.")
    word = result.most_surprising()[0]
    assert word.text == "xylophonist" == result.tokens.text[word.start : word.end]
    assert result.instead(word.least_likely, word.start)[0][0] == " year"


@given(st.integers(1, 200), st.integers(0, 200), st.integers(2, 40), st.integers(1, 40))
def test_windows_score_every_token_once(length, first, capacity, stride):
    windows = list(plan_windows(length, first, capacity, stride))
    assert [at for each in windows for at in range(each.first_scored, each.end)] == list(range(first, length))
    assert all(
        each.end - each.start <= capacity and each.start < max(1, each.first_scored) for each in windows
    )


def test_a_later_window_scores_as_that_stretch_would_alone(smol):
    result = score(smol, FERRY["text"], window=8, stride=4)
    assert result.count == 19 and "windows of 8 tokens" in result.notices[0]
    alone = score(smol, result.tokens.piece_of_text(4, 13))
    assert result.log_probs[9:13] == pytest.approx(alone.log_probs[-4:], abs=0.001)


def test_five_thousand_tokens_are_all_scored(engine):
    finish(engine.load(SMOL, INT8))
    text = PROSE + PROSE[:6500]
    reports = []
    work = score_text(*engine.ready(), text, Scoring(window=256, stride=256))
    with pytest.raises(StopIteration) as end:
        while True:
            reports.append(next(work))
    result = end.value.value
    assert result.count == len(engine.loaded.text.source.encode(text)) - 1 > 5000
    assert 10 < result.perplexity < 100
    assert len(reports) > 10 and reports[-1].done == reports[-1].total


def test_a_long_target_is_not_cut_at_1024_tokens(t5):
    result = score(t5, "Das Haus ist klein. " * 230, context=SOURCE, window=1200, explain=False)
    assert result.count == len(result.tokens.ids) == 5 * 230 + 1 and not result.notices
    assert score(t5, "Das Haus ist klein. " * 5, context=SOURCE, window=8).count == 26


def test_stop_does_not_wait_for_the_window_and_the_model_still_works(either):
    cancel = threading.Event()
    threading.Timer(0.3, cancel.set).start()
    before = either.pool.main.pid
    with pytest.raises(Cancelled):
        finish(score_text(*either.ready(), PROSE[:8000], Scoring(window=2048), cancel))
    assert (either.pool.main.pid == before) == (either.loaded.backend == "step")
    assert score(either, "The ferry left").log_probs[1:] == pytest.approx(
        FERRY["log_probs_from_second_token"][:2], abs=0.001
    )


def test_stop_keeps_the_windows_that_were_done(smol):
    cancel = threading.Event()
    work = score_text(*smol.ready(), PROSE[:4000], Scoring(window=260), cancel)
    while not next(work).done:
        pass
    cancel.set()
    result = finish(work)
    assert result.count == 260 and result.notices[-1].startswith("Stopped after 260 of")


def test_context_is_read_and_not_scored(smol):
    for context in ("The ferry left the", "The ferry left the "):
        result = score(smol, "harbour at dawn", context=context)
        assert result.log_probs == pytest.approx(FERRY["log_probs_from_second_token"][3:6], abs=0.001)
        assert result.tokens.piece_of_text(0, 1) == "harbour"


def test_other_scripts(smol, t5):
    result = score(smol, WORLD)
    assert result.count == len(result.tokens.ids) - 1
    assert all(word.text and word.text == WORLD[word.start : word.end] for word in result.most_surprising())
    assert "no tokens for “猫が好きです" in score(t5, WORLD, context=SOURCE, explain=False).notices[0]


def test_a_translation_is_scored_with_its_end_and_explained(t5):
    wrong, right = (score(t5, f"Das Haus ist {word}.", context=SOURCE) for word in ("groß", "klein"))
    assert wrong.tokens.ids[-1] == 1 and wrong.count == len(wrong.tokens.ids)
    word = wrong.most_surprising()[0]
    expected, chance = wrong.instead(word.least_likely)[0]
    assert (word.text, expected) == ("groß", " klein")
    assert math.log(chance) == pytest.approx(right.log_probs[word.least_likely], abs=0.001)


def test_rankings(smol, t5):
    wordings = ["Them are my friends.", "They are my friends.", "They is my very good friends."]
    ranking = finish(rank(*smol.ready(), wordings))
    assert ranking[0].tokens.text == wordings[1] and sum(shares(ranking)) == pytest.approx(1)
    assert all(each.count == len(each.tokens.ids) for each in ranking)
    translations = ["Der Hund schläft gern.", "Das Haus ist klein.", "Das Haus ist"]
    best = finish(rank(*t5.ready(), translations, Scoring(SOURCE)))[0]
    assert best.total == pytest.approx(score(t5, translations[1], context=SOURCE).total, abs=0.001)


@pytest.mark.parametrize(
    ("text", "how", "cause"),
    [
        (" ", {}, "empty"),
        ("The", {}, "One token"),
        ("a b", {"window": 9000}, "8,192"),
        ("a b", {"stride": 0}, "stride"),
    ],
)
def test_refusals(smol, text, how, cause):
    with pytest.raises(UsageError, match=cause):
        score(smol, text, **how)

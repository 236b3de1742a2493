"""Reusing the model's reading of a prompt."""

import pytest

from real_models import FLOAT32, GREEDY, SMOL
from wordlathe_engine import Message, Request, finish

SHORT = GREEDY | {"max_length": 6}
UNCACHED = SHORT | {"cache_static_prompt": False}


def facts(first, count=20):
    return " ".join(f"Shelf {n} holds {n * 7} books." for n in range(first, first + count))


@pytest.fixture
def small_cache(engine):
    finish(engine.load(SMOL, FLOAT32 | {"prompt_cache_mb": 80}))
    return engine


def test_a_follow_up_turn_reads_only_what_is_new_and_gives_the_same_reply(smol):
    history = [Message("user", facts(0)), Message("assistant", "I have noted them.")]
    smol.prepare(Request(history))
    turn = [*history, Message("user", "How many books are on shelf 3?")]
    cached, plain = smol.run(Request(turn, SHORT)), smol.run(Request(turn, UNCACHED))
    assert len(cached.call.rows[0]) < 20 and not plain.call.static_prompt
    assert (cached.prompt_ids, cached.outputs[0].ids) == (plain.prompt_ids, plain.outputs[0].ids)


def test_a_short_tail_is_not_worth_reading_everything_again(smol):
    smol.run(Request(facts(30), SHORT))
    used = smol.pool.main.cache.used_bytes
    smol.prepare(Request(facts(30, 22)))
    assert not smol.pool.main.is_busy() and smol.pool.main.cache.used_bytes == used


def test_preparing_another_prompt_is_abandoned_not_awaited(smol):
    smol.prepare(Request(facts(100, 150)))
    pid = smol.pool.main.pid
    assert (
        smol.run(Request("The capital of France is", GREEDY | {"max_length": 1})).outputs[0].text == " Paris"
    )
    assert smol.pool.main.pid != pid


def test_the_budget_holds_and_room_is_made_in_the_background(small_cache):
    runner, pids = small_cache.pool.main, set()
    for first in (0, 30, 60, 90):
        small_cache.prepare(Request(facts(first)))
        assert len(small_cache.run(Request(facts(first), GREEDY | {"max_length": 1})).call.rows[0]) == 1
        assert 0 < runner.cache.used_bytes <= 80 * 2**20
        pids.add(runner.pid)
    assert len(pids) == 2

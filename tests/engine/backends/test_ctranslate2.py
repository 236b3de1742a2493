"""What CTranslate2 needs of us: batches that fit, an account of its prompt cache, and restarts."""

from dataclasses import replace

import psutil
import pytest

from real_models import CTRANSLATE2, FLOAT32, GREEDY, SMOL
from wordlathe_engine import Message, Request, Started, finish
from wordlathe_engine.backends.ctranslate2.backend import CTranslate2Backend
from wordlathe_engine.progress import Cancel
from wordlathe_engine.sampling.request import Decoding, TokenRequest

SHORT = GREEDY | {"max_length": 6}
UNCACHED = SHORT | {"cache_static_prompt": False}


def facts(first, count=20):
    return " ".join(f"Shelf {n} holds {n * 7} books." for n in range(first, first + count))


@pytest.fixture
def small_cache(engine):
    finish(engine.load(SMOL, FLOAT32 | CTRANSLATE2 | {"prompt_cache_mb": 80}))
    return engine


def test_a_follow_up_turn_reads_only_what_is_new_and_gives_the_same_reply(smol_ct2):
    history = [Message("user", facts(0)), Message("assistant", "I have noted them.")]
    smol_ct2.prepare(Request(history))
    turn = [*history, Message("user", "How many books are on shelf 3?")]
    cached, plain = smol_ct2.run(Request(turn, SHORT)), smol_ct2.run(Request(turn, UNCACHED))
    assert len(cached.call.rows[0]) < 20 and not plain.call.static_prompt
    assert (cached.prompt_ids, cached.outputs[0].ids) == (plain.prompt_ids, plain.outputs[0].ids)


def test_a_short_tail_is_not_worth_reading_everything_again(smol_ct2):
    smol_ct2.run(Request(facts(30), SHORT))
    used = smol_ct2.pool.main.backend.cache.used_bytes
    smol_ct2.prepare(Request(facts(30, 22)))
    assert not smol_ct2.pool.main.is_busy() and smol_ct2.pool.main.backend.cache.used_bytes == used


def test_preparing_another_prompt_is_abandoned_not_awaited(smol_ct2):
    smol_ct2.prepare(Request(facts(100, 150)))
    pid = smol_ct2.pool.main.pid
    assert (
        smol_ct2.run(Request("The capital of France is", GREEDY | {"max_length": 1})).outputs[0].text
        == " Paris"
    )
    assert smol_ct2.pool.main.pid != pid


def test_the_budget_holds_and_room_is_made_in_the_background(small_cache):
    runner, pids = small_cache.pool.main, set()
    for first in (0, 30, 60, 90):
        small_cache.prepare(Request(facts(first)))
        assert len(small_cache.run(Request(facts(first), GREEDY | {"max_length": 1})).call.rows[0]) == 1
        assert 0 < runner.backend.cache.used_bytes <= 80 * 2**20
        pids.add(runner.pid)
    assert len(pids) == 2


def stop_once_running(engine, request):
    runner, cancel = engine.pool.main, Cancel()
    events = engine.generate(request, cancel=cancel)
    assert isinstance(next(events), Started)
    send = runner._post
    runner._post = lambda message: (send(message), cancel.set())[0]
    try:
        (finished,) = events
    finally:
        del runner._post
    return finished.run


def test_stopping_beam_search_restarts_the_runner(smol_ct2):
    old = smol_ct2.pool.main.pid
    run = stop_once_running(
        smol_ct2, Request("Once upon a time,", {"min_length": 400, "max_length": 400, "beam_size": 4})
    )
    assert (run.outputs[0].stop_reason, run.outputs[0].text) == ("cancelled", "")
    assert not psutil.pid_exists(old)
    assert (
        smol_ct2.run(Request("The capital of France is", GREEDY | {"max_length": 1})).outputs[0].text
        == " Paris"
    )


def test_stopping_a_prefill_keeps_it_for_the_next_run(smol_ct2):
    request = Request(facts(200), GREEDY | {"max_length": 2})
    pid = smol_ct2.pool.main.pid
    assert stop_once_running(smol_ct2, request).outputs[0].stop_reason == "cancelled"
    run = smol_ct2.run(request)
    assert (smol_ct2.pool.main.pid, len(run.call.rows[0]), len(run.outputs[0].ids)) == (pid, 1, 2)


def test_long_prompts_are_batched_within_a_memory_budget(smol_ct2):
    backend = CTranslate2Backend(replace(smol_ct2.pool.main.load, memory_bytes=0))
    batches = backend.batches([TokenRequest([7] * 4000, Decoding(), 512)] * 12)
    assert [len(batch) for batch in batches] == [5, 5, 2]


def test_results_that_do_not_fit_together_run_in_turn(smol_ct2, monkeypatch):
    backend = smol_ct2.pool.main.backend
    monkeypatch.setattr(backend, "load", replace(backend.load, memory_bytes=backend.peak_bytes(8, 2)))
    run = smol_ct2.run(
        Request("Once upon", {"num_hypotheses": 5, "max_length": 5, "sampling_temperature": 2})
    )
    assert run.call.results_at_once == 2
    assert len({output.text for output in run.outputs}) == 5 and all(each.score for each in run.outputs)
    assert run.is_reproduced_by(list(smol_ct2.replay(run))[-1].run)


def test_its_runs_replay_on_it_whichever_back_end_is_loaded(smol_ct2, smol):
    run = smol_ct2.run(Request("Once upon", {"max_length": 8, "sampling_temperature": 2, "seed": 1}))
    again = list(smol.replay(run))[-1].run
    assert (again.backend, again.outputs[0].ids) == ("ctranslate2", run.outputs[0].ids)
    assert smol.run(Request("Once upon", run.options)).outputs[0].ids != run.outputs[0].ids

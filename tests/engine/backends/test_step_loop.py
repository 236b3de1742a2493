"""The step back end's decoding: against CTranslate2, and what it reuses, batches and drafts."""

import threading
from dataclasses import replace

import pytest

from real_models import GREEDY
from wordlathe_engine import Finished, Message, Request, Text
from wordlathe_engine.backends.interface import Done, Step
from wordlathe_engine.backends.step.model import StepModel
from wordlathe_engine.progress import Cancel
from wordlathe_engine.sampling.request import Decoding, TokenRequest
from wordlathe_engine.tasks.events import Reading

STORY = "Once upon a time,"
QUESTION = [Message("user", "Name the capital of France.")]
HOT = {"sampling_temperature": 1.3, "seed": 5, "max_length": 10, "return_scores": True}


def facts(first, count=12):
    return " ".join(f"Shelf {n} holds {n * 7} books." for n in range(first, first + count))


@pytest.mark.parametrize(
    ("prompt", "options"),
    [
        (STORY, {}),
        ("cat dog cat dog cat", {"repetition_penalty": 1.6, "no_repeat_ngram_size": 2}),
        ("cat dog cat dog cat", {"no_repeat_ngram_size": 1, "include_prompt_in_result": True}),
        (STORY, {"suppress_sequences": ["a small", "the"], "end_token": [","], "min_length": 6}),
        (STORY, {"stop": ["a"], "length_penalty": 0.5}),
        (STORY, {"beam_size": 3, "num_hypotheses": 3, "end_token": [",", "."]}),
        (QUESTION, {"beam_size": 3, "num_hypotheses": 2, "length_penalty": 0}),
        (QUESTION, {"beam_size": 2, "patience": 2.5, "length_penalty": 2, "max_length": 16}),
        (STORY, {"beam_size": 2, "repetition_penalty": 1.5, "include_prompt_in_result": True}),
        (STORY, {"return_alternatives": True, "num_hypotheses": 3, "repetition_penalty": 2, "max_length": 5}),
        (STORY, {"return_alternatives": True, "num_hypotheses": 2, "beam_size": 2, "max_length": 5}),
    ],
)
def test_float32_gives_ctranslate2s_own_results(smol, smol_ct2, prompt, options):
    request = Request(prompt, GREEDY | {"max_length": 10, "return_scores": True} | options)
    ours, theirs = (engine.run(request).outputs for engine in (smol, smol_ct2))
    assert [(each.ids, each.text, each.stop_reason) for each in ours] == [
        (each.ids, each.text, each.stop_reason) for each in theirs
    ]
    assert [each.score for each in ours] == pytest.approx([each.score for each in theirs], abs=1e-3)


def test_sampled_beams_follow_the_seed(smol):
    texts = [
        smol.run(Request(STORY, HOT | {"beam_size": 2, "seed": seed})).outputs[0].text for seed in (1, 1, 2)
    ]
    assert texts[0] == texts[1] != texts[2]


def test_an_int8_result_is_the_same_whatever_was_reused_drafted_or_run_beside_it(smol_int8):
    prompt = f"{facts(0, 6)} {facts(0, 2)}"
    fresh = smol_int8.run(Request(prompt, HOT | {"cache_static_prompt": False, "drafting": False}))
    smol_int8.run(Request(facts(0, 5), HOT))
    reusing = smol_int8.run(Request(prompt, HOT))
    company = [
        Request(STORY, HOT | {"beam_size": 2}),
        Request(prompt, HOT),
        Request(facts(3), HOT | {"seed": 6}),
    ]
    batched = next(
        e.run for e in smol_int8.generate_many(company) if isinstance(e, Finished) and e.index == 1
    )
    first_of_three = smol_int8.run(Request(prompt, HOT | {"num_hypotheses": 3}))
    assert reusing.reused_tokens > 40
    for run in (reusing, batched, first_of_three):
        assert (run.outputs[0].ids, run.outputs[0].log_probs) == (
            fresh.outputs[0].ids,
            fresh.outputs[0].log_probs,
        )
    whole = fresh.outputs[0].ids
    assert smol_int8.run(Request(prompt, HOT | {"max_length": 6}, whole[:4])).outputs[0].ids == whole[4:]


def test_only_what_changed_is_read_also_after_visiting_another_chat(smol_int8):
    def unread(messages):
        run = smol_int8.run(Request(messages, GREEDY | {"max_length": 4}))
        return len(run.prompt_ids) - run.reused_tokens, Message("assistant", run.outputs[0].text)

    first = [Message("user", facts(20))]
    count, reply = unread(first)
    assert count > 100
    assert unread(first)[0] == 1
    assert unread([*first, reply, Message("user", "And shelf 3?")])[0] < 20
    assert unread([Message("user", facts(50))])[0] > 100
    assert unread([*first, reply, Message("user", "And shelf 4?")])[0] < 10
    assert 0 < smol_int8.cache_use()[0] <= smol_int8.cache_use()[1]


def test_reading_shows_progress_and_stop_keeps_the_model_and_what_was_read(smol_int8):
    pid, cancel, seen = smol_int8.pool.main.pid, Cancel(), []
    request = Request(facts(100, 40), GREEDY | {"max_length": 1}, reports_reading=True)
    for event in smol_int8.generate(request, cancel=cancel):
        if isinstance(event, Reading):
            seen.append(event.done)
            if len(seen) == 3:
                cancel.set()
    assert event.run.outputs[0].stop_reason == "cancelled" and seen == sorted(set(seen))
    assert smol_int8.run(request).reused_tokens >= seen[-1]
    assert smol_int8.pool.main.pid == pid


def test_a_request_joins_one_that_is_running_and_leaves_without_harming_it(smol_int8):
    cancel, options = Cancel(), GREEDY | {"min_length": 4000, "max_length": 4000}
    endless = smol_int8.generate(Request(STORY, options), cancel=cancel)
    next(event for event in endless if isinstance(event, Text))
    short, found = Request("The capital of France is", GREEDY | {"max_length": 1}), []
    other = threading.Thread(target=lambda: found.append(smol_int8.run(short)))
    other.start()
    other.join()
    next(event for event in endless if isinstance(event, Text))
    cancel.set()
    assert list(endless)[-1].run.outputs[0].stop_reason == "cancelled"
    assert found[0].outputs[0].text == " Paris"


class Recorder:
    is_stopped, ended_results = False, frozenset()

    def __init__(self):
        self.messages = []

    def send(self, message):
        self.messages.append(message)


@pytest.fixture(scope="module")
def steps_of(smol_int8):
    """Runs requests in this process, and gives the number of tokens that each row had in each step."""
    load, loaded_bytes = smol_int8.pool.main.load, smol_int8.pool.main.backend.peak_bytes(0)

    def run(requests, **changes):
        model, steps, channel = StepModel(replace(load, **changes), loaded_bytes), [], Recorder()
        extend = model._decoder.extend
        model._decoder.extend = lambda state, parts: (
            steps.append([len(each.ids) for each in parts]) or extend(state, parts)
        )
        model._loop.start(requests, channel)
        while model.advance():
            pass
        assert isinstance(channel.messages[-1], Done)
        return (
            steps,
            [each.choice.token for each in channel.messages if isinstance(each, Step)],
            channel.messages[-1],
        )

    return run


def test_drafts_save_steps_and_change_nothing(smol_int8, steps_of):
    ids = smol_int8.loaded.text.source.encode(f"{facts(0, 3)}\n" * 3)
    (drafted, tokens, _), (plain, same, _) = (
        steps_of([TokenRequest(ids, Decoding(drafting=drafting), 24)]) for drafting in (True, False)
    )
    assert tokens == same and len(drafted) < len(plain) / 3


def test_a_sweep_reads_its_prompt_once_and_runs_in_batches_that_fit(smol_int8, steps_of):
    ids, backend = list(range(1000, 1100)), smol_int8.pool.main.backend
    requests = [TokenRequest(ids, Decoding(sampling_topk=9, sampling_temperature=n), 4) for n in range(1, 7)]
    steps, _, _ = steps_of(requests)
    assert sum(map(sum, steps)) == 100 + 5 + 6 * 3 and max(map(len, steps)) == 6
    assert max(map(len, steps_of(requests, memory_bytes=backend.peak_bytes(104, 2))[0])) == 2
    limited = [replace(each, decoding=replace(each.decoding, max_batch_size=3)) for each in requests]
    assert max(map(len, steps_of(limited)[0])) == 3


def test_tokens_that_a_format_forces_are_read_in_one_step(smol_int8, steps_of):
    decoding = Decoding(grammar='start: "The quick brown fox jumps over the lazy dog" /[0-9]/', end_ids=(2,))
    steps, tokens, _ = steps_of([TokenRequest([1000, 1001], decoding, 20)])
    assert len(tokens) == 11 and len(steps) <= 2


def test_the_cache_keeps_within_its_budget(smol_int8, library):
    from wordlathe_engine import Engine, finish

    with Engine(library) as engine:
        finish(engine.load(smol_int8.loaded.model.name, {"prompt_cache_mb": 7}))
        for first in (200, 300, 400, 500):
            engine.run(Request(facts(first, 8), {"max_length": 1}))
            assert engine.cache_use()[0] <= 7 * 2**20
        kept, evicted = (engine.run(Request(facts(first, 8), {"max_length": 1})) for first in (400, 200))
        assert kept.reused_tokens > 80 > 10 > evicted.reused_tokens

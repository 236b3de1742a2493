"""Continuing, batching, limits, stopping and crashes."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from real_models import FLOAT32, GPT2, GREEDY, INT8, LIBRARY, SMOL, T5
from wordlathe_engine import Finished, Request, Text, UsageError, WordlatheError, finish
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks.continuation import Continuation

GERMAN = "translate English to German: The library closes at six on Fridays."
ENDLESS = {"min_length": 400, "max_length": 400}


@pytest.mark.parametrize(("name", "prompt"), [("smol", "The three primary colours are"), ("t5", GERMAN)])
@pytest.mark.parametrize("first", [5, 6])
def test_continuing_equals_an_unbroken_run(request, name, prompt, first):
    engine = request.getfixturevalue(name)
    start = Continuation().extended(engine.run(Request(prompt, GREEDY | {"max_length": first})), 0)
    rest = engine.run(Request(prompt, GREEDY | {"max_length": 10 - first}, start.continued_by(start.model)))
    whole = engine.run(Request(prompt, GREEDY | {"max_length": 10})).outputs[0]
    assert (start.extended(rest, 0).text, start.extended(rest, 0).ids) == (whole.text, whole.ids)


def test_continuing_completes_a_character_that_was_cut(smol):
    prompt, take = "Zürich café menu: 猫 🦊 and", Continuation()
    for _ in range(9):
        take = take.extended(
            smol.run(Request(prompt, GREEDY | {"max_length": 1}, take.continued_by(SMOL))), 0
        )
        assert "\ufffd" not in take.text
    assert take.text == " 丁項🦊"


def test_a_seed_repeats_after_a_restart(smol, engine):
    request = Request("Once upon a time,", {"seed": 7, "max_length": 8, "sampling_temperature": 1.5})
    finish(engine.load(SMOL, FLOAT32))
    assert engine.run(request).outputs[0].ids == smol.run(request).outputs[0].ids


@pytest.mark.parametrize(
    "options", [{}, {"repetition_penalty": 1.5}, {"beam_size": 2}, {"static_prompt": "Notes. "}]
)
def test_uneven_prompts_in_a_batch_each_get_their_own_result(either, options):
    prompts = ["One two three four five six seven", "Hi", "The capital of France is", "Red and"]
    request = Request("", GREEDY | {"max_length": 4} | options)
    runs = {
        event.index: event.run
        for event in either.generate_batch(prompts, request)
        if isinstance(event, Finished)
    }
    for index, prompt in enumerate(prompts):
        assert runs[index].outputs[0].ids == either.run(Request(prompt, request.options)).outputs[0].ids
    if either.loaded.backend == "ctranslate2" and "repetition_penalty" not in options:
        assert len(runs[0].call.rows) == 3


def test_a_sampled_row_of_a_batch_replays(either):
    request = Request("", {"max_length": 5, "sampling_temperature": 1.5, "stop": ["e "]})
    events = either.generate_batch(["Red and", "Blue and"], request)
    (run,) = [event.run for event in events if isinstance(event, Finished) and event.index == 1]
    again = list(either.replay(run))[-1].run
    assert (again.prompt, again.outputs[0].ids) == ("Blue and", run.outputs[0].ids)


def test_replicas_run_batches_side_by_side(engine):
    finish(engine.load(T5, FLOAT32 | {"inter_threads": 2, "intra_threads": 1}))
    assert [runner.pid is not None for runner in engine.pool.runners] == [True, False]
    events = engine.generate_batch([GERMAN] * 2, Request("", {"max_batch_size": 1}))
    assert len({event.run.outputs[0].text for event in events if isinstance(event, Finished)}) == 1
    assert len({runner.pid for runner in engine.pool.runners} - {None}) == 2 and engine.loaded.threads == 1


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        (" \n", "empty"),
        ("word " * 9000, "9,001 tokens long.*8,192"),
        ("x" * 4_000_001, "limit is 4,000,000"),
        ("a\udc80", "Unicode"),
    ],
    ids=["empty", "over the context", "over the limit", "not text"],
)
def test_a_bad_prompt_is_refused_with_its_cause(smol, prompt, message):
    with pytest.raises(UsageError, match=message):
        smol.run(Request(prompt))


def test_text_the_model_cannot_read_is_named(t5):
    assert "“🦊”" in t5.run(Request("Hello 🦊", {"max_length": 1})).notices[0]
    with pytest.raises(UsageError, match="nothing that this model can read"):
        t5.run(Request("\u200b"))


def test_a_decoder_refuses_a_prompt_that_makes_no_token(either):
    with pytest.raises(UsageError, match="nothing that this model can read"):
        either.run(Request("\x04"))


def test_generation_stops_at_the_end_of_a_fixed_context(engine):
    finish(engine.load(GPT2, INT8))
    output = engine.run(Request(" the" * 1021, ENDLESS)).outputs[0]
    assert (len(output.ids), output.stop_reason) == (3, "context")


def stop_when(engine, request, should_stop):
    cancel, events = Cancel(), []
    for event in engine.generate(request, cancel=cancel):
        events.append(event)
        if should_stop(event):
            cancel.set()
    return events


def test_stopping_a_stream_keeps_the_text_and_the_runner(either):
    pid = either.pool.main.pid
    events = stop_when(either, Request("Once upon a time,", ENDLESS), lambda event: isinstance(event, Text))
    output = events[-1].run.outputs[0]
    assert (output.stop_reason, output.text) == ("cancelled", events[1].text)
    assert (
        either.run(Request("The capital of France is", GREEDY | {"max_length": 1})).outputs[0].text
        == " Paris"
    )
    assert either.pool.main.pid == pid


def test_a_crash_costs_one_request(either):
    events = either.generate(Request("Once upon a time,", ENDLESS))
    next(event for event in events if isinstance(event, Text))
    os.kill(either.pool.main.pid, signal.SIGSEGV)
    with pytest.raises(WordlatheError, match="model's process ended unexpectedly"):
        list(events)
    assert (
        either.run(Request("The capital of France is", GREEDY | {"max_length": 1})).outputs[0].text
        == " Paris"
    )


def test_the_runner_dies_with_its_parent(smol):
    script = f"""
import pathlib, sys
from wordlathe_engine import Engine, Request, finish
from wordlathe_engine.models.library import Library
engine = Engine(Library(pathlib.Path({str(LIBRARY)!r})))
finish(engine.load({SMOL!r}, {FLOAT32}))
print(engine.pool.main.pid, flush=True)
engine.run(Request("Once", {ENDLESS | {"beam_size": 8}}))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        runner = psutil.Process(int(parent.stdout.readline()))
        time.sleep(0.3)
        parent.kill()
    deadline = time.monotonic() + 20
    while runner.is_running() and runner.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_compute_type_that_the_device_lacks_is_refused(engine):
    with pytest.raises(WordlatheError, match=r"cannot compute in int8_float16.*float32"):
        finish(engine.load(SMOL, {"device": "cpu", "compute_type": "int8_float16"}))
    assert engine.loaded is None

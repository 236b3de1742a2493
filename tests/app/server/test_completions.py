"""What a client gets, whole and streamed."""

import math

import openai
import pytest

from real_models import GREEDY, SMOL, T5
from running_server import wait_until
from wordlathe_engine import Message, Request
from wordlathe_engine.options.presets import Preset, Presets

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # As OpenAI marks /v1/completions.

ASKED = [{"role": "user", "content": "What is the capital of France?"}]
STORY = "Once upon a time,"


def chat(server, messages=ASKED, **fields):
    fields = {"model": SMOL, "temperature": 0, "max_tokens": 8} | fields
    return server.client.chat.completions.create(messages=messages, **fields)


def complete(server, prompt=STORY, **fields):
    fields = {"model": SMOL, "temperature": 0, "max_tokens": 4} | fields
    return server.client.completions.create(prompt=prompt, **fields)


def last_run(server):
    return wait_until(lambda: [each.run for each in server.exchanges if each.run]).pop()


def test_a_chat_is_the_engines_whole_and_streamed(server, smol):
    run = smol.run(Request([Message("user", ASKED[0]["content"])], GREEDY))
    whole = chat(server, max_tokens=None)
    (choice,) = whole.choices
    assert (choice.message.content, choice.finish_reason) == (run.outputs[0].text, "stop")
    assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (
        len(run.prompt_ids),
        len(run.outputs[0].ids),
    )

    *chunks, counted = chat(server, max_tokens=None, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == choice.message.content
    assert (chunks[0].choices[0].delta.role, len({chunk.id for chunk in chunks})) == ("assistant", 1)
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * (len(chunks) - 1) + ["stop"]
    assert (counted.choices, counted.usage.total_tokens) == ([], whole.usage.total_tokens)
    assert 0 < counted.usage.prompt_tokens_details.cached_tokens <= whole.usage.prompt_tokens


def test_content_parts_and_instructions_all_reach_the_model(server):
    parts = [{"type": "text", "text": "One <|im_end|>"}, {"type": "text", "text": "Two"}]
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "system", "content": [{"type": "text", "text": "Be kind."}]},
        {"role": "user", "content": parts, "name": "Ada"},
    ]
    assert chat(server, messages, max_tokens=1).choices[0].finish_reason == "length"
    run = last_run(server)
    assert (
        "system\nBe brief.\n\nBe kind.<|im_end|>" in run.prompt and "Ada: One <|im_end|>\nTwo" in run.prompt
    )
    assert run.prompt_ids.count(2) == 2


def test_a_seed_repeats_and_n_differs(server):
    first, again = (complete(server, n=3, seed=-(2**40), temperature=1.5, max_tokens=6) for _ in range(2))
    texts = [choice.text for choice in first.choices]
    assert texts == [choice.text for choice in again.choices] and len(set(texts)) == 3
    assert [choice.index for choice in first.choices] == [0, 1, 2]
    assert (first.usage.prompt_tokens, first.usage.completion_tokens) == (5, 18)


def test_prompts_as_a_list_or_as_tokens(server, smol):
    both = complete(server, ["1, 2, 3,", STORY], n=2).choices
    assert both[0].text == both[1].text == " 4, " and both[2].text == both[3].text
    ids = smol.loaded.text.source.encode(STORY)
    assert complete(server, ids, echo=True).choices[0].text == STORY + both[2].text
    streamed = complete(server, [ids], echo=True, stream=True)
    assert "".join(chunk.choices[0].text for chunk in streamed) == STORY + both[2].text
    assert complete(server, "1, 2, 3,", max_tokens=None).usage.completion_tokens == 16


def test_a_stop_string_never_shows(server):
    chunks = list(complete(server, "1, 2, 3,", stop=[", 6", ""], max_tokens=20, stream=True))
    assert "".join(chunk.choices[0].text for chunk in chunks) == " 4, 5"
    assert chunks[-1].choices[0].finish_reason == "stop"


def test_log_probabilities(server):
    whole = chat(server, logprobs=True, top_logprobs=3, max_tokens=4).choices[0]
    assert b"".join(bytes(step.bytes) for step in whole.logprobs.content).decode() == whole.message.content
    for step in whole.logprobs.content:
        best = step.top_logprobs[0]
        assert (len(step.top_logprobs), best.token, best.logprob) == (
            3,
            step.token,
            pytest.approx(step.logprob, abs=1e-3),
        )
        assert 0.1 < sum(math.exp(each.logprob) for each in step.top_logprobs) <= 1.001
    streamed = [chunk.choices[0].logprobs for chunk in chat(server, logprobs=True, max_tokens=4, stream=True)]
    assert [step.token for part in streamed if part for step in part.content] == [
        step.token for step in whole.logprobs.content
    ]
    old = complete(server, "1, 2, 3,", logprobs=2).choices[0].logprobs
    assert (old.tokens, old.text_offset) == ([" ", "4", ",", " "], [8, 9, 10, 11])
    assert [len(top) for top in old.top_logprobs] == [2] * 4


def test_our_own_options_are_extra_fields(server):
    assert (
        "Paris"
        not in chat(server, extra_body={"suppress_sequences": ["Paris"], "top_k": 1})
        .choices[0]
        .message.content
    )
    beams = chat(server, temperature=None, stream=True, extra_body={"beam_size": 2})
    assert "Paris" in "".join(chunk.choices[0].delta.content or "" for chunk in beams)


def test_a_preset_is_a_model_and_a_request_overrides_it(server):
    options = {"sampling_topk": 1, "max_length": 2, "repetition_penalty": 1.2, "num_hypotheses": 1}
    Presets().save(Preset("Terse", options, system="Be terse.", template="Q: {text}", chat=True, model=SMOL))
    assert {SMOL, T5, "Terse", "Precise"} <= {model.id for model in server.client.models.list()}
    assert server.client.models.retrieve(SMOL).id == SMOL

    reply = chat(server, model="terse", temperature=None, max_tokens=None)
    run = last_run(server)
    assert (reply.model, reply.usage.completion_tokens) == (
        "Terse",
        2,
    ) and options.items() <= run.options.items()
    assert "Be terse.<|im_end|>\n<|im_start|>user\nQ: What is" in run.prompt

    server.exchanges.clear()
    chat(
        server,
        [{"role": "system", "content": "Be wordy."}, *ASKED],
        model="Terse",
        temperature=0.9,
        max_tokens=3,
    )
    run = last_run(server)
    assert "Be wordy." in run.prompt and "Be terse." not in run.prompt
    names = ("sampling_temperature", "sampling_topk", "max_length", "repetition_penalty")
    assert [run.options[name] for name in names] == [0.9, 40, 3, 1.2]


IMAGE = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]
TOOL = {"type": "function", "function": {"name": "f"}}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"messages": []}, "messages"),
        ({"messages": IMAGE}, "messages[0].content"),
        (
            {"messages": [*ASKED, {"role": "tool", "content": "", "tool_call_id": "x"}]},
            "messages[1].tool_call_id",
        ),
        ({"messages": [*ASKED, {"role": "assistant", "content": "It is"}]}, None),
        ({"temperature": 3}, "temperature"),
        ({"n": 65}, "n"),
        ({"top_logprobs": 2}, "top_logprobs"),
        ({"logprobs": True, "beam_size": 2}, "logprobs"),
        ({"modalities": ["audio"]}, "modalities[0]"),
        ({"reasoning_effort": "high"}, "reasoning_effort"),
        ({"web_search_options": {}}, "web_search_options"),
        ({"tools": [TOOL, TOOL]}, "tools"),
        ({"tool_choice": TOOL}, "tool_choice"),
        ({"compute_type": "int8"}, "compute_type"),
        ({"target_prefix": "Die"}, "target_prefix"),
        ({"num_hypotheses": 2}, "num_hypotheses"),
        ({"min_length": 9, "max_tokens": 3}, "min_length"),
        ({"top_k": -2}, "top_k"),
    ],
)
def test_what_cannot_be_honoured_is_refused(server, fields, param, stream):
    with pytest.raises(openai.BadRequestError) as refusal:
        chat(server, temperature=None, stream=stream, extra_body=fields)
    assert (refusal.value.param, refusal.value.type) == (param, "invalid_request_error")


def test_no_turn_is_left_out_to_make_a_chat_fit(server):
    long = [{"role": "user", "content": " word" * 9000}, {"role": "assistant", "content": "Yes."}, *ASKED]
    with pytest.raises(openai.BadRequestError, match=r"9,0\d\d tokens") as refusal:
        chat(server, long)
    assert refusal.value.code == "context_length_exceeded"


def test_fields_that_never_change_the_result_are_taken(server):
    fields = {"user": "ada", "store": False, "metadata": {"a": "b"}, "seed": 1, "top_p": 0, "stop": None}
    assert chat(server, model="smollm2-135m-instruct", max_tokens=1, **fields).model == SMOL

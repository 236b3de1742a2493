"""The declaration, its checks and its defaults."""

import re
from dataclasses import replace

import ctranslate2
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from wordlathe_engine import Request, UsageError
from wordlathe_engine.options import GENERATION_OPTIONS, LOAD_OPTIONS, Situation, review, validate

OURS = {
    *(
        "json_schema",
        "regex",
        "choices",
        "sampling_minp",
        "presence_penalty",
        "frequency_penalty",
        "logit_bias",
    ),
    "drafting",
    "thinking",
    "seed",
    "stop",
}
NOT_OPTIONS = {"self", "start_tokens", "source", "asynchronous", "callback"}
RENAMED = {"max_decoding_length": "max_length", "min_decoding_length": "min_length"}


def parameters(function):
    names = re.findall(r"[(, ](\w+): ", function.__doc__.splitlines()[0])
    return {RENAMED.get(name, name) for name in names} - NOT_OPTIONS


@pytest.mark.parametrize(
    ("kind", "function"),
    [
        ("decoder", ctranslate2.Generator.generate_batch),
        ("encoder-decoder", ctranslate2.Translator.translate_batch),
    ],
)
def test_the_declaration_matches_the_installed_library(kind, function):
    assert {option.name for option in GENERATION_OPTIONS if option.only in (None, kind)} - OURS == parameters(
        function
    )


def test_load_options_match_the_installed_library():
    # The wheel has no FlashAttention, tensor parallelism needs MPI, and each runner gets one call at a time.
    left_out = {"model_path", "files", "flash_attention", "tensor_parallel", "max_queued_batches"}
    declared = {option.name for option in LOAD_OPTIONS} - {"prompt_cache_mb", "backend"}
    assert declared == parameters(ctranslate2.Generator.__init__) - left_out


def test_typed_text_becomes_values():
    typed = {
        "Sampling-TopK": "40.0",
        "return_scores": "Yes",
        "device_index": "0, 1",
        "stop": "END",
        "device": "CPU",
    }
    assert validate(typed) == {
        "sampling_topk": 40,
        "return_scores": True,
        "device_index": [0, 1],
        "stop": ["END"],
        "device": "cpu",
    }


@pytest.mark.parametrize(
    "bad",
    [
        {"sampling_temperature": -1},
        {"sampling_temperature": "nan"},
        {"sampling_topp": 0},
        {"beam_size": 1.5},
        {"beam_size": True},
        {"seed": 2**32 - 1},
        {"stop": [""]},
        {"stop": [3]},
        {"max_length": None},
        {"static_prompt": "\ud800"},
        {"device": "tpu"},
    ],
)
def test_a_bad_value_is_refused_by_name(bad):
    with pytest.raises(UsageError, match=next(iter(bad))):
        validate(bad)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean sampling_temperature"):
        validate({"temperature": 1})


def sampling(values):
    return values["sampling_topk"], values["sampling_temperature"], values["sampling_topp"]


def with_config(engine, **config):
    return replace(engine.loaded.situation(), text=replace(engine.loaded.text, generation_config=config))


def test_defaults_come_from_the_model_over_ours(smol, t5):
    assert sampling(review({}, smol.loaded.situation()).values) == (40, 0.7, 0.95)
    assert sampling(review({}, with_config(smol, temperature=0.6, top_k=20, top_p=7)).values) == (
        20,
        0.6,
        0.95,
    )
    assert review({}, with_config(smol, do_sample=False)).values["sampling_topk"] == 1
    summariser = with_config(t5, num_beams=4, min_length=56, max_length=142)
    values = review({}, summariser).values
    assert (values["beam_size"], values["sampling_topk"], values["min_length"], values["max_length"]) == (
        4,
        1,
        56,
        142,
    )
    assert not review({"max_length": 10}, summariser).conflicts


@pytest.mark.parametrize(
    ("chosen", "device"),
    [
        ({"beam_size": 4, "sampling_topk": 3}, "cpu"),
        ({"num_hypotheses": 3, "sampling_topk": 1}, "cpu"),
        ({"num_hypotheses": 3, "sampling_temperature": 0}, "cpu"),
        ({"num_hypotheses": 4, "beam_size": 4, "patience": 0.5}, "cpu"),
        ({"min_length": 600}, "cpu"),
        ({"sampling_topk": 900_000}, "cpu"),
        ({"return_alternatives": True}, "cpu"),
        ({"end_token": ["not one token"]}, "cpu"),
        ({"return_logits_vocab": True, "max_length": 100_000}, "cpu"),
        ({"sampling_topk": 0}, "cuda"),
    ],
)
def test_each_conflict_comes_with_a_mend_that_works(smol, chosen, device):
    situation = replace(smol.loaded.situation(), device=device, backend="ctranslate2")
    (finding,) = review(chosen, situation).conflicts.values()
    assert not review(chosen | dict(finding.mend.changes), situation).conflicts


def test_coverage_penalty_is_off_without_beams_since_it_would_crash():
    judged = review({"coverage_penalty": 1, "return_scores": True}, Situation("encoder-decoder"))
    assert judged.effective["coverage_penalty"] == 0 and "coverage_penalty" in judged.notices()[0]


VALUES = {
    "sampling_temperature": [0, 0.01, 1, 10],
    "sampling_topk": [0, 1, 2, 5, 40, 32_128, 49_152],
    "sampling_topp": [0.01, 0.5, 1],
    "beam_size": [1, 2, 3],
    "patience": [0.5, 1, 2.5],
    "length_penalty": [-5, 0, 5],
    "coverage_penalty": [0, 0.5],
    "repetition_penalty": [0.1, 1.3],
    "no_repeat_ngram_size": [0, 1, 2],
    "suppress_sequences": [["the", "a b c"], ["🦊"], ["</s>"], [" "], ["<unk>"]],
    "min_length": [0, 1, 3],
    "stop": [["e"], [" "]],
    "end_token": [["."], ["the"], ["<unk>"], ["many words here"]],
    "num_hypotheses": [1, 2, 3],
    "min_alternative_expansion_prob": [0, 0.1, 1],
    "static_prompt": ["", " ", "Notes:\n"],
    "target_prefix": ["", " ", "Die", "🦊 Ein zwei drei vier", "</s>"],
    "prefix_bias_beta": [0, 0.5],
    "max_input_length": [0, 1, 4],
    "max_batch_size": [0, 1, 2],
    "batch_type": ["examples", "tokens"],
    "seed": [0, 2**32 - 2],
} | {option.name: [True, False] for option in GENERATION_OPTIONS if option.type == "bool"}
COMBINATIONS = st.fixed_dictionaries(
    {"max_length": st.sampled_from([1, 2, 3])},
    optional={name: st.sampled_from(values) for name, values in VALUES.items()},
)
PROMPTS = st.lists(
    st.sampled_from(["Hi", "One two three four five six", "猫 🦊", "</s>"]), min_size=1, max_size=3
)


@pytest.mark.parametrize("name", ["smol", "t5"])
def test_any_combination_gives_a_result_or_our_own_refusal(name, request):
    engine, ran = request.getfixturevalue(name), []

    @seed(2027)
    @settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(COMBINATIONS, PROMPTS, st.booleans())
    def check(options, prompts, mend):
        for _ in range(3 if mend else 0):
            for finding in review(options, engine.loaded.situation()).conflicts.values():
                options = options | dict(finding.mend.changes)
        try:
            runs = [
                event.run
                for event in engine.generate_batch(prompts, Request("", options))
                if hasattr(event, "run")
            ]
        except UsageError:
            return
        assert len(runs) == len(prompts) and all(run.outputs for run in runs)
        if name == "smol":
            assert all(len(output.new_ids) <= options["max_length"] for run in runs for output in run.outputs)
        ran.append(options)

    check()
    assert len(ran) > 60

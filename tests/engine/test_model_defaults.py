"""What a model's generation_config.json decides, and where a choice overrides it."""

from dataclasses import replace

import pytest

from wordlathe_engine.options import review


def judged(engine, chosen, **config):
    text = replace(engine.loaded.text, generation_config=config)
    return review(chosen, replace(engine.loaded.situation(), text=text))


@pytest.mark.parametrize("config", [{"do_sample": False}, {"num_beams": 4}])
@pytest.mark.parametrize("chosen", [{"sampling_temperature": 1.3}, {"sampling_topp": 0.5}])
def test_a_greedy_model_samples_when_asked_to(smol, config, chosen):
    assert judged(smol, {}, **config).effective["sampling_topk"] == 1
    result = judged(smol, chosen, **config)
    assert chosen.items() <= result.effective.items()
    assert (result.effective["sampling_topk"], result.effective["beam_size"], result.notices()) == (40, 1, [])


@pytest.mark.parametrize(
    ("chosen", "beams"),
    [
        ({}, 5),
        ({"sampling_temperature": 1.3}, 5),
        ({"beam_size": 2}, 2),
        ({"sampling_topk": 3}, 1),
        ({"return_logits_vocab": True, "max_length": 8}, 1),
    ],
)
def test_a_translator_keeps_its_beams_until_a_choice_needs_otherwise(t5, chosen, beams):
    result = judged(t5, chosen, num_beams=5)
    assert (result.effective["beam_size"], result.conflicts) == (beams, {})


def test_an_open_ended_reply_has_no_length_limit_unless_it_searches_beams(smol):
    situation = replace(smol.loaded.situation(), open_ended=True)
    assert review({}, situation).values["max_length"] > smol.loaded.context_length
    assert review({"beam_size": 2}, situation).values["max_length"] == 512

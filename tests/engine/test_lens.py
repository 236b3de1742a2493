"""The lens's numbers against what is really drawn."""

import math
from collections import Counter

import pytest

from real_models import GREEDY
from wordlathe_engine import Request
from wordlathe_engine.options import review
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks.continuation import Continuation
from wordlathe_engine.tasks.lens import FORMAT, chances, choice_chances, explain, recompute_candidates

PROMPT = "She felt"
DRAWS = 64 * 6


@pytest.mark.parametrize(
    "options",
    [
        {"sampling_temperature": 0.7, "sampling_topk": 40, "sampling_topp": 0.8},
        {"sampling_temperature": 2, "sampling_topk": 5, "sampling_topp": 1},
        {"sampling_temperature": 1.5, "sampling_topk": 0, "sampling_topp": 0.7},
        {"sampling_temperature": 1.2, "sampling_topk": 0, "sampling_topp": 1, "sampling_minp": 0.2},
    ],
)
def test_chances_match_the_frequencies_of_seeded_draws(either, options):
    if "sampling_minp" in options and either.loaded.backend != "step":
        pytest.skip("CTranslate2 has no min-p")
    recorded = recompute_candidates(*either.ready(), Request(PROMPT), Cancel())
    expected = {
        c.token: c.drawn
        for c in chances(
            recorded, review(options, either.loaded.situation()).effective, (), {}, either.loaded.text.target
        )
    }
    assert sum(expected.values()) == pytest.approx(1)
    drawn = Counter()
    for seed in range(DRAWS // 64):
        run = either.run(
            Request(
                PROMPT,
                options | {"seed": seed, "num_hypotheses": 64, "max_length": 1, "return_end_token": True},
            )
        )
        drawn.update(output.ids[0] if output.ids[0] in expected else None for output in run.outputs)
    for token, chance in expected.items():
        slack = 4 * math.sqrt(DRAWS * chance * (1 - chance)) + 2 if chance else 0
        assert abs(drawn[token] - DRAWS * chance) <= slack


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("smol_ct2", {"repetition_penalty": 1.3}),
        ("smol", {"repetition_penalty": 1.3, "presence_penalty": 0.3, "frequency_penalty": 0.4}),
        ("smol", {"logit_bias": ["dog=-0.7"]}),
    ],
)
def test_moving_a_penalty_predicts_the_logits_in_both_directions(request, name, change):
    engine = request.getfixturevalue(name)

    def second_step(options):
        two_steps = GREEDY | {"max_length": 2, "return_logits_vocab": True}
        output = engine.run(Request("cat dog cat dog cat dog cat dog", two_steps | options)).outputs[0]
        return output.candidates[1], output.ids[:1], review(options, engine.loaded.situation()).effective

    def drawn(step, values):
        found = chances(step[0], values, step[1], step[2], engine.loaded.text.target)
        return {chance.token: chance.drawn for chance in found[:4]}

    plain, changed = second_step({}), second_step(change)
    assert plain[1] == changed[1]
    for values in (plain[2], changed[2]):
        assert drawn(plain, values) == pytest.approx(drawn(changed, values), abs=1e-3)
    assert drawn(plain, plain[2]) != pytest.approx(drawn(plain, changed[2]), abs=1e-6)


def test_the_lens_shows_what_a_format_ruled_out_and_weighs_the_choices(either):
    loaded, options = either.loaded, GREEDY | {"choices": [" Rome", " Lyon", " Lyon itself"]}
    request = Request("The capital of France is", options)
    free = recompute_candidates(*either.ready(), Request(request.prompt), Cancel())
    step = recompute_candidates(*either.ready(), request, Cancel())
    values = review(options, loaded.situation()).effective
    found = chances(step, values, (), {}, loaded.text.target)
    assert (loaded.text.target.label(found[0].token), found[0].cut_by) == (" Paris", FORMAT)
    assert found[0].model == pytest.approx(math.exp(free.logits[0] - free.log_total), abs=1e-3)
    assert sum(chance.model for chance in found) == pytest.approx(1, abs=1e-3)
    assert "The format rules out" in explain(found, values, step.barred_share)
    weighed = choice_chances(*either.ready(), Request("The capital of Italy is", options), Cancel())
    assert weighed[0][0] == " Rome" and weighed[0][1] > 0.9
    assert sum(share for _, share in weighed) == pytest.approx(1)


def test_a_branch_keeps_the_start_and_swaps_one_token(t5):
    prompt = "translate English to German: The library closes at six."
    continuation = Continuation().extended(t5.run(Request(prompt, {"return_logits_vocab": True})), 0)
    rival = continuation.tokens[1].candidates.ids[1]
    branch = continuation.branched(1, rival, t5.loaded)
    whole = branch.extended(t5.run(Request(prompt, {}, branch.continued_by(continuation.model))), 0)
    assert whole.ids[:2] == [continuation.ids[0], rival]
    assert whole.text == t5.loaded.text.target.decode(whole.ids)

"""The lens's numbers against what CTranslate2 really draws."""

import math
from collections import Counter

import pytest

from real_models import GREEDY
from wordlathe_engine import Request
from wordlathe_engine.options import review
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks.sampler import chances, recompute_candidates
from wordlathe_engine.tasks.take import Take

PROMPT = "She felt"
DRAWS = 64 * 10


@pytest.mark.parametrize(
    "options",
    [
        {"sampling_temperature": 0.7, "sampling_topk": 40, "sampling_topp": 0.8},
        {"sampling_temperature": 2, "sampling_topk": 5, "sampling_topp": 1},
        {"sampling_temperature": 1.5, "sampling_topk": 0, "sampling_topp": 0.7},
    ],
)
def test_chances_match_the_frequencies_of_seeded_draws(smol, options):
    recorded = recompute_candidates(smol, Request(PROMPT), Cancel())
    expected = {
        c.token: c.drawn for c in chances(recorded, review(options, smol.loaded.situation()).effective, (), 1)
    }
    assert sum(expected.values()) == pytest.approx(1)
    drawn = Counter()
    for seed in range(DRAWS // 64):
        run = smol.run(
            Request(
                PROMPT,
                options | {"seed": seed, "num_hypotheses": 64, "max_length": 1, "return_end_token": True},
            )
        )
        drawn.update(output.ids[0] if output.ids[0] in expected else None for output in run.outputs)
    for token, chance in expected.items():
        slack = 4 * math.sqrt(DRAWS * chance * (1 - chance)) + 2 if chance else 0
        assert abs(drawn[token] - DRAWS * chance) <= slack


def test_moving_the_repetition_penalty_predicts_the_librarys_logits(smol):
    def two_steps(penalty):
        options = GREEDY | {"max_length": 2, "return_logits_vocab": True, "repetition_penalty": penalty}
        return smol.run(Request("cat dog cat dog cat dog cat dog", options)).outputs[0]

    plain, penalised = two_steps(1.0), two_steps(1.3)
    assert plain.ids[:1] == penalised.ids[:1]
    values = review({"repetition_penalty": 1.3}, smol.loaded.situation()).effective
    predicted = chances(plain.candidates[1], values, plain.ids[:1], 1.0)
    real = chances(penalised.candidates[1], values, plain.ids[:1], 1.3)
    assert [c.token for c in predicted[:20]] == [c.token for c in real[:20]]
    assert [c.drawn for c in predicted[:20]] == pytest.approx([c.drawn for c in real[:20]], abs=1e-3)
    assert predicted[0].drawn != pytest.approx(
        chances(plain.candidates[1], values | {"repetition_penalty": 1}, (), 1)[0].drawn
    )


def test_a_branch_keeps_the_start_and_swaps_one_token(t5):
    prompt = "translate English to German: The library closes at six."
    take = Take().extended(t5.run(Request(prompt, {"return_logits_vocab": True})), 0)
    rival = take.tokens[1].candidates.ids[1]
    branch = take.branched(1, rival, t5.loaded)
    whole = branch.extended(t5.run(Request(prompt, {}, branch.continued_by(take.model))), 0)
    assert whole.ids[:2] == [take.ids[0], rival]
    assert whole.text == t5.loaded.text.target.decode(whole.ids)

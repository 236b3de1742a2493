"""Each generation option, shown to change a real model's output."""

import math
import re
import shutil

import pytest

from real_models import FLOAT32, GREEDY
from wordlathe_engine import Finished, Request, Started, Text, finish
from wordlathe_engine.models.library import Library
from wordlathe_engine.options import GENERATION_OPTIONS

COLOURS = "The three primary colours are"
STORY = "Once upon a time,"
LOOP = "cat dog cat dog cat dog cat dog cat dog"
GERMAN = "translate English to German: The library closes at six on Fridays."
FOX = "translate English to German: Hello 🦊 world."


def run(engine, prompt, **options):
    return engine.run(Request(prompt, {"max_length": 8, **options}))


def first(engine, prompt, **options):
    return run(engine, prompt, **options).outputs[0]


def greedy(engine, prompt, **options):
    return first(engine, prompt, **GREEDY | options)


def first_tokens(engine, **options):
    outputs = run(
        engine,
        STORY,
        **{"max_length": 1, "num_hypotheses": 48, "seed": 1, "sampling_temperature": 1} | options,
    ).outputs
    return {output.ids[0] for output in outputs}


def test_every_option_has_a_test_here():
    untested = {option.name for option in GENERATION_OPTIONS if f"test_{option.name}" not in globals()}
    assert untested == {"thinking"}  # None of these models thinks, so test_chat.py has that one.


def test_sampling_temperature(either):
    assert len(first_tokens(either, sampling_temperature=0.02)) == 1
    assert len(first_tokens(either, sampling_temperature=3)) > 15


def test_sampling_topk(either):
    assert len(first_tokens(either, sampling_topk=3, sampling_temperature=5, sampling_topp=1)) == 3
    assert len(first_tokens(either, sampling_topk=0, sampling_temperature=5, sampling_topp=1)) > 40


def test_sampling_topp(either):
    assert len(first_tokens(either, sampling_topp=0.05)) == 1 < len(first_tokens(either, sampling_topp=1))


def test_sampling_minp(smol):
    assert len(first_tokens(smol, sampling_minp=1)) == 1 < len(first_tokens(smol, sampling_minp=0.01))


def test_json_schema(either):
    schema = '{"type": "object", "properties": {"red": {"type": "boolean"}}, "required": ["red"]}'
    assert greedy(either, COLOURS, json_schema=schema).text in ('{"red": true}', '{"red": false}')


def test_regex(either):
    assert re.fullmatch(r" \d{3}-猫", greedy(either, COLOURS, regex=r"^ [0-9]{3}-猫$", max_length=20).text)


def test_choices(either):
    output = greedy(either, "The capital of France is", choices=[" Rome", " Paris"])
    assert (output.text, output.stop_reason) == (" Paris", "end")
    bare = greedy(either, "The capital of France is", choices=["Rome", "Paris"])
    assert (bare.text, bare.ids) == ("Paris", output.ids), "the model still writes its space"


def test_presence_penalty(smol):
    plain, penalised = (greedy(smol, LOOP, presence_penalty=x, return_logits_vocab=True) for x in (0, 0.5))
    assert [logit_of(plain, at) - logit_of(penalised, at) for at in (0, 2, 4)] == pytest.approx(
        [0, 0.5, 0.5], abs=1e-3
    )


def test_frequency_penalty(smol):
    plain, penalised = (greedy(smol, LOOP, frequency_penalty=x, return_logits_vocab=True) for x in (0, 0.2))
    assert [logit_of(plain, at) - logit_of(penalised, at) for at in (0, 2, 4)] == pytest.approx(
        [0, 0.4, 0.8], abs=1e-3
    )


def logit_of(output, at):
    return output.candidates[at].logits[output.candidates[at].ids.index(output.ids[at])]


def test_logit_bias(smol):
    assert greedy(smol, COLOURS, logit_bias=["tea = 100"], max_length=2).text.split() == ["tea", "tea"]
    assert greedy(smol, COLOURS, logit_bias=["#42=100"], max_length=1).ids == [42]


def test_drafting(smol):
    """What it saves is tested with the step back end."""
    drafted, plain = (first(smol, LOOP, drafting=x, seed=3, return_scores=True) for x in (True, False))
    assert (drafted.ids, drafted.log_probs) == (plain.ids, plain.log_probs)


def test_samplers_that_ctranslate2_lacks_are_dimmed_with_the_reason(smol_ct2):
    notices = run(smol_ct2, COLOURS, sampling_minp=0.5, presence_penalty=1, max_length=1).notices
    assert [notice.split(": CTranslate2")[0] for notice in notices] == ["sampling_minp", "presence_penalty"]


def test_seed(either):
    drawn = run(either, STORY, sampling_temperature=1.5)
    again = first(either, STORY, sampling_temperature=1.5, seed=drawn.options["seed"])
    assert again.ids == drawn.outputs[0].ids
    assert len({first(either, STORY, sampling_temperature=1.5, seed=seed).text for seed in (1, 2)}) == 2
    assert run(either, STORY, max_length=1).options["seed"] != drawn.options["seed"]


def test_beam_size(either):
    alone, searched = (greedy(either, COLOURS, beam_size=beams, return_scores=True) for beams in (1, 4))
    assert searched.score > alone.score
    assert first(either, COLOURS, beam_size=4).ids == searched.ids, "beams alone should not sample"


def test_patience(t5):
    options = {"beam_size": 2, "length_penalty": 5, "max_length": 30}
    hasty, patient = (first(t5, GERMAN, patience=patience, **options) for patience in (0.5, 5))
    assert len(patient.ids) > len(hasty.ids)


def test_length_penalty(t5):
    options = {"beam_size": 4, "patience": 3, "max_length": 30}
    short, long = (first(t5, GERMAN, length_penalty=penalty, **options) for penalty in (0, 5))
    assert len(long.ids) > len(short.ids)


def test_coverage_penalty(t5):
    plain, covered = (first(t5, GERMAN, beam_size=2, return_scores=True, coverage_penalty=x) for x in (0, 1))
    assert covered.score < plain.score


def test_repetition_penalty(either):
    assert len(set(greedy(either, LOOP).ids)) <= 2
    assert len(set(greedy(either, LOOP, repetition_penalty=3).ids)) == 8


def test_no_repeat_ngram_size(either):
    ids = greedy(either, LOOP, no_repeat_ngram_size=2).ids
    assert len(set(zip(ids, ids[1:], strict=False))) == len(ids) - 1  # noqa: RUF007


def test_suppress_sequences(smol, t5):
    assert "primary" in greedy(smol, COLOURS).text
    assert "primary" not in greedy(smol, COLOURS, suppress_sequences=["primary"]).text
    assert greedy(smol, "one\ntwo\none\ntwo\none\n", max_length=1).text == "two"
    assert greedy(smol, "one\ntwo\none\ntwo\none\n", max_length=1, suppress_sequences=[" two"]).text != "two"
    assert "Bibliothek" not in first(t5, GERMAN, suppress_sequences=["Bibliothek"]).text


def test_disable_unk(t5):
    assert "<unk>" in first(t5, FOX).text
    assert "<unk>" not in first(t5, FOX, disable_unk=True).text


def test_max_length(smol, t5):
    for engine, prompt in ((smol, COLOURS), (t5, GERMAN)):
        output = greedy(engine, prompt, max_length=3)
        assert (len(output.ids), output.stop_reason) == (3, "length")


def test_min_length(t5):
    assert (
        len(first(t5, GERMAN, max_length=30).ids)
        < 20
        <= len(first(t5, GERMAN, max_length=30, min_length=20).ids)
    )


@pytest.mark.parametrize("beams", [1, 2])
def test_stop(t5, beams):
    events = list(t5.generate(Request(GERMAN, {"stop": ["ßt am Frei"], "beam_size": beams})))
    output = events[-1].run.outputs[0]
    assert (
        "".join(event.text for event in events if isinstance(event, Text))
        == output.text
        == "Die Bibliothek schlie"
    )
    assert output.stop_reason == "stop_string"


def test_end_token(either):
    output = greedy(either, COLOURS, end_token=[","])
    assert (output.text, output.stop_reason) == (" the primary colours", "end")


def test_return_end_token(t5):
    output = first(t5, GERMAN, max_length=30, return_end_token=True)
    assert output.text.endswith("Uhr.</s>") and output.ids[-1] == 1


def test_num_hypotheses(either):
    events = list(
        either.generate(
            Request(STORY, {"max_length": 6, "num_hypotheses": 3, "seed": 4, "sampling_temperature": 1.5})
        )
    )
    outputs = events[-1].run.outputs
    assert len({output.text for output in outputs}) == 3
    for result, output in enumerate(outputs):
        assert "".join(e.text for e in events if isinstance(e, Text) and e.result == result) == output.text
        assert output.score < 0


def test_return_alternatives(smol, t5):
    long_prompt = f"{STORY} in a land of hills and rivers and old stone bridges, there lived a"
    for engine, prompt in ((smol, long_prompt), (t5, GERMAN)):
        outputs = run(
            engine, prompt, **GREEDY, return_alternatives=True, num_hypotheses=4, max_length=3
        ).outputs
        assert len({output.ids[0] for output in outputs}) == 4
        assert {len(output.ids) for output in outputs} == {3}


def test_min_alternative_expansion_prob(either):
    options = GREEDY | {"return_alternatives": True, "num_hypotheses": 8, "max_length": 2}
    counts = [
        len(run(either, COLOURS, **options, min_alternative_expansion_prob=x).outputs) for x in (0, 0.05, 1)
    ]
    assert counts[0] == 8 > counts[1] > counts[2] == 1


def test_return_scores(either):
    assert greedy(either, COLOURS).score is None
    for output in run(
        either, STORY, return_scores=True, num_hypotheses=3, seed=2, sampling_temperature=1.5
    ).outputs:
        assert output.score == pytest.approx(sum(output.log_probs) / len(output.ids), abs=1e-4)


def test_return_logits_vocab(either):
    assert greedy(either, COLOURS).candidates is None
    options = {"num_hypotheses": 3, "seed": 3, "sampling_temperature": 1.5, "stop": ["e "]}
    for output in run(either, STORY, return_logits_vocab=True, return_scores=True, **options).outputs:
        for token, step, log_prob in zip(output.ids, output.candidates, output.log_probs, strict=True):
            assert step.logits[step.ids.index(token)] - step.log_total == pytest.approx(log_prob, abs=1e-3)


def test_return_attention(t5):
    result = run(t5, GERMAN, return_attention=True)
    assert len(result.outputs[0].attention) == len(result.outputs[0].ids)
    for weights in result.outputs[0].attention:
        assert len(weights) == len(result.prompt_ids) and math.isclose(sum(weights), 1, abs_tol=1e-3)


def test_replace_unknowns(t5):
    replaced = first(t5, FOX, replace_unknowns=True)
    assert replaced.ids == first(t5, FOX).ids
    assert "<unk>" not in replaced.text and replaced.text.startswith("Hallo")


def test_static_prompt(smol):
    split = run(smol, " capital of France is", **GREEDY, static_prompt="Quiz. The")
    whole = run(smol, "Quiz. The capital of France is", **GREEDY)
    assert (split.prompt_ids, split.outputs[0].ids) == (whole.prompt_ids, whole.outputs[0].ids)


def test_cache_static_prompt(smol_ct2):
    cache = smol_ct2.pool.main.backend.cache
    before = cache.used_bytes
    uncached = greedy(smol_ct2, COLOURS, static_prompt="A note on paint. ", cache_static_prompt=False)
    assert cache.used_bytes == before
    assert greedy(smol_ct2, COLOURS, static_prompt="A note on paint. ").ids == uncached.ids
    assert cache.used_bytes > before


@pytest.mark.parametrize("prompt", [COLOURS, "<|im_start|>user\nHi"])
def test_include_prompt_in_result(either, prompt):
    plain, echoed = run(either, prompt, **GREEDY), greedy(either, prompt, include_prompt_in_result=True)
    assert (echoed.text, echoed.ids) == (
        prompt + plain.outputs[0].text,
        plain.prompt_ids + plain.outputs[0].ids,
    )
    searched = greedy(either, prompt, include_prompt_in_result=True, beam_size=2)
    assert (
        searched.text.startswith(prompt)
        and len(searched.new_ids) == 8
        and prompt[-2:] not in searched.new_text[:2]
    )


def test_target_prefix(t5):
    assert first(t5, GERMAN, target_prefix="Am Freitag").text.startswith("Am Freitag schließt")


def test_prefix_bias_beta(t5):
    weak, strong = (first(t5, GERMAN, target_prefix="Der Hund", prefix_bias_beta=x) for x in (0.01, 0.95))
    assert weak.text.startswith("Die Bibliothek") and strong.text.startswith("Der Hund")


def test_max_input_length(t5):
    cut = run(t5, GERMAN, max_input_length=8)
    assert len(cut.prompt_ids) == 8 and cut.prompt_ids[-1] == 1
    assert cut.outputs[0].text == "Die Bibliothek"
    assert "Only 8 of the source's 16 tokens" in cut.notices[0]


def test_use_vmap(t5, engine, tmp_path):
    folder = shutil.copytree(
        t5.loaded.model.folder, tmp_path / "mapped", copy_function=lambda a, b: shutil.os.symlink(a, b)
    )
    (folder / "vmap.txt").write_text("\t<pad> ▁Die ▁Haus .\n", encoding="utf-8")
    engine.library = Library(tmp_path / "library")  # The shared one would keep a record of this folder.
    finish(engine.load(str(folder), FLOAT32))
    assert "Bibliothek" in first(engine, GERMAN).text
    pieces = {engine.loaded.text.target.pieces[token] for token in first(engine, GERMAN, use_vmap=True).ids}
    assert "▁Die" in pieces and pieces <= {"▁Die", "▁Haus", ".", "<unk>", "<pad>"}


def batch_sizes(engine, **options):
    events = engine.generate_batch(
        [f"Count to {n}:" for n in range(5)], Request("", GREEDY | {"max_length": 1} | options)
    )
    return sorted(len(event.run.call.rows) for event in events if isinstance(event, Finished))


def test_max_batch_size(smol_ct2):
    assert batch_sizes(smol_ct2, max_batch_size=0) == [5] * 5
    assert batch_sizes(smol_ct2, max_batch_size=3) == [2, 2, 3, 3, 3]


def test_batch_type(smol_ct2):
    assert batch_sizes(smol_ct2, max_batch_size=10) == [5] * 5
    assert batch_sizes(smol_ct2, max_batch_size=10, batch_type="tokens") == [1, 2, 2, 2, 2]


def test_an_option_without_effect_is_reported(smol):
    started = next(
        smol.generate(Request(COLOURS, GREEDY | {"sampling_temperature": 1.4, "coverage_penalty": 1}))
    )
    assert isinstance(started, Started)
    assert sorted(notice.split(":")[0] for notice in started.notices) == [
        "coverage_penalty",
        "sampling_temperature",
    ]

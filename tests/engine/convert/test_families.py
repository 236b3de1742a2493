"""Every family against transformers' float32 logits."""

import ctranslate2
import numpy as np
import pytest

from engine.convert import tiny_models as tiny
from engine.convert.running import converted, load, logits_of, vocabulary
from wordlathe_engine.models.convert import conditioning, describe, export
from wordlathe_engine.models.convert.checkpoint import Checkpoint
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families import READERS, read_blueprint

DECODERS = [case for case, config in tiny.CONFIGS.items() if describe(config).kind == "decoder"]
TOLERANCE = 1e-3


def logit_error(case, folder, compute_type="float32"):
    logits = logits_of(load(folder, compute_type), tiny.PIECES, tiny.text_ids(case), tiny.source_ids())
    error = logits[-tiny.KEPT_POSITIONS :] - tiny.recorded(case)[1]
    if case == "marian":
        pad_token = tiny.PIECES.index("<pad>")
        assert logits[:, pad_token].max() < -1000
        return np.delete(error, pad_token, axis=1)
    return error


def test_every_family_has_a_case():
    assert {config["model_type"] for config in tiny.CONFIGS.values()} == set(READERS)


@pytest.mark.parametrize("case", tiny.CONFIGS)
def test_source_precision_gives_transformers_logits(case, tmp_path):
    folder = converted(tiny.tiny_checkpoint(tmp_path / "source", case), tmp_path / "model")
    assert vocabulary(folder) == tiny.PIECES
    assert np.abs(logit_error(case, folder)).max() < TOLERANCE


@pytest.mark.parametrize("case", tiny.CONFIGS)
def test_conditioning_leaves_the_float_model_unchanged(case, tmp_path, monkeypatch):
    source = tiny.tiny_checkpoint(tmp_path / "source", case)
    plain = converted(source, tmp_path / "plain")
    rewrite = export.conditioning_for(read_blueprint(Config(tiny.CONFIGS[case])), Checkpoint(source))
    monkeypatch.setattr(conditioning, "Unchanged", lambda: rewrite)
    folder = converted(source, tmp_path / "conditioned")
    assert (folder / "model.bin").read_bytes() != (plain / "model.bin").read_bytes()
    assert np.abs(logit_error(case, folder)).max() < TOLERANCE


@pytest.mark.parametrize("case", tiny.CONFIGS)
def test_int8_stays_near(case, tmp_path):
    folder = converted(tiny.tiny_checkpoint(tmp_path / "source", case), tmp_path / "model", "int8")
    assert logit_error(case, folder, "int8").std() < 0.1 * tiny.recorded(case)[1].std()


@pytest.mark.parametrize("cached", [0, 5, 19])
@pytest.mark.parametrize("case", DECODERS)
def test_generating_agrees_with_reading(case, cached, tmp_path):
    """Windows and positions take other paths through a prompt cache, a prefill and single steps."""
    model = load(converted(tiny.tiny_checkpoint(tmp_path / "source", case), tmp_path / "model"))
    ids = tiny.text_ids(case)[: -10 if cached != 5 else 7]
    pieces = [tiny.PIECES[token] for token in ids]
    (result,) = model.generate_batch(
        [pieces[cached:]],
        static_prompt=pieces[:cached],
        include_prompt_in_result=False,
        max_length=10,
        end_token=[],
        return_logits_vocab=True,
    )
    stepped = np.array([np.array(row) for row in result.logits[0]])
    read = logits_of(model, tiny.PIECES, ids + result.sequences_ids[0])[len(ids) - 1 : -1]
    assert len(stepped) == 10
    assert np.abs(stepped - read).max() < TOLERANCE


@pytest.mark.parametrize("case", tiny.CONFIGS)
def test_uneven_batches_score_like_single_texts(case, tmp_path):
    model = load(converted(tiny.tiny_checkpoint(tmp_path / "source", case), tmp_path / "model"))
    texts = [[tiny.PIECES[token] for token in tiny.token_ids(length, length)] for length in (30, 5, 17)]

    def scores(batch):
        sides = [batch] if isinstance(model, ctranslate2.Generator) else [batch, batch]
        return [score for result in model.score_batch(*sides) for score in result.log_probs]

    assert scores(texts) == pytest.approx(
        [score for text in texts for score in scores([text])], abs=TOLERANCE
    )

"""Published weights: exact at source precision, and near it at int8."""

import json
import shutil
import threading

import numpy as np
import pytest

from engine.convert.real_models import PROSE, REAL_MODELS, SAMPLED_COLUMNS, fetch
from engine.convert.running import converted, load, logits_of, vocabulary
from engine.convert.tiny_models import DATA
from wordlathe_engine.backends.int8_check import compare
from wordlathe_engine.child import run_in_child
from wordlathe_engine.models.convert import describe
from wordlathe_engine.models.judging import compare_quality
from wordlathe_engine.progress import finish

OPENING = PROSE.read_text(encoding="utf-8")[:2000]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("converted")

    def build(name, precision):
        folder = root / name / precision
        return folder if folder.exists() else converted(fetch(name), folder, precision)

    yield build
    shutil.rmtree(root)


@pytest.mark.parametrize("name", REAL_MODELS)
def test_source_precision_gives_transformers_logits(name, built):
    folder = built(name, "source")
    pieces = vocabulary(folder)
    with np.load(DATA / f"real-{name.split('/')[1]}.npz") as record:
        ids = record["source_ids"].tolist()
        assert [pieces[token] for token in ids] == record["source_pieces"].tolist()
        logits = logits_of(load(folder), pieces, ids[:-1], ids)
        assert np.abs(logits[:, SAMPLED_COLUMNS] - record["logits"]).max() < 2e-3
    assert len(set(pieces)) == len(pieces)
    architecture = describe(json.loads((fetch(name) / "config.json").read_text()))
    assert architecture.int8_note if architecture.family == "BART" else architecture.int8_proven


@pytest.mark.parametrize("name", REAL_MODELS[:3])
def test_conditioned_int8_is_faithful(name, built):
    quality = compare(
        built(name, "int8"), built(name, "source"), OPENING, "ctranslate2", lambda progress: None
    )
    assert 0 < quality.mean_kl < 0.015
    assert quality.top_token_agreement > 0.88
    assert quality.tokens > 100


def test_the_check_rejects_stock_int8_of_gpt2(built):
    unconditioned = built("openai-community/gpt2", "source")
    quality = compare(unconditioned, unconditioned, OPENING, "ctranslate2", lambda progress: None)
    assert quality.perplexity_rise > 1
    assert not quality.acceptable
    assert "too much" in quality.summary


def test_the_check_runs_in_a_child_on_its_own_passage(built):
    folders = [built("google/flan-t5-small", precision) for precision in ("int8", "source")]
    quality = finish(run_in_child(compare_quality, *folders, "step", cancel=threading.Event()))
    assert quality.acceptable
    assert "faithful" in quality.summary


def test_t5_needs_only_its_sentencepiece_model(built, tmp_path):
    name = "google-t5/t5-small"
    (tmp_path / "source").mkdir()
    for file in ("config.json", "spiece.model", "model.safetensors"):
        shutil.copy(fetch(name) / file, tmp_path / "source")
    assert vocabulary(converted(tmp_path / "source", tmp_path / "model")) == vocabulary(built(name, "source"))

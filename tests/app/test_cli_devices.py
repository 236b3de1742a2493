import json

import ctranslate2
import pytest

from engine.models import tiny_models
from wordlathe_app.cli import main
from wordlathe_engine.runner import tuning
from wordlathe_engine.speed.disturbance import Disturbance


@pytest.fixture
def tiny(tmp_path):
    return str(tiny_models.preconverted(tmp_path / "tiny"))


def test_doctor(capsys, home, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    assert main(["doctor", "--json"]) == 0
    printed = capsys.readouterr().out
    report = json.loads(printed)
    assert (report["data_folder"], report["models"]) == (str(home), 0)
    assert "int8" in report["cpu"]["compute_types"]
    assert "unknown" not in (report["cpu"]["instruction_set"], *report["cpu"]["back_ends"].values())
    if not ctranslate2.get_cuda_device_count():
        assert not report["cuda"]["usable"] and "NVIDIA" in report["cuda"]["reason"]
    assert "hf_secret" not in printed


def test_doctor_fails_when_no_model_can_run(capsys, monkeypatch):
    monkeypatch.setenv("CT2_FORCE_CPU_ISA", "AVX9")
    assert main(["doctor"]) == 1
    assert "Environment   CT2_FORCE_CPU_ISA=AVX9" in capsys.readouterr().out


def test_bench(capsys, tiny):
    assert main(["bench", "-m", tiny, "--device", "cpu", "--intra-threads", "1", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["threads"], figures["prompt_tokens"]) == (1, tiny_models.POSITIONS // 2)
    for name in ("first_token_s", "stream_tokens_per_s", "reading_tokens_per_s", "samples_tokens_per_s"):
        assert 0 < figures[name]["low"] <= figures[name]["median"] <= figures[name]["high"]
    assert main(["bench", "-m", tiny, "--rounds", "1"]) == 0
    assert "Reading 128 tokens" in capsys.readouterr().out
    assert main(["bench", "-m", tiny, "--rounds", "0"]) == 2


def test_optimize_and_forget(capsys, tiny, monkeypatch):
    monkeypatch.setattr(Disturbance, "is_serious", lambda _: False)
    assert main(["models", "optimize", tiny]) == 0
    (kept,) = tuning.remembered()
    assert kept.model == tiny and kept.tuning.describe() in capsys.readouterr().out
    for expected in (True, False):
        assert main(["models", "optimize", tiny, "--forget", "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == {"forgotten": expected}

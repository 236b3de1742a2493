"""Other architectures. Conversions run only if WORDLATHE_CONVERTER_PYTHON names a Python with PyTorch."""

import json
import os
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from engine.convert.real_models import fetch
from engine.convert.running import converted, load, vocabulary
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert import describe
from wordlathe_engine.models.convert.fallback import PYTHON_VARIABLE, converter_python

CONFIG = {"model_type": "gpt_neox", "max_position_embeddings": 2048}
needs_pytorch = pytest.mark.skipif(
    not os.environ.get(PYTHON_VARIABLE), reason=f"{PYTHON_VARIABLE} is not set"
)


@pytest.fixture
def pythia(tmp_path):
    return shutil.copytree(fetch("EleutherAI/pythia-70m"), tmp_path / "source")


def test_the_refusal_says_where_to_install_the_converter(monkeypatch):
    monkeypatch.delenv(PYTHON_VARIABLE, raising=False)
    with pytest.raises(WordlatheError, match="gpt_neox") as error:
        describe(CONFIG)
    python = converter_python()
    assert f'"{python}" -m pip install' in error.value.next_step
    python.parent.mkdir(parents=True)
    python.touch()
    architecture = describe(CONFIG)
    assert (architecture.kind, architecture.context_length) == ("decoder", 2048)
    assert architecture.int8_note


@needs_pytorch
@pytest.mark.parametrize("precision", ["source", "int8"])
def test_pythia_converts(pythia, tmp_path, precision):
    folder = converted(pythia, tmp_path / "model", precision)
    prompt = ["1", ",", "Ġ2", ",", "Ġ3", ",", "Ġ4", ",", "Ġ5", ","]
    (result,) = load(folder).generate_batch([prompt], max_length=1, include_prompt_in_result=False)
    assert result.sequences == [["Ġ6"]]
    assert len(vocabulary(folder)) == 50_304


@needs_pytorch
def test_missing_weights_are_not_made_up(pythia, tmp_path):
    weights = load_file(pythia / "model.safetensors")
    del weights["gpt_neox.final_layer_norm.weight"]
    save_file(weights, pythia / "model.safetensors", metadata={"format": "pt"})
    with pytest.raises(WordlatheError, match=r"lack gpt_neox\.final_layer_norm"):
        converted(pythia, tmp_path / "model")


@needs_pytorch
def test_a_feature_that_the_converter_drops_is_noticed(pythia, tmp_path):
    config = json.loads((pythia / "config.json").read_text())
    (pythia / "config.json").write_text(
        json.dumps(config | {"rope_scaling": {"type": "linear", "factor": 4.0}})
    )
    with pytest.raises(WordlatheError, match="a feature was lost"):
        converted(pythia, tmp_path / "model")

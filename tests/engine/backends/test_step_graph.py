"""The step back end's arithmetic, for every family."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from engine.convert import tiny_models as tiny
from engine.convert.running import converted
from wordlathe_engine import Engine, UsageError, finish
from wordlathe_engine.backends.interface import BackendUnusable
from wordlathe_engine.backends.step import self_check
from wordlathe_engine.backends.step.attention import Extension
from wordlathe_engine.backends.step.decoder import Decoder
from wordlathe_engine.backends.step.layout import read_layout
from wordlathe_engine.backends.step.onnx_graph import Graph
from wordlathe_engine.backends.step.products import Products
from wordlathe_engine.backends.step.state import AttentionState
from wordlathe_engine.models.convert import describe
from wordlathe_engine.models.variables import Variable

DECODERS = [case for case, config in tiny.CONFIGS.items() if describe(config).kind == "decoder"]


def decoder_of(folder):
    return Decoder(folder, read_layout(folder), threads=1)


def logits_in_steps(decoder, ids, size, slot=0, company=()):
    state, ids = AttentionState(decoder.layout), np.array(ids)
    parts = ((start, ids[start : start + size]) for start in range(0, len(ids), size))
    return np.concatenate(
        [
            decoder.extend(state, [Extension(slot, start, part, range(len(part))), *company])
            for start, part in parts
        ]
    )


@pytest.mark.parametrize("precision", ["source", "int8"])
@pytest.mark.parametrize("case", DECODERS)
def test_logits_are_transformers_own_however_tokens_are_grouped(case, precision, tmp_path):
    decoder = decoder_of(
        converted(tiny.tiny_checkpoint(tmp_path / "source", case), tmp_path / "model", precision)
    )
    ids, reference = tiny.text_ids(case), tiny.recorded(case)[1]
    logits = logits_in_steps(decoder, ids, 64)
    error = logits[-tiny.KEPT_POSITIONS :] - reference
    assert np.abs(error).max() < 1e-3 if precision == "source" else error.std() < 0.1 * reference.std()
    stranger = Extension(0, 0, np.array(ids[:3]), ())
    for grouped in (
        logits_in_steps(decoder, ids[:300], 1),
        logits_in_steps(decoder, ids[:300], 7, 2, [stranger]),
    ):
        assert np.array_equal(grouped, logits[:300])


def test_the_empty_channels_that_an_earlier_release_added_change_nothing(tmp_path):
    """It padded a feed-forward block's width to 16 past a multiple of 64."""
    config = tiny.CONFIGS["llama"]
    weights = tiny.random_weights(tiny.recorded("llama")[0])
    plain = converted(tiny.write_checkpoint(tmp_path / "a", config, weights), tmp_path / "plain", "int8")
    for name in weights:
        if ".mlp." in name:
            weights[name] = np.pad(weights[name], [(0, 0), (0, 64)][:: 1 if "down" in name else -1])
    wide = tiny.write_checkpoint(tmp_path / "b", config | {"intermediate_size": 144}, weights)
    ids = tiny.text_ids("llama")
    logits = [
        logits_in_steps(decoder_of(each), ids, 64)
        for each in (plain, converted(wide, tmp_path / "wide", "int8"))
    ]
    assert (logits[0] - logits[1]).std() < 0.1 * logits[0].std()


def test_bfloat16_weights_and_a_folder_with_any_name(tmp_path):
    import ml_dtypes

    source = tiny.tiny_checkpoint(tmp_path / "source", "llama")
    halves = {
        name: each.astype(ml_dtypes.bfloat16)
        for name, each in load_file(source / "model.safetensors").items()
    }
    save_file(halves, source / "model.safetensors")
    name = "模型 é" + os.fsdecode(b"\xe9") * (sys.platform == "linux")
    logits = logits_in_steps(decoder_of(converted(source, tmp_path / name)), tiny.text_ids("llama"), 64)
    assert (logits[-tiny.KEPT_POSITIONS :] - tiny.recorded("llama")[1]).std() < 0.05


def test_an_outlier_does_not_drown_the_other_channels(tmp_path):
    noise = np.random.RandomState(0)
    x, matrix = noise.randn(5, 256).astype(np.float32), noise.randint(-64, 65, (32, 256)).astype(np.int8)
    x[:, 0], matrix[:, 0], x[4] = 300, 0, 0
    (file := tmp_path / "weights").write_bytes(matrix.tobytes())
    products, weight = Products(graph := Graph(file)), Variable(matrix.shape, "int8", 0, matrix.size, None)
    for kernel in (products.by_token, products.by_token_twice):
        graph.output(kernel(graph.input("x"), weight, np.ones(32, np.float32)))
    once, twice = (
        np.linalg.norm(each - x @ matrix.T) / np.linalg.norm(x @ matrix.T)
        for each in graph.open(1).run(None, {"x": x})
    )
    assert twice < 0.005 < 0.5 < once


@pytest.mark.parametrize("kernel", ["by_token", "by_token_twice", "by_block"])
def test_the_self_check_notices_a_kernel_that_computes_wrongly(monkeypatch, kernel):
    self_check.check_kernels(is_int8=True)
    real = getattr(Products, kernel)
    monkeypatch.setattr(Products, kernel, lambda self, x, weight, scales: real(self, x, weight, scales * 0.9))
    with pytest.raises(BackendUnusable, match="computes wrongly"):
        self_check.check_kernels(is_int8=True)


def test_auto_falls_back_on_ctranslate2_and_says_why(tmp_path, monkeypatch):
    folder = str(tiny.tiny_checkpoint(tmp_path / "source", "llama"))
    (tmp_path / "sitecustomize.py").write_text(
        "from wordlathe_engine.backends.step import self_check\nself_check._MOST_ERROR = -1\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with Engine() as engine:
        loaded = finish(engine.load(folder, {"device": "cpu", "compute_type": "float32"}))
        assert loaded.backend == "ctranslate2" and "computes wrongly" in loaded.notes[0]
        with pytest.raises(BackendUnusable, match="computes wrongly"):
            finish(engine.load(folder, {"backend": "step", "compute_type": "float32"}))


def test_asking_for_it_where_it_cannot_run_is_refused(t5, engine):
    with pytest.raises(UsageError, match="runs only decoders"):
        finish(engine.load(t5.loaded.model.name, {"backend": "step", "compute_type": "float32"}))


@pytest.mark.skipif(sys.platform != "linux", reason="the library's files are looked for in Linux's places")
def test_onnx_runtime_writes_no_file_and_opens_no_socket(tmp_path):
    folder = converted(tiny.tiny_checkpoint(tmp_path / "source", "llama"), tmp_path / "model", "int8")
    (user := tmp_path / "user").mkdir()
    script = f"""
import json, pathlib, time, numpy, psutil
from wordlathe_engine.backends.step.decoder import AttentionState, Decoder, Extension
from wordlathe_engine.backends.step.layout import read_layout
layout = read_layout(folder := pathlib.Path({str(folder)!r}))
Decoder(folder, layout, 1).extend(AttentionState(layout), [Extension(0, 0, numpy.arange(4), [3])])
sockets, me = [], psutil.Process()
for _ in range(100):
    sockets += me.net_connections("all")
    time.sleep(0.005)
print(json.dumps([len(sockets), me.num_threads()]))
"""
    # CI, and the variable itself, would each hide the fault.
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(user))
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=kept | places | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert json.loads(printed) == [0, 1], "no socket, and no thread that could open one later"
    assert list(user.iterdir()) == []

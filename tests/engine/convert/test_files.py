"""Checkpoints as they are found: sharded, narrow, damaged or mismatched."""

import json
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from engine.convert import tiny_models as tiny
from engine.convert.running import converted, load, logits_of, vocabulary
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert import checkpoint, convert

NORM = "model.norm.weight"


@pytest.fixture
def source(tmp_path):
    return tiny.tiny_checkpoint(tmp_path / "模型 é", "llama")


def model_bytes(source, label, precision="source"):
    return (
        converted(source, source.with_name(f"{source.name} {label}"), precision) / "model.bin"
    ).read_bytes()


def change_weights(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")


def change_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def shard(folder):
    weights = load_file(folder / "model.safetensors")
    files = {name: f"model-{index % 3}.safetensors" for index, name in enumerate(weights)}
    for file in set(files.values()):
        save_file({name: weights[name] for name in weights if files[name] == file}, folder / file)
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    return folder


@pytest.mark.parametrize("precision", ["source", "int8"])
def test_shards_give_the_same_model(source, precision):
    assert model_bytes(source, "whole", precision) == model_bytes(shard(source), "sharded", precision)


@pytest.mark.parametrize("case", ["gpt2", "bart"])
def test_the_size_of_a_block_does_not_matter(case, tmp_path, monkeypatch):
    source = tiny.tiny_checkpoint(tmp_path / "source", case)
    whole = converted(source, tmp_path / "whole", "int8")
    monkeypatch.setattr(checkpoint, "BLOCK_VALUES", 7 * 48)
    folders = (whole, converted(source, tmp_path / "blocks", "int8"))
    first, second = (logits_of(load(folder), tiny.PIECES, [5, 6, 7], [8, 9]) for folder in folders)
    assert np.abs(first - second).max() < 0.01


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_weights_stay_narrow_and_exact(source, tmp_path, dtype):
    change_weights(source, lambda weights: {name: w.astype(dtype) for name, w in weights.items()})
    narrow = converted(source, tmp_path / "narrow")
    change_weights(source, lambda weights: {name: w.astype(np.float32) for name, w in weights.items()})
    wide = converted(source, tmp_path / "wide")
    assert (narrow / "model.bin").stat().st_size < 0.6 * (wide / "model.bin").stat().st_size
    assert np.array_equal(*(logits_of(load(folder), tiny.PIECES, [5, 6, 7]) for folder in (narrow, wide)))


def test_a_tied_table_that_is_stored_twice_is_written_once(tmp_path):
    source = tiny.tiny_checkpoint(tmp_path / "source", "qwen3")
    once = model_bytes(source, "once")
    change_weights(source, lambda weights: weights | {"lm_head.weight": weights["model.embed_tokens.weight"]})
    assert model_bytes(source, "twice") == once


@pytest.mark.parametrize("precision", ["source", "int8"])
def test_a_large_vocabulary_is_never_in_memory_whole(tmp_path, precision, monkeypatch):
    rows, width = 20_000, 480
    shapes = {
        name: [{48: width, 24: width // 2, 40: rows}.get(size, size) for size in shape]
        for name, shape in tiny.recorded("llama")[0].items()
    }
    weights = {name: np.full(shape, 0.1, np.float32) for name, shape in shapes.items()}
    config = tiny.LLAMA | {"hidden_size": width, "vocab_size": rows}
    source = tiny.write_checkpoint(tmp_path / "source", config, weights)
    monkeypatch.setattr(checkpoint, "BLOCK_VALUES", 2**18)
    tracemalloc.start()
    try:
        converted(source, tmp_path / "model", precision)
        assert tracemalloc.get_traced_memory()[1] < 4 * rows * width / 2
    finally:
        tracemalloc.stop()


def test_progress_runs_to_its_total(source, tmp_path):
    (target := tmp_path / "model").mkdir()
    reports = []
    convert(source, target, "int8", reports.append)
    assert [report.done for report in reports if report.total] == list(range(reports[-1].total + 1))
    assert {file.name for file in target.iterdir()} == {"model.bin", "config.json", "vocabulary.json"}


def cut(path):
    path.write_bytes(path.read_bytes()[:-9])


def with_norm(value, dtype):
    return lambda folder: change_weights(folder, lambda weights: weights | {NORM: np.full(48, value, dtype)})


def with_index(weight_map):
    return lambda folder: change_json(shard(folder) / "model.safetensors.index.json", weight_map=weight_map)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: cut(folder / "model.safetensors"), "damaged or incomplete"),
        (lambda folder: (folder / "model.safetensors").write_text(""), "damaged or incomplete"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "Pickled"),
        (lambda folder: (shard(folder) / "model-1.safetensors").unlink(), "model-1.*missing"),
        (with_index({NORM: "../model.safetensors"}), "its own folder"),
        (with_index({NORM: "weights.bin"}), "does not list safetensors"),
        (with_index(None), "does not list"),
        (with_norm(np.nan, np.float32), "NaN or infinity"),
        (with_norm(np.inf, np.float16), "NaN or infinity"),
        (with_norm(-np.inf, ml_dtypes.bfloat16), "NaN or infinity"),
        (with_norm(1, np.int8), "stored as I8"),
        (lambda folder: change_json(folder / "config.json", num_hidden_layers=3), "lack layers.2"),
        (lambda folder: change_json(folder / "config.json", num_hidden_layers=1), "hold model.layers.1"),
        (lambda folder: change_json(folder / "config.json", intermediate_size=81), r"not \[81, 48\]"),
        (lambda folder: cut(folder / "config.json"), "not valid JSON"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokenizer"),
        (lambda folder: (folder / "tokenizer.json").rename(folder / "tokenizer.model"), "damaged"),
        (lambda folder: change_json(folder / "tokenizer.json", model={"vocab": {"a": "b"}}), "damaged"),
        (lambda folder: change_json(folder / "tokenizer.json", model={"vocab": {"a": 99}}), "only 40"),
    ],
)
def test_damage_is_named(source, tmp_path, damage, message):
    damage(source)
    with pytest.raises(WordlatheError, match=message) as error:
        converted(source, tmp_path / "model", "int8")
    assert error.value.next_step


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(source, tmp_path):
    (tmp_path / "model.bin").symlink_to("/dev/full")
    with pytest.raises(WordlatheError, match="No space left"):
        convert(source, tmp_path, "int8", lambda progress: None)


def test_gaps_and_repeats_in_a_vocabulary_keep_their_ids(source, tmp_path):
    added = [{"id": 6, "content": "<end>"}, {"id": 40, "content": "<image>"}]
    model = {"vocab": [["a", 0], ["?", 0], ["a", 0], ["<unused_id_2>", 0]], "unk_id": 1}
    change_json(source / "tokenizer.json", model=model, added_tokens=added)
    change_json(source / "config.json", eos_token_id=[6, 2], bos_token_id=None)
    folder = converted(source, tmp_path / "model")
    pieces, settings = vocabulary(folder), json.loads((folder / "config.json").read_text())
    assert len(set(pieces)) == len(pieces) == 40
    assert [pieces.index(piece) for piece in ("a", "?", "<unused_id_2>", "<end>")] == [0, 1, 3, 6]
    assert (settings["eos_token"], settings["unk_token"]) == ("<end>", "?")


def test_m2m100_language_tokens_follow_its_vocabulary(tmp_path):
    source = tiny.tiny_checkpoint(tmp_path / "source", "m2m100")
    (source / "tokenizer.json").unlink()
    (source / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(tiny.PIECES[:30])}))
    (source / "special_tokens_map.json").write_text('{"additional_special_tokens": ["__af__", "__am__"]}')
    assert vocabulary(converted(source, tmp_path / "model"))[29:32] == ["t29", "__af__", "__am__"]

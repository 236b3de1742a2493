"""Folders and packages on this computer, and keeping what is installed."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import ctranslate2
import pytest

from engine.models import tiny_models
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models import argos, install
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import Cancel, finish


@pytest.fixture
def folder(tmp_path):
    return tiny_models.checkpoint(tmp_path / "模型 é" / "my model")


def prepare(library, path, precision="source"):
    return finish(library.prepare(str(path), precision))


def builds(library):
    return list(library.folder.glob("*/build-*"))


def test_a_folder_is_converted_listed_and_removed(library, folder):
    before = sorted(folder.iterdir())
    model = prepare(library, folder)
    assert (model.name, model.kind, model.context_length) == (str(folder), "decoder", tiny_models.POSITIONS)
    [result] = ctranslate2.Generator(str(model.folder)).score_batch([["a", "b", "c"]])
    assert len(result.log_probs) == 2
    assert prepare(library, folder / "model.safetensors") == prepare(library, folder.as_uri()) == model

    [listed] = library.installed()
    assert (listed.name, listed.precisions, listed.original_bytes) == (model.name, ("source",), 0)
    assert (model.folder / "model.bin").stat().st_size < listed.disk_bytes == library.remove(model.name)
    assert library.installed() == library.unfinished() == builds(library) == []
    assert sorted(folder.iterdir()) == before
    with pytest.raises(WordlatheError, match="is not installed"):
        library.remove(model.name)


def test_an_installed_model_needs_no_heavy_import(folder, home):
    prepare(Library(), folder)
    script = (
        "import sys; from wordlathe_engine.models.library import Library;"
        "assert not list(Library().prepare(sys.argv[1], 'source'));"
        "print({'numpy', 'huggingface_hub', 'ctranslate2', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True).strip() == "set()"
    assert (home / "models").is_dir()


def test_a_changed_folder_is_converted_again(library, folder):
    first = (prepare(library, folder).folder / "model.bin").read_bytes()
    model = prepare(library, tiny_models.checkpoint(folder, seed=1))
    assert (model.folder / "model.bin").read_bytes() != first
    assert builds(library) == [model.folder]
    (folder / "tokenizer.json").unlink()
    with pytest.raises(WordlatheError, match="no usable tokenizer"):
        prepare(library, folder)


def test_a_converted_model_outlives_its_folder(library, folder):
    model = prepare(library, folder)
    shutil.rmtree(folder)
    assert prepare(library, folder) == model
    with pytest.raises(WordlatheError, match="There is no folder"):
        prepare(library, folder, "int8")


def test_generation_defaults_move_out_of_an_old_config(library, folder):
    tiny_models.checkpoint(folder, num_beams=4, min_length=56, top_k=None)
    written = json.loads((prepare(library, folder).folder / "generation_config.json").read_text())
    assert written == {"num_beams": 4, "min_length": 56, "bos_token_id": 256, "eos_token_id": 256}
    (folder / "generation_config.json").write_text('{"top_k": 5}')
    assert (prepare(library, folder).folder / "generation_config.json").read_text() == '{"top_k": 5}'


def test_a_damaged_build_or_manifest_is_not_ready_and_is_made_again(library, folder):
    model = prepare(library, folder)
    for damaged in ("model.bin", "../manifest.json"):
        (model.folder / damaged).write_text("{")
        assert (library.installed(), len(library.unfinished())) == ([], 1)
        model = prepare(library, folder)
        assert builds(library) == [model.folder]


def test_a_folder_that_was_moved_is_missing_until_it_is_back(library, tmp_path):
    prepare(library, own := tiny_models.preconverted(tmp_path / "own"))
    moved = own.rename(tmp_path / "elsewhere")
    assert [model.is_missing for model in library.unfinished()] == [True]
    moved.rename(own)
    assert (len(library.installed()), library.unfinished()) == (1, [])


def test_a_newer_releases_model_is_left_alone(library, folder, tmp_path):
    model = prepare(library, folder)
    (model.folder.parent / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(WordlatheError, match="newer Wordlathe"):
        prepare(library, folder)
    prepare(library, tiny_models.preconverted(tmp_path / "other"))
    assert (model.folder / "model.bin").exists()
    library.remove(library.unfinished()[0].name)
    assert not model.folder.exists()


def test_a_new_recipe_converts_again_only_if_the_originals_are_here(library, folder, monkeypatch):
    model = prepare(library, folder)
    path = model.folder.parent / "manifest.json"
    path.write_text(path.read_text().replace(f'"recipe": {install.RECIPE_VERSION}', '"recipe": 0'))
    folder.rename(away := folder.with_name("away"))
    assert prepare(library, folder) == model
    away.rename(folder)
    assert builds(library) != [prepare(library, folder).folder] == builds(library)


def test_a_cancelled_or_failed_conversion_leaves_nothing(library, folder):
    cancel = Cancel()
    with pytest.raises(Cancelled):
        for _ in library.prepare(str(folder), "int8", cancel=cancel):
            cancel.set()
    with pytest.raises(WordlatheError, match="do not match"):
        prepare(library, tiny_models.checkpoint(folder, n_layer=2))
    assert library.installed() == library.unfinished() == builds(library) == []


def test_what_a_kill_left_is_swept_but_strangers_are_not(library, folder, tmp_path):
    model = prepare(library, folder)
    stale = [model.folder.with_name("build-00000000"), library.folder / "trash-00000000"]
    for path in (*stale, library.folder / "my notes"):
        path.mkdir()
    prepare(library, tiny_models.preconverted(tmp_path / "other"))
    assert not any(path.exists() for path in stale)
    assert (library.folder / "my notes").exists()


def test_files_in_use_stay_whole(library, folder, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "The file is being used by another process")

    model = prepare(library, folder)
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(WordlatheError, match="in use"):
        library.remove(model.name)
    assert prepare(library, folder) == model


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("model.safetensors", "", "damaged"),
        ("config.json", "[]", "should hold a JSON object"),
        ("config.json", None, "no config.json"),
        ("model.safetensors", None, "holds no model"),
    ],
)
def test_bad_folders_are_explained(library, folder, name, content, expected):
    (folder / name).unlink() if content is None else (folder / name).write_text(content)
    with pytest.raises(WordlatheError, match=expected):
        prepare(library, folder)


@pytest.mark.parametrize(
    ("shard", "expected"), [("../x.safetensors", "beside it"), ("x.safetensors", "lacks x")]
)
def test_a_shard_must_lie_beside_its_index(library, tmp_path, shard, expected):
    folder = tiny_models.checkpoint(tmp_path / "sharded", shards=2)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"wte.weight": shard}}))
    with pytest.raises(WordlatheError, match=expected):
        prepare(library, folder)


def test_a_ctranslate2_folder_is_used_in_place(library, tmp_path):
    folder = tiny_models.preconverted(tmp_path / "模型 é")
    model = prepare(library, folder, None)
    assert (model.folder, model.kind, model.precision, model.note) == (folder, "decoder", "int8", "")
    assert (model.context_length, model.cache_bytes_per_token) == (
        tiny_models.POSITIONS,
        8 * tiny_models.WIDTH,
    )
    assert "only in int8" in prepare(library, folder, "source").note
    library.remove(str(folder))
    assert (folder / "model.bin").exists()


def test_a_float_ctranslate2_folder_is_never_reduced_in_silence(library, tmp_path):
    folder = tiny_models.preconverted(tmp_path / "float", "source")
    assert prepare(library, folder, None).precision == "source"
    assert "no quality check" in prepare(library, folder, "int8").note


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: b"<html>" * 100, "damaged"),
        (lambda content: b"\x06\0\0\0\x0c\0WhisperSpec\0", "Whisper model"),
        (lambda content: b"\x63" + content[1:], "too new"),
    ],
)
def test_bad_ctranslate2_folders_are_explained(library, tmp_path, change, expected):
    weights = tiny_models.preconverted(tmp_path / "ready") / "model.bin"
    weights.write_bytes(change(weights.read_bytes()))
    with pytest.raises(WordlatheError, match=expected):
        prepare(library, weights)


def test_an_argos_package_gives_only_its_model(library, tmp_path):
    strays = {"../stray.txt": "x", "en_de/model/../../../stray.txt": "x"}
    package = tiny_models.argos_package(tmp_path / "模型 é.argosmodel", strays)
    model = prepare(library, package, None)
    assert (model.kind, model.context_length) == ("encoder-decoder", None)
    assert (model.source_language, model.target_language) == ("en", "de")
    names = {"model.bin", "config.json", "shared_vocabulary.json", "sentencepiece.model", "metadata.json"}
    assert {path.name for path in model.folder.iterdir()} == names
    assert not list(tmp_path.rglob("stray.txt"))
    assert (
        ctranslate2.Translator(str(model.folder))
        .translate_batch([["a"]], max_decoding_length=2)[0]
        .hypotheses
    )
    package.unlink()
    assert prepare(library, package, None) == model


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"en_de/sentencepiece.model": None}, "no usable tokenizer"),
        ({"en_de/model/model.bin": None}, "no translation models"),
        ({"en_de/metadata.json": b" " * 2000}, "the limit is 1.0 kB"),
    ],
)
def test_bad_argos_packages_are_refused_unopened(library, tmp_path, monkeypatch, changes, expected):
    monkeypatch.setattr(argos, "LARGEST_OTHER_FILE", 1000)
    with pytest.raises(WordlatheError, match=expected):
        prepare(library, tiny_models.argos_package(tmp_path / "bad.argosmodel", changes))
    assert builds(library) == []


def test_a_cut_argos_package_is_explained(library, tmp_path):
    package = tiny_models.argos_package(tmp_path / "cut.argosmodel")
    package.write_bytes(package.read_bytes()[:-200])
    with pytest.raises(WordlatheError, match="damaged"):
        prepare(library, package)

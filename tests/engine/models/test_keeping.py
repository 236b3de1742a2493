"""What is installed, after its folder was moved, linked or damaged."""

import json
import shutil

import pytest

from engine.models import tiny_models
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import sizes
from wordlathe_engine.models.convert import describe, fallback
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import finish

NAME, WEIGHTS = "acme/tiny", "model.safetensors"


@pytest.fixture
def entry(hub, library, tmp_path):
    hub.publish(NAME, tiny_models.checkpoint(tmp_path / "published"))
    return finish(library.prepare(NAME, "int8")).folder.parent


def weights_in(entry):
    return max((entry / "download").iterdir(), key=lambda path: path.stat().st_size)


def damage(path):
    path.write_bytes(path.read_bytes()[:-4000] + bytes(4000))


@pytest.mark.parametrize("old_place", [None, "here", "C:\\Users\\é\\wordlathe\\models"])
def test_a_copied_library_uses_its_own_downloads(hub, library, entry, tmp_path, old_place):
    text = (entry / "manifest.json").read_text()
    assert tmp_path.name not in text
    if old_place:  # As 0.2.0 wrote it.
        start = f"{entry}/download/" if old_place == "here" else f"{old_place}\\{entry.name}\\download\\"
        text = text.replace('"download/', json.dumps(start)[:-1])
        (entry / "manifest.json").write_text(text)
    copy = Library(shutil.copytree(library.folder, tmp_path / "copy"))
    damage(weights_in(entry))
    hub.requests.clear()

    assert copy.installed()[0].has_originals
    assert (copy.folder / entry.name / "manifest.json").read_text() == text
    assert finish(copy.prepare(NAME, "source")).folder.is_relative_to(copy.folder)
    assert hub.requests == []
    assert tmp_path.name not in (copy.folder / entry.name / "manifest.json").read_text()
    assert copy.free_original(NAME) and not copy.installed()[0].has_originals


def test_a_kept_download_is_verified_before_it_is_converted(hub, library, entry, tmp_path):
    damage(weights_in(entry))
    with pytest.raises(WordlatheError, match=r"copy of model\.safetensors is damaged"):
        finish(library.prepare(NAME, "source", fetch=False))
    model = finish(library.prepare(NAME, "source"))
    sound = finish(library.prepare(str(tmp_path / "published"), "source"))
    assert (model.folder / "model.bin").read_bytes() == (sound.folder / "model.bin").read_bytes()
    assert len(hub.downloads(WEIGHTS)) == 2


def test_only_what_was_freed_is_reported(library, entry, tmp_path):
    (tmp_path / "backup").hardlink_to(weights_in(entry))
    others = sizes.folder_bytes(entry / "download") - weights_in(entry).stat().st_size
    moved = entry.rename(tmp_path / "other disk")
    entry.symlink_to(moved, target_is_directory=True)
    assert library.installed()[0].original_bytes == library.free_original(NAME) == others

    held = sizes.folder_bytes(moved)
    assert str(moved) in library.left_by_removal(NAME)
    assert library.installed()[0].freeable_bytes == library.remove(NAME) == 0
    assert sizes.folder_bytes(moved) == held
    assert [path.name for path in library.folder.iterdir()] == ["locks"]


def test_a_manifest_out_of_range_counts_as_damaged(library, entry):
    path = entry / "manifest.json"
    sound = path.read_text()
    for where, key, value in [
        ("build", "context_length", -1),
        ("build", "context_length", "many"),
        ("build", "sizes", {}),
        ("build", "kind", "poet"),
        ("source", "parameters", None),
        ("source", "files", []),
        ("source", "name", 7),
        ("top", "auto", "int3"),
        ("top", "aliases", [None]),
    ]:
        stored = json.loads(sound)
        {"top": stored, "source": stored["source"], "build": stored["builds"]["int8"]}[where][key] = value
        path.write_text(json.dumps(stored))
        assert (library.installed(), len(library.unfinished())) == ([], 1), key


def test_the_fallback_converters_float32_is_planned_for(hub, library, tmp_path, monkeypatch):
    monkeypatch.setenv(fallback.PYTHON_VARIABLE, __file__)
    hub.publish(NAME, tiny_models.checkpoint(tmp_path / "published", model_type="gpt_neox"))
    parameters = (tmp_path / "published" / WEIGHTS).stat().st_size // 4
    assert finish(library.plan(NAME, "int8")).memory_bytes == sizes.memory_needed(parameters, "source")
    monkeypatch.setattr(sizes, "total_memory", lambda: 3 * parameters)
    with pytest.raises(WordlatheError, match="of memory to be converted"):
        finish(library.prepare(NAME, "int8"))
    assert hub.downloads(WEIGHTS) == []


def test_a_refusal_never_advises_the_family_that_was_refused():
    with pytest.raises(WordlatheError, match="mixture of experts") as refusal:
        describe({"model_type": "qwen3_moe", "num_experts": 128})
    assert "Qwen" not in refusal.value.next_step and "qwen3," in refusal.value.next_step

"""Which weights Auto picks, and what it says about them."""

from dataclasses import replace

import pytest
from safetensors.numpy import load_file, save_file

from engine.models import tiny_models
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import plan, sizes
from wordlathe_engine.models.convert import describe
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.manifest import Verdict
from wordlathe_engine.progress import finish


@pytest.fixture(autouse=True)
def ample_memory(monkeypatch):
    monkeypatch.setattr(sizes, "available_memory", lambda: 10**10)


@pytest.fixture
def folder(tmp_path):
    return tiny_models.checkpoint(tmp_path / "model")


def pretend(monkeypatch, **facts):
    monkeypatch.setattr(plan, "describe", lambda config: replace(describe(config), **facts))


def test_an_unproven_model_is_checked_once(library, folder):
    assert "Checking quality" in [report.stage for report in library.prepare(str(folder))]
    [listed] = library.installed()
    assert (listed.auto, listed.precisions, listed.quality.acceptable) == ("int8", ("int8",), True)
    assert len(list(library.folder.glob("*/build-*"))) == 1
    assert list(library.prepare(str(folder))) == []


def test_a_model_that_int8_damages_keeps_its_source_weights(library, folder):
    tensors = load_file(folder / "model.safetensors")
    tensors["ln_f.weight"] *= 1000  # Logits so large that rounding reorders them.
    save_file(tensors, folder / "model.safetensors")
    model = finish(library.prepare(str(folder)))
    assert model.precision == "source"
    assert library.installed()[0].quality.summary in model.note
    assert "may harm" in finish(library.prepare(str(folder), "int8")).note


def test_int8_is_judged_again_for_the_back_end_that_will_run_it(library, folder):
    def stages_and_precision(backend):
        stages = [report.stage for report in library.prepare(str(folder), backend=backend)]
        return "Checking quality" in stages, finish(library.prepare(str(folder), backend=backend)).precision

    finish(library.prepare(str(folder), "source"))
    (entry,) = LibraryEntry.all_in(library.folder)
    failed = Verdict(False, "int8 changes this model too much.", {})  # As 0.2.0 stored it.
    entry.write(replace(entry.read(), auto="source", quality=failed))
    assert stages_and_precision("ctranslate2") == (False, "source")
    assert stages_and_precision("step") == (True, "int8")
    assert stages_and_precision("ctranslate2") == (False, "source")
    assert stages_and_precision("step") == (False, "int8")


def test_a_proven_model_is_not_checked(library, folder, monkeypatch):
    pretend(monkeypatch, int8_proven=True)
    model = finish(library.prepare(str(folder)))
    assert (model.precision, model.note, library.installed()[0].quality) == ("int8", "", None)


@pytest.mark.parametrize(
    ("memory", "precision", "note"),
    [(10**10, "source", "Outliers."), (10**9, "int8", "more than this computer")],
)
def test_a_fragile_model_is_kept_wide_if_it_fits(library, folder, monkeypatch, memory, precision, note):
    pretend(monkeypatch, int8_note="Outliers.")
    monkeypatch.setattr(sizes, "total_memory", lambda: memory)
    model = finish(library.prepare(str(folder)))
    assert model.precision == precision
    assert note in model.note


def test_without_memory_the_check_waits_until_it_is_asked_for(library, folder, monkeypatch):
    with monkeypatch.context() as scarce:
        scarce.setattr(sizes, "available_memory", lambda: 10**8)
        model = finish(library.prepare(str(folder)))
        assert (model.precision, "unchecked" in model.note) == ("int8", True)
        with pytest.raises(WordlatheError, match="100 MB is free"):
            finish(library.check_quality(model.name))
    quality = finish(library.check_quality(model.name))
    assert library.installed()[0].quality.figures["mean_kl"] == quality.mean_kl > 0
    assert finish(library.prepare(str(folder))) == replace(model, note="")


def test_only_an_installed_model_with_source_weights_can_be_checked(library, tmp_path):
    name = str(tiny_models.preconverted(tmp_path / "ready"))
    with pytest.raises(WordlatheError, match="not installed"):
        finish(library.check_quality(name))
    finish(library.prepare(name))
    with pytest.raises(WordlatheError, match="no source weights"):
        finish(library.check_quality(name))

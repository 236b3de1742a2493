import os
import shutil
import sys

import psutil
import pytest

from engine import fake_gpu
from engine.convert import tiny_models as families
from engine.models import tiny_models
from wordlathe_engine import Engine, Request, WordlatheError, finish
from wordlathe_engine.backends.ctranslate2 import cublas, cuda, devices
from wordlathe_engine.backends.ctranslate2.faults import GpuUnusable, NoGpu, explain_run
from wordlathe_engine.backends.interface import Load
from wordlathe_engine.diagnostics import diagnose
from wordlathe_engine.models.library import Library
from wordlathe_engine.runner import pool
from wordlathe_engine.tasks.events import Finished

SHORT = Request("tea", {"max_length": 4, "min_length": 4, "sampling_topk": 1})
without_driver = pytest.mark.skipif(cuda.has_driver(), reason="this computer has NVIDIA's driver")


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    if not fake_gpu.can_be_faked():
        pytest.skip("needs Linux and a C compiler, and no real CUDA")
    return fake_gpu.build(tmp_path_factory.mktemp("libraries"))


@pytest.fixture
def gpus(libraries, tmp_path, monkeypatch):
    return fake_gpu.FakeGpus(libraries, tmp_path, monkeypatch)


@pytest.fixture
def folder(tmp_path):
    return tiny_models.preconverted(tmp_path / "tiny")


@pytest.fixture
def engine():
    with Engine() as fresh:
        yield fresh


@pytest.fixture
def load(engine, folder):
    return lambda **settings: finish(engine.load(str(folder), settings))


def test_auto_takes_a_gpu_with_cublas_from_the_package(gpus, engine, load):
    gpus.set(free_0=3 * 10**9)
    loaded = load()
    assert (loaded.device, loaded.compute_type, loaded.notes) == ("cuda", "int8_float16", [])
    assert engine.run(SHORT).device == "cuda"
    assert engine.cache_use()[1] == 10**9


def test_without_cublas_auto_runs_on_the_cpu_and_says_how_to_mend_it(gpus, engine, load):
    shutil.rmtree(gpus.cublas)
    loaded = load()
    assert loaded.device == "cpu"
    assert "libcublas.so.12, was not found" in loaded.notes[0]
    assert "pip install nvidia-cublas-cu12" in loaded.notes[0]
    assert len(engine.run(SHORT).outputs[0].ids) == 4
    with pytest.raises(WordlatheError, match="pip install nvidia-cublas-cu12"):
        load(device="cuda")
    with pytest.raises(WordlatheError, match=r"CPU cannot compute in float16.*cuBLAS"):
        load(compute_type="float16")


def test_a_broken_cublas_gives_way_to_the_systems(gpus, load, tmp_path, monkeypatch):
    shutil.copytree(gpus.cublas, tmp_path / "toolkit" / "lib64")
    (gpus.cublas / fake_gpu.CUBLAS_NAME).write_bytes(b"cut short")
    assert "cannot be loaded" in load().notes[0]
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "toolkit"))
    assert load(device="cuda").device == "cuda"


def test_where_a_frozen_program_looks_for_cublas(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", ["", "relative"])
    assert all(folder.is_absolute() for folder in cublas.folders())
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path / "_internal"), raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "wordlathe"))
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    toolkits = [
        tmp_path / "NVIDIA GPU Computing Toolkit" / "CUDA" / name for name in ("v12.10", "v12.9", "v13.0")
    ]
    for toolkit in toolkits:
        toolkit.mkdir(parents=True)
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        folders, names = cublas.folders(), cublas.file_names()
    own = [
        tmp_path / root / "nvidia" / "cublas" / part for root in ("_internal", "") for part in ("lib", "bin")
    ]
    assert folders[:4] == own
    assert [folder.parent for folder in folders if folder.parent in toolkits] == toolkits[:2]
    assert names == ("cublasLt64_12.dll", "cublas64_12.dll")


@pytest.mark.parametrize(
    ("settings", "fault", "reason"),
    [
        ({"version": 11080}, None, "driver is for CUDA 11.8"),
        ({"status": 803}, None, "driver mismatch (803)"),
        ({}, "crash", "Starting CUDA crashed"),
        ({}, "out of memory", "The GPU ran out of memory"),
        ({}, "no kernel", "The GPU could not run"),
        ({}, "nan", "not numbers"),
    ],
)
def test_a_failing_gpu_is_an_error_only_when_it_was_asked_for(gpus, engine, load, settings, fault, reason):
    gpus.set(**settings)
    gpus.fail({"any": fault})
    loaded = load()
    assert loaded.device == engine.run(SHORT).device == "cpu"
    assert reason in loaded.notes[0]
    with pytest.raises(GpuUnusable) as refusal:
        load(device="cuda")
    assert reason in str(refusal.value)
    assert "damaged" not in str(refusal.value)


def test_auto_outlasts_a_gpu_that_hangs(gpus, engine, load, monkeypatch):
    gpus.fail({"any": "hang"})
    monkeypatch.setattr(pool, "_GPU_PATIENCE_S", 0.5)
    before = set(psutil.Process().children())
    assert "stopped answering" in load().notes[0]
    assert [child.pid for child in set(psutil.Process().children()) - before] == [engine.pool.main.pid]


def test_auto_checks_that_the_model_fits_but_does_not_overrule_the_user(gpus, load):
    gpus.set(free_0=10**8)
    loaded = load()
    assert loaded.device == "cpu"
    assert "Test GPU has 100 MB free" in loaded.notes[0]
    assert load(device="cuda").device == "cuda"


def test_auto_steps_past_compute_types_that_fail(gpus, load):
    gpus.fail({"int8_float16": "nan", "int8_float32": "not supported"})
    loaded = load()
    assert (loaded.device, loaded.compute_type) == ("cuda", "float16")
    assert "not numbers. Using float16." in loaded.notes[0]


@pytest.mark.parametrize(
    ("case", "with_bfloat16", "without"),
    [
        ("llama", "float16", "float16"),
        ("qwen2", "bfloat16", "float32"),
        ("gemma2", "bfloat16", "float32"),
        ("phi3-longrope", "float32", "float32"),
    ],
)
def test_auto_never_uses_a_half_type_that_the_model_overflows(
    tmp_path, monkeypatch, case, with_bfloat16, without
):
    model = finish(Library().prepare(str(families.tiny_checkpoint(tmp_path / case, case)), "source"))
    load = Load(model, "ctranslate2", "cuda", 0, "auto", 1)
    for card, expected in (({"bfloat16"}, with_bfloat16), (set(), without)):
        types = fake_gpu.COMPUTE_TYPES | card
        monkeypatch.setattr("ctranslate2.get_supported_compute_types", lambda *_, types=types: types)
        assert devices._compute_types(load, "cuda", 0)[0] == expected


def test_running_out_of_gpu_memory_costs_one_request(gpus, engine, load):
    gpus.fail({"long prompt": "out of memory"})
    load()
    before = engine.run(SHORT)
    with pytest.raises(WordlatheError, match=r"ran out of memory\. Shorten the prompt"):
        engine.run(Request("tea " * 10, SHORT.options))
    after = engine.run(SHORT)
    assert (after.device, after.outputs[0].ids) == ("cuda", before.outputs[0].ids)


def test_which_memory_ran_out():
    assert "GPU ran out" in str(
        explain_run(RuntimeError("cuBLAS failed with status CUBLAS_STATUS_ALLOC_FAILED"))
    )
    assert "model ran out" in str(explain_run(RuntimeError("mkl_malloc: failed to allocate memory")))


def test_replicas_on_several_gpus_share_a_job(gpus, engine, load):
    load(device_index=[0, 1], inter_threads=2)
    runners = engine.pool.runners
    assert [(runner.loaded.device, runner.load.device_index) for runner in runners] == [
        ("cuda", index) for index in (0, 1, 0, 1)
    ]
    like = Request("", {**SHORT.options, "max_batch_size": 1})
    runs = [event.run for event in engine.generate_batch(["tea"] * 5, like) if isinstance(event, Finished)]
    assert [run.outputs[0].ids for run in runs] == [engine.run(SHORT).outputs[0].ids] * 5


def test_a_runner_that_never_pauses_does_not_starve_the_others(engine, load):
    load(device="cpu", inter_threads=2)

    def endless(runner):
        while True:
            yield runner

    spread = engine.pool.spread([endless, endless])
    assert any(next(spread) is engine.pool.runners[1] for _ in range(5_000_000))


def test_a_second_gpu_that_is_full_or_absent(gpus, engine, load):
    gpus.set(free_1=10**8)
    assert "A replica on GPU 1 is not in use" in load(device_index=[0, 1]).notes[0]
    assert len(engine.pool.runners) == 1
    with pytest.raises(WordlatheError, match=r"no GPU number 2\. Choose among 0 \(Test GPU\), 1"):
        load(device="cuda", device_index=[0, 2])


@pytest.mark.parametrize("device", ["cpu", "auto"])
def test_damaged_files_are_not_blamed_on_the_device(gpus, folder, load, device):
    load(device="cpu", intra_threads=1)
    weights = folder / "model.bin"
    stamp = weights.stat()
    weights.write_bytes(
        weights.read_bytes().replace(b"decoder/layer_norm/gamma", b"decoder/layer_norm/gamna")
    )
    os.utime(weights, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    with pytest.raises(WordlatheError, match="are damaged") as refusal:
        load(device=device)
    assert "GPU" not in str(refusal.value).replace(str(folder), "")


def test_a_bad_variable_is_named(engine, load, monkeypatch):
    monkeypatch.setenv("CT2_FORCE_CPU_ISA", "AVX9")
    load(device="cpu", backend="ctranslate2")
    with pytest.raises(WordlatheError, match="Unset CT2_FORCE_CPU_ISA"):
        engine.run(SHORT)


@without_driver
def test_with_no_gpu_auto_says_nothing_and_cuda_is_an_error(load):
    loaded = load()
    assert (loaded.device, loaded.notes) == ("cpu", [])
    with pytest.raises(NoGpu, match="no CUDA device"):
        load(device="cuda")


@without_driver
def test_a_card_without_its_driver_is_noticed(tmp_path, monkeypatch):
    card = tmp_path / "card"
    card.mkdir()
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    monkeypatch.setattr(cuda, "_PCI_DEVICES", tmp_path)
    with pytest.raises(GpuUnusable, match="but not NVIDIA's driver"):
        cuda.Driver()


def test_the_doctor_tries_every_gpu(gpus):
    found = finish(diagnose(Library()))
    assert (found.cuda.usable, found.cuda.driver, found.problems) == (True, "12.8", [])
    assert f"12.1.2, from {gpus.cublas}" in found.text()
    assert found.text().count("Test GPU, compute capability 8.6\n              9.0 GB free of 12 GB") == 2


def test_the_doctor_reports_a_crash_and_a_missing_cublas(gpus):
    gpus.fail({"any": "crash"})
    found = finish(diagnose(Library()))
    assert (found.cuda.usable, "CUDA crashed" in found.cuda.reason, bool(found.cpu)) == (False, True, True)
    shutil.rmtree(gpus.cublas)
    assert "pip install nvidia-cublas-cu12" in finish(diagnose(Library())).text()

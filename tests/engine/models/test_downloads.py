"""Fetching from a Hub that misbehaves."""

import os
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from engine.models import tiny_models
from engine.models.loopback_hub import LoopbackHub, checksum
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models import sizes
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import Cancel, finish

NAME, WEIGHTS = "acme/tiny", "model.safetensors"


@pytest.fixture
def published(hub, tmp_path):
    folder = tiny_models.checkpoint(tmp_path / "published")
    hub.publish(NAME, folder)
    return folder


def pull(library, name=NAME, precision="source", **options):
    return finish(library.prepare(name, precision, **options))


def refusal(library, name=NAME, **options):
    with pytest.raises(WordlatheError) as caught:
        pull(library, name, **options)
    assert caught.value.next_step
    assert library.installed() == []
    return caught.value


def ranges(hub):
    return [request.headers.get("range") for request in hub.downloads(WEIGHTS)]


def half(published):
    return (published / WEIGHTS).stat().st_size // 2


def has_original(library, published):
    return (published / WEIGHTS).read_bytes() in [p.read_bytes() for p in library.folder.glob("*/download/*")]


def wait_for_half(library, published):
    deadline = time.monotonic() + 60
    while [part.stat().st_size for part in library.folder.glob("*/download/*.part")] != [half(published)]:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def fill_cache(tmp_path, folder, commit, links=True):
    cache = tmp_path / "hf" / "hub" / "models--acme--tiny"
    for name in ("blobs", "refs", f"snapshots/{commit}"):
        (cache / name).mkdir(parents=True)
    (cache / "refs" / "main").write_text(commit)
    for file in folder.iterdir():
        pointer = cache / "snapshots" / commit / file.name
        if links:
            blob = cache / "blobs" / checksum(file.name, file.read_bytes())
            blob.write_bytes(file.read_bytes())
            pointer.symlink_to(blob)
        else:
            pointer.write_bytes(file.read_bytes())
    return cache


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_the_needed_files_are_fetched_at_one_commit(hub, library, tmp_path):
    folder = tiny_models.checkpoint(tmp_path / "published", shards=3)
    needed = {path.name: path.stat().st_size for path in folder.iterdir()}
    for extra in ("pytorch_model.bin", "consolidated.safetensors", "modeling.py", "README.md"):
        (folder / extra).write_text("unwanted")
    commit = hub.publish(NAME, folder)

    plan = finish(library.plan(NAME, "source"))
    assert (plan.family, plan.kind, plan.licence, plan.revision) == ("GPT-2", "decoder", "mit", commit)
    assert plan.download_bytes == sum(needed.values()) < plan.disk_bytes
    assert not any(request.path.endswith(".safetensors") for request in hub.requests)

    reports = [report for report in library.prepare(NAME, "source") if report.stage == "Downloading"]
    assert {(report.total, report.unit) for report in reports} == {(plan.download_bytes, "bytes")}
    assert [report.done for report in reports] == sorted(report.done for report in reports)
    assert reports[-1].done == plan.download_bytes
    fetched = {request.path for request in hub.requests if "/resolve/" in request.path}
    assert fetched == {f"/{NAME}/resolve/{commit}/{name}" for name in needed}
    assert all(request.path.startswith((f"/{NAME}/", f"/api/models/{NAME}")) for request in hub.requests)
    assert all("agent/" not in request.headers["user-agent"] for request in hub.requests)

    hub.requests.clear()
    assert list(library.prepare(f"{hub.url}/ACME/tiny/tree/main", "source")) == []
    assert pull(library, precision="int8").revision == commit
    assert hub.requests == []


def test_a_cut_download_resumes(hub, library, published):
    hub.faults[WEIGHTS] = ["cut"] * 5  # More than the tries allowed when nothing arrives.
    pull(library)
    assert ranges(hub)[:2] == [None, f"bytes={half(published)}-"]
    assert has_original(library, published)


def test_a_stalled_download_resumes(hub, library, published, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "2")
    hub.faults[WEIGHTS] = ["stall"]
    pull(library)
    assert ranges(hub) == [None, f"bytes={half(published)}-"]
    assert has_original(library, published)


def test_a_timeout_meant_as_never_is_accepted(hub, library, published, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1500000000")
    pull(library)
    assert has_original(library, published)


def test_a_server_that_ignores_the_range_starts_the_file_again(hub, library, published):
    hub.faults[WEIGHTS] = ["cut", "no range"]
    pull(library)
    assert len(ranges(hub)) == 2
    assert has_original(library, published)


@pytest.mark.parametrize("lists_checksums", [True, False])
def test_damage_is_found_and_the_file_fetched_again(hub, library, published, lists_checksums):
    hub.lists_checksums = lists_checksums
    hub.faults.update({WEIGHTS: ["corrupt"], "tokenizer.json": ["corrupt"]})
    model = pull(library)
    assert has_original(library, published)
    assert (model.folder / "tokenizer.json").read_bytes() == (published / "tokenizer.json").read_bytes()


def test_a_file_that_stays_damaged_is_refused(hub, library, published):
    hub.faults[WEIGHTS] = ["corrupt"] * 2
    assert "checksum" in refusal(library).cause
    assert not list(library.folder.glob("*/download/*.part"))


def test_cancel_ends_a_stalled_download_which_later_resumes(hub, library, published):
    hub.faults[WEIGHTS] = ["stall"]
    cancel = Cancel()
    with ThreadPoolExecutor() as pool:
        pulling = pool.submit(pull, library, cancel=cancel)
        try:
            wait_for_half(library, published)
            with pytest.raises(WordlatheError, match="being fetched"):
                library.remove(NAME)
        finally:
            cancel.set()
        assert isinstance(pulling.exception(timeout=10), Cancelled)
    assert library.installed() == []
    [unfinished] = library.unfinished()
    assert unfinished.name == NAME
    assert unfinished.disk_bytes > half(published)
    left = finish(library.plan(NAME)).download_bytes
    assert left == half(published) + (published / "tokenizer.json").stat().st_size

    pull(library)
    assert ranges(hub) == [None, f"bytes={half(published)}-"]
    assert library.unfinished() == []


def test_a_killed_app_leaves_nothing_ready_and_the_next_one_resumes(hub, library, published):
    hub.faults[WEIGHTS] = ["stall"]
    script = (
        "import pathlib, sys; from wordlathe_engine.models.library import Library;"
        "list(Library(pathlib.Path(sys.argv[1])).prepare(sys.argv[2], 'source'))"
    )
    with subprocess.Popen([sys.executable, "-c", script, library.folder, NAME]) as app:
        try:
            wait_for_half(library, published)
        finally:
            app.kill()
    assert library.installed() == []
    pull(library)
    assert ranges(hub) == [None, f"bytes={half(published)}-"]


def test_two_pulls_of_one_model_fetch_it_once(hub, library, published):
    hub.faults[WEIGHTS] = ["stall"]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(pull, library)
        try:
            assert hub.stalled.wait(60)
            second = Library(library.folder).prepare(NAME, "int8")
            assert any(report.stage.startswith("Waiting") for report in second)
        finally:
            hub.go_on.set()
        assert finish(second).folder.parent == first.result().folder.parent
    assert ranges(hub) == [None]
    assert library.installed()[0].precisions == ("int8", "source")


def test_a_finished_download_is_converted_with_no_network(hub, library, published):
    work = library.prepare(NAME, "source")
    assert any(report.stage == "Converting" for report in work)
    work.close()
    hub.requests.clear()
    assert pull(library, fetch=False).name == NAME
    assert hub.requests == []


def test_a_rate_limit_is_waited_out_in_view(hub, library, published):
    hub.faults[WEIGHTS] = [(429, {"Retry-After": 1}), 503]
    assert "Hugging Face is busy; trying again in 1 s" in [r.stage for r in library.prepare(NAME, "source")]
    assert has_original(library, published)


@pytest.mark.parametrize(
    ("target", "fault", "expected"),
    [
        ("api", 401, "hf auth login"),
        ("api", (404, {"X-Error-Code": "RepoNotFound"}), "was not found"),
        ("api", (429, {"Retry-After": 600}), "Try again in 600 seconds"),
        ("api", "login page", "cannot be read"),
        (WEIGHTS, (404, {"X-Error-Code": "EntryNotFound"}), "is missing"),
    ],
)
def test_refusals_are_explained(hub, library, published, target, fault, expected):
    hub.faults[target] = [fault]
    assert expected in str(refusal(library))


def test_no_network_is_explained(hub, library):
    hub.close()
    assert "connection to 127.0.0.1 failed" in refusal(library).cause


def test_offline_mode_and_fetch_false_never_ask(hub, library, published, monkeypatch):
    assert "wordlathe models pull acme/tiny" in refusal(library, fetch=False).next_step
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "offline mode" in refusal(library).cause
    assert hub.requests == []


def test_the_token_opens_a_gated_model_and_is_never_shown_or_stored(
    hub, library, published, monkeypatch, capfd
):
    hub.token = "hf_right_secret"
    for token, expected in (("hf_wrong_secret", "is gated"), ("hf_sécret_secret", "token")):
        monkeypatch.setenv("HF_TOKEN", token)
        error = refusal(library)
        assert expected in error.cause
        assert "_secret" not in "".join(traceback.format_exception(error))
    monkeypatch.setenv("HF_TOKEN", hub.token)
    pull(library)
    assert not any(b"_secret" in content for content in contents(library.folder).values())
    assert "_secret" not in str(capfd.readouterr())


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "no usable tokenizer"),
        (lambda folder: tiny_models.checkpoint(folder, model_type="mamba"), "mamba"),
        (lambda folder: (folder / WEIGHTS).rename(folder / "pytorch_model.bin"), "pickles"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json in acme/tiny is damaged"),
    ],
)
def test_unusable_models_are_refused_before_their_weights(hub, library, published, change, expected):
    change(published)
    hub.publish(NAME, published)
    assert expected in refusal(library).cause
    assert hub.downloads(WEIGHTS) == hub.downloads("pytorch_model.bin") == library.unfinished() == []


@pytest.mark.parametrize(("meter", "expected"), [("free_disk", "disk space"), ("total_memory", "of memory")])
def test_a_model_too_large_is_refused_before_its_weights(
    hub, library, published, monkeypatch, meter, expected
):
    monkeypatch.setattr(sizes, meter, lambda *_: 1000)
    plan = finish(library.plan(NAME))
    assert (plan.fits_disk, plan.fits_memory) == (meter != "free_disk", meter == "free_disk")
    assert expected in refusal(library).cause
    assert hub.downloads(WEIGHTS) == []


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_a_disk_that_fills_up_costs_nothing_already_fetched(hub, library, published):
    script = (
        "import pathlib, resource, sys; from wordlathe_engine.models.library import Library;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000));"
        "list(Library(pathlib.Path(sys.argv[1])).prepare(sys.argv[2], 'source'))"
    )
    limited = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    app = subprocess.run(
        [sys.executable, "-c", script, library.folder, NAME], capture_output=True, env=limited
    )
    assert b"Cannot save acme/tiny" in app.stderr
    assert library.installed() == []
    pull(library)
    assert ranges(hub) == [None, "bytes=50000-"]


def test_a_download_resumes_on_another_host_which_never_sees_the_token(hub, library, published, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    with closing(LoopbackHub()) as storage:
        storage.publish(NAME, published)
        storage.faults[WEIGHTS] = ["cut"]
        hub.faults[WEIGHTS] = [(302, {"Location": f"{storage.url}/{NAME}/resolve/main/{WEIGHTS}"})] * 2
        pull(library)
    assert ranges(storage) == [None, f"bytes={half(published)}-"]
    assert not any("authorization" in request.headers for request in storage.requests)


def test_an_installed_model_stays_at_its_commit(hub, library, published):
    first = pull(library)
    hub.publish(NAME, tiny_models.checkpoint(published, seed=1))
    assert library.free_original(NAME) > 2 * half(published)
    assert pull(library) == first
    assert pull(library, precision=None, fetch=False).folder == first.folder
    with pytest.raises(WordlatheError, match="not on this computer"):
        pull(library, precision="int8", fetch=False)
    assert pull(library, precision="int8").revision == first.revision
    assert not has_original(library, published)


def test_a_revision_can_be_named(hub, library, published):
    commit = hub.publish(NAME, tiny_models.checkpoint(published, seed=1), "v2")
    assert "no such revision" in refusal(library, f"{NAME}@v3").cause
    model = pull(library, f"{NAME}@v2")
    assert (model.name, model.revision) == (f"{NAME}@v2", commit)


def test_an_old_name_finds_the_same_model(hub, library, published):
    hub.renamed["tiny"] = NAME
    model = pull(library)
    assert pull(library, "tiny") == model
    hub.requests.clear()
    assert pull(library, "tiny") == model
    assert (len(library.installed()), hub.requests) == (1, [])


def test_pickles_give_way_only_to_the_hubs_own_conversion(hub, library, published):
    (published / "pytorch_model.bin").write_text("a pickle")
    commit = hub.publish(NAME, published, "refs/pr/2")
    hub.publish(NAME, tiny_models.checkpoint(published, seed=1), "refs/pr/3")
    hub.publish(NAME, tiny_models.checkpoint(published, n_positions=8), "refs/pr/1")
    (tiny_models.checkpoint(published) / WEIGHTS).unlink()
    hub.publish(NAME, published)
    hub.pull_requests[NAME] = [(3, "someone"), (1, "SFconvertbot"), (2, "SFconvertbot")]
    assert pull(library).revision == commit
    assert hub.downloads("pytorch_model.bin") == []


@pytest.mark.parametrize("links", [True, False], ids=["links", "no links, as on Windows"])
def test_the_users_cache_is_used_offline_and_never_changed(hub, library, published, tmp_path, links):
    cache = fill_cache(tmp_path, published, hub.refs[NAME, "main"], links)
    before = contents(cache)
    assert pull(library, fetch=False).revision == hub.refs[NAME, "main"]
    assert hub.requests == []
    assert library.installed()[0].original_bytes == library.free_original(NAME) == 0
    library.remove(NAME)
    assert contents(cache) == before


def test_the_cache_gives_what_is_unchanged_and_undamaged(hub, library, published, tmp_path):
    cache = fill_cache(tmp_path, published, hub.refs[NAME, "main"])
    [tokenizer] = cache.glob("snapshots/*/tokenizer.json")
    tokenizer.write_bytes(tokenizer.read_bytes().upper())
    before = contents(cache)
    hub.publish(NAME, tiny_models.checkpoint(published, num_beams=4))
    model = pull(library)
    assert hub.downloads(WEIGHTS) == []
    assert (model.folder / "tokenizer.json").read_bytes() == (published / "tokenizer.json").read_bytes()
    library.remove(NAME)
    assert contents(cache) == before


def test_a_repository_in_ctranslate2_format_is_stored_once(hub, library, tmp_path):
    folder = tiny_models.preconverted(tmp_path / "ready")
    hub.publish(NAME, folder)
    model = pull(library)
    assert (model.precision, model.context_length) == ("int8", tiny_models.POSITIONS)
    assert "only in int8" in model.note
    assert (model.folder / "model.bin").read_bytes() == (folder / "model.bin").read_bytes()
    assert library.installed()[0].original_bytes == 0
    (model.folder / "model.bin").unlink()
    assert (pull(library).folder / "model.bin").exists()


def test_a_real_download(library, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty cache"))
    model = pull(library, "https://huggingface.co/google-t5/t5-small", "int8")
    assert (model.name, model.kind, len(model.revision)) == ("google-t5/t5-small", "encoder-decoder", 40)
    assert library.free_original(model.name) > 240_000_000
    assert 60_000_000 < library.remove(model.name) < 100_000_000

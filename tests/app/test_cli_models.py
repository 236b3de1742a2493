import json

import pytest

from engine.models import tiny_models
from engine.models.fixtures import hub
from wordlathe_app.cli import main
from wordlathe_engine.models import sizes
from wordlathe_engine.models.catalogue import STARTER

__all__ = ["hub"]


@pytest.fixture
def models(capsys):
    def run(*arguments, status=0):
        assert main(["models", *arguments]) == status
        captured = capsys.readouterr()
        return json.loads(captured.out) if "--json" in arguments else captured

    return run


def test_a_model_from_pull_to_remove(models, hub, tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLATHE_HOME", str(tmp_path / "模型 é"))
    monkeypatch.setattr(sizes, "available_memory", lambda: 10**10)
    commit = hub.publish("acme/tiny", tiny_models.checkpoint(tmp_path / "published"))
    assert commit in models("pull", "acme/tiny", "--dry-run").out
    assert models("list", "--json") == hub.downloads("model.safetensors") == []

    pulled = models("pull", "acme/tiny", "--precision", "int8")
    assert pulled.out == "acme/tiny is ready, with int8 weights.\n"
    assert "Downloading" in pulled.err
    assert models("list").out.splitlines()[1].split()[:3] == ["acme/tiny", "decoder", "int8"]

    quality = models("check", "acme/tiny", "--json")
    [listed] = models("list", "--json")
    assert listed["quality"]["summary"] == quality["summary"]
    assert models("free", "acme/tiny", "--json")["freed_bytes"] == listed["original_bytes"] > 0
    assert "Nothing to free" in models("free", "acme/tiny").out
    assert models("pull", "acme/tiny", "--json")["revision"] == commit

    assert "Removed acme/tiny" in models("remove", "acme/tiny").out
    assert "No model is installed" in models("list").err


def test_a_failed_download_is_explained_and_shown_as_unfinished(models, hub, tmp_path):
    hub.publish("acme/tiny", tiny_models.checkpoint(tmp_path / "published"))
    hub.faults["model.safetensors"] = ["cut", 403]
    assert "refused access" in models("pull", "acme/tiny", status=1).err
    listed = models("list")
    assert (listed.out, "acme/tiny is not ready" in listed.err) == ("", True)


def test_mistakes_have_their_exit_status(models):
    assert "is not installed" in models("remove", "acme/tiny", status=1).err
    assert "No model was named" in models("pull", "", status=2).err
    assert "1 to 100" in models("search", "tiny", "--limit", "0", status=2).err


def test_the_catalogue_says_what_fits(models, monkeypatch):
    monkeypatch.setattr(sizes, "total_memory", lambda: 3 * 10**9)
    chat = [entry for entry in models("catalogue", "--json") if entry["purpose"] == "chat"]
    assert [entry["name"] for entry in chat if entry["recommended"]] == [STARTER]
    assert "too large" in models("catalogue").out.splitlines()[1]


def test_search(models, hub):
    parameters = {"parameters": {}, "total": 10**13}
    hub.listing = [
        {"id": "acme/huge", "config": {"model_type": "llama"}, "safetensors": parameters, "gated": "auto"}
    ]
    assert models("search", "huge").out.endswith("too large, gated\n")
    assert models("search", "tiny", "--json") == []

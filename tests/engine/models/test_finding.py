"""Names, the catalogue, search, and the pace of a download."""

import pytest

from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.models.catalogue import STARTER, read_catalogue
from wordlathe_engine.models.hub import search
from wordlathe_engine.models.pace import Pace
from wordlathe_engine.models.recommendation import recommended
from wordlathe_engine.models.reference import HubReference, LocalReference, parse_reference
from wordlathe_engine.models.sizes import format_bytes
from wordlathe_engine.progress import Progress, finish


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" acme/tiny-1.5B\n", "acme/tiny-1.5B"),
        ("gpt2", "gpt2"),
        ("acme/tiny@main", "acme/tiny"),
        ("hf.co/acme/tiny/", "acme/tiny"),
        ("hf://acme/tiny@v2", "acme/tiny@v2"),
        ("https://me:secret@huggingface.co/acme/tiny.git", "acme/tiny"),
        ("https://huggingface.co/acme/tiny?library=transformers#usage", "acme/tiny"),
        ("https://huggingface.co/acme/tiny/blob/main/config.json", "acme/tiny"),
        ("https://huggingface.co/gpt2/tree/v2", "gpt2@v2"),
        ("https://huggingface.co/acme/tiny/tree/refs%2Fpr%2F4", "acme/tiny@refs/pr/4"),
        ("https://huggingface.co/acme/tiny/resolve/refs/pr/4/config.json", "acme/tiny@refs/pr/4"),
    ],
)
def test_hub_names(typed, name):
    reference = parse_reference(typed)
    assert isinstance(reference, HubReference)
    assert reference.name == name


def test_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "acme" / "tiny").mkdir(parents=True)
    assert parse_reference("acme/tiny") == LocalReference(tmp_path / "acme" / "tiny")
    assert parse_reference('"./模型 é"') == parse_reference("模型 é") == LocalReference(tmp_path / "模型 é")
    assert parse_reference("missing.argosmodel") == LocalReference(tmp_path / "missing.argosmodel")


@pytest.mark.parametrize(
    "typed",
    [
        " ",
        "https://example.com/a/b?token=secret",
        "https://huggingface.co/datasets/a/b",
        "hf_" + "secret" * 6,
        "\0",
    ],
)
def test_other_text_is_refused_without_repeating_it(typed):
    with pytest.raises(UsageError) as caught:
        parse_reference(typed)
    assert "secret" not in str(caught.value)


def test_the_recommendation_follows_memory_and_cores():
    assert recommended(memory=10**9).name == recommended(memory=3 * 10**9).name == STARTER
    ranked = [recommended(memory=gigabytes * 10**9, cores=16) for gigabytes in (3, 4, 16)]
    assert ranked[0].parameters < ranked[1].parameters < ranked[2].parameters
    assert [recommended(memory=10**11, cores=cores) for cores in (1, 2, 4)] == ranked
    for entry in read_catalogue():
        assert parse_reference(entry.name) == HubReference(entry.name)
        assert 2 <= round(entry.download_bytes / entry.parameters) <= 4
        assert recommended(entry.purpose).purpose == entry.purpose


def test_search_puts_usable_text_models_first(hub):
    def listed(name, model_type, *tags, task="text-generation"):
        return {"id": name, "config": {"model_type": model_type}, "tags": tags, "pipeline_tag": task}

    hub.listing = [
        listed("a/tiny-gguf", "llama", "gguf"),
        listed("a/tiny-mamba", "mamba", "safetensors"),
        listed("a/tiny-vision", "vit", "safetensors", task="image-classification"),
        listed("a/tiny", "llama", "safetensors", "license:mit")
        | {"safetensors": {"parameters": {}, "total": 9}},
        listed("a/tiny-ct2", None, "ctranslate2", task="translation"),
        listed("a/other", "llama", "safetensors"),
    ]
    hits = finish(search("tiny"))
    assert [(hit.name, hit.problem) for hit in hits] == [
        ("a/tiny", ""),
        ("a/tiny-ct2", ""),
        ("a/tiny-gguf", "GGUF only"),
        ("a/tiny-mamba", "unsupported architecture: mamba"),
    ]
    assert (hits[0].parameters, hits[0].licence) == (9, "mit")


def test_search_being_unavailable_points_elsewhere(hub):
    hub.faults["api"] = [403]
    with pytest.raises(WordlatheError, match=r"Search is unavailable.*catalogue"):
        finish(search("tiny"))


def test_pace_counts_only_new_bytes_and_shows_a_stall():
    now = 0
    pace = Pace(lambda: now)
    pace.update(Progress("Downloading", 500_000_000, 1_500_000_000, "bytes"))
    assert pace.describe() == "500 MB of 1.5 GB"
    now = 2
    pace.update(Progress("Downloading", 510_000_000, 1_500_000_000, "bytes"))
    assert pace.describe() == "510 MB of 1.5 GB · 5.0 MB/s · 3 min left"
    now = 10
    assert (pace.rate, pace.seconds_left) == (0, None)
    pace.update(Progress("Converting", 1, 4))
    assert pace.describe() == "25%"


def test_sizes_round_cleanly():
    assert [format_bytes(n) for n in (0, 999, 999_999, 9_990_000)] == ["0 B", "999 B", "1.0 MB", "10 MB"]

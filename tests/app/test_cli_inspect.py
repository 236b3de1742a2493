"""`wordlathe score`, `tokenize` and `tree`."""

import io
import json
from xml.etree import ElementTree

import pytest

from engine.inspection.tokenizers_for_tests import WORLD, train
from real_models import REFERENCE, SMOL, T5
from wordlathe_app.cli import main

(FERRY,) = (case for case in REFERENCE["score"] if case["model"] == SMOL)
EXACT = ("--compute-type", "float32")


@pytest.fixture
def run(stocked_home, capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def leaves(tree):
    assert isinstance(tree, str) or len(tree) == 2
    return [tree] if isinstance(tree, str) else leaves(tree[0]) + leaves(tree[1])


def test_score_reads_standard_input(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{FERRY['text']}\n".encode())))
    result = run("score", "-m", SMOL, *EXACT, "--json", "-")
    assert (result["compute_type"], result["ids"], result["log_probs"][0]) == ("float32", FERRY["ids"], None)
    assert result["log_probs"][1:] == pytest.approx(FERRY["log_probs_from_second_token"], abs=0.001)
    assert result["perplexity"] == pytest.approx(70.7, abs=0.1)
    assert result["most_surprising"][0]["word"] == "ferry"


def test_score_ranks_translations(run):
    source = "translate English to German: The house is small."
    table = run("score", "-m", T5, *EXACT, "--source", source, "Das Haus ist groß.", "Das Haus ist klein.")
    assert table.splitlines()[1].endswith("Das Haus ist klein.")


def test_tokenize(run):
    result = run("tokenize", "-m", SMOL, "--json", FERRY["text"])
    assert result["ids"] == FERRY["ids"] and result["pieces"][:2] == ["The", "Ġferry"]
    smol, t5 = run("tokenize", "-m", SMOL, "--versus", T5, "--json", WORLD)
    assert "byte" in smol["kinds"] and "unknown" in t5["kinds"] and t5["pieces"][-1] == "</s>"


def test_tokenize_a_bare_sentencepiece_model(run, tmp_path):
    lexicon, processor = train(tmp_path, byte_fallback=True)
    model = ("tokenize", "-m", lexicon.name)
    result = run(*model, "--json", WORLD)
    assert (result["ids"], result["pieces"]) == (
        processor.encode(WORLD),
        processor.encode(WORLD, out_type=str),
    )
    assert run(*model, "--dropout", 1, "--json", "the")["pieces"] == ["▁", "t", "h", "e"]
    assert run(*model, "--merges", "the").splitlines()[-1].startswith("▁the ")
    assert "'▁fine'" in run(*model, "--facts", "ﬁne")
    assert "▁Catherine" in run(*model, "--search", "catherine")
    (phrases := tmp_path / "phrases.txt").write_text("none\nof the\n")
    assert run(*model, "--phrases", phrases, "--json", "of the")["matches"] == [
        {"position": 0, "length": 2, "entry": 1, "phrase": "of the"}
    ]
    assert "--dropout" in run(*model, "--alpha", 0.1, "the", status=2)
    assert "0 to 1" in run(*model, "--dropout", 2, "the", status=2)


def test_tree(run):
    result = run(
        "tree", "-m", SMOL, *EXACT, "--json", "--phrase", "New York", "The old man left New York. 猫が好き"
    )
    assert leaves(result["tree"]) == ["The", "old", "man", "left", "New York", ".", "猫", "が", "好", "き"]
    assert "(left New_York)" in result["sentences"][0]["brackets"]
    drawing = ElementTree.fromstring(run("tree", "-m", T5, *EXACT, "--format", "svg", "Tea & cake"))
    assert [text.text for text in drawing.findall("{*}text")] == ["Tea", "&", "cake"]


@pytest.mark.parametrize("command", ["score", "tree"])
def test_an_empty_text_is_refused_before_any_model_is_fetched(run, command):
    assert "empty" in run(command, "-m", "./no-such-model", " ", status=2)

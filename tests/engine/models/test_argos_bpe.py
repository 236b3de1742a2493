"""Argos packages that split words with Moses and subword-nmt."""

import json

import pytest

from engine.models import tiny_models
from wordlathe_engine import Engine, Request, finish
from wordlathe_engine.text.moses_tokenizer import MosesBpeTokenizer
from wordlathe_engine.text.stream import StreamDecoder

PIECES = ["<unk>", "<s>", "</s>", "lo", "lo@@", "w@@", "er", "&quot;", ",", ".", "I", "&apos;@@", "m"]
MERGES = ["l o", "& q", "&q u", "&qu o", "&quo t", "& a", "&a p", "&ap o", "&apo s", "&apos ;"]
CODES = {
    "0.2": ["#version: 0.2", *MERGES, "l o</w>", "e r</w>", "&quot ;</w>"],
    "0.1": [*MERGES, "e r", "er </w>", "&quot ;"],
}


@pytest.fixture(params=CODES)
def tokenizer(request, tmp_path):
    (tmp_path / "bpe.model").write_text("\n".join(CODES[request.param]) + "\n")
    return MosesBpeTokenizer(tmp_path / "bpe.model", PIECES, "en")


def test_words_are_normalised_split_and_joined_again(tokenizer):
    ids = tokenizer.encode("I’m “lower” lo.")
    assert " ".join(PIECES[token] for token in ids) == "I &apos;@@ m &quot; lo@@ w@@ er &quot; lo ."
    assert tokenizer.decode(ids) == 'I\'m "lower" lo.'
    assert tokenizer.unknown_id in tokenizer.encode("猫")


def test_streamed_text_equals_the_whole(tokenizer):
    ids, stream = tokenizer.encode('I\'m "lower" lo, "lo" I.'), StreamDecoder(tokenizer)
    assert "".join(map(stream.push, ids)) + stream.flush() == tokenizer.decode(ids)


def test_such_a_package_installs_and_runs(library, tmp_path):
    changes = {
        "en_de/sentencepiece.model": None,
        "en_de/bpe.model": "#version: 0.2\nb c\n",
        "en_de/metadata.json": json.dumps({"from_code": "es", "to_code": "en"}),
    }
    with Engine(library) as engine:
        finish(engine.load(str(tiny_models.argos_package(tmp_path / "es_en.argosmodel", changes))))
        options = {"max_length": 3, "min_length": 3, "suppress_sequences": ["<s>"], "disable_unk": True}
        run = engine.run(Request("a  a", options))
    assert (run.prompt_ids, run.outputs[0].text) == ([3, 3], "a a a")

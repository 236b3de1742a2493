"""Tokenizers, streaming and stop strings."""

import io
import json

import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st

from wordlathe_engine.text.sentencepiece_tokenizer import SentencePieceTokenizer
from wordlathe_engine.text.stream import StopScanner, StreamDecoder
from wordlathe_engine.text.vocabulary import read_vocabulary

CORPUS = ["the quick brown fox jumps over the lazy dog", "pack my box with five dozen liquor jugs"] * 20


def trained(folder, model_type):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        model_type=model_type,
        vocab_size=300,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    (path := folder / "模型 é.model").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return SentencePieceTokenizer(path, [processor.id_to_piece(at) for at in range(len(processor))], [])


@pytest.fixture(scope="module", params=["byte-level", "bpe", "unigram"])
def tokenizer(request, tmp_path_factory):
    if request.param == "byte-level":
        return request.getfixturevalue("smol").loaded.text.target
    return trained(tmp_path_factory.mktemp("tokenizer"), request.param)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(text=st.text("猫🦊ж é\n the dog", min_size=1, max_size=30), cut=st.integers(0, 40))
def test_streamed_text_equals_a_one_shot_decode_wherever_the_prompt_ends(tokenizer, text, cut):
    ids = tokenizer.encode(f"fox {text}")
    assert tokenizer.decode(ids) == f"fox {text}"
    decoder = StreamDecoder(tokenizer, ids[:cut])
    frames = [decoder.push(token) for token in ids[cut:]]
    assert "\ufffd" not in "".join(frames)
    assert tokenizer.decode(ids[:cut]).rstrip("\ufffd") + "".join(frames) + decoder.flush() == f"fox {text}"


def test_markers_are_markers_or_text_as_asked(tokenizer):
    marker, id = next(
        (marker, id) for marker, id in tokenizer.specials.items() if marker in ("</s>", "<|im_end|>")
    )
    assert id in tokenizer.encode(f"a{marker}")
    assert tokenizer.decode(tokenizer.encode(f"a{marker}")) == f"a{marker}"
    literal = tokenizer.encode_literally(f"a{marker}b")
    assert id not in literal and tokenizer.decode(literal) == f"a{marker}b"
    assert tokenizer.unknown_id is None


def test_a_word_is_spelled_with_and_without_its_space(tokenizer):
    start = tokenizer.encode("(")
    assert {tokenizer.decode(start + ids) for ids in tokenizer.spellings("dog")} >= {"(dog", "( dog"}


@pytest.mark.parametrize("text", ["es jump", " jumps", "\n\nNext"])
def test_text_that_is_continued_gains_no_space(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode("the fox") + tokenizer.encode_joined(text)) == f"the fox{text}"


def test_both_of_t5s_tokenizer_files_agree(t5):
    folder, from_json = t5.loaded.model.folder, t5.loaded.text.source
    from_model = SentencePieceTokenizer(folder / "spiece.model", from_json.pieces, ["<extra_id_0>"])
    text = "Grüße aus Zürich,  twice. 🦊 and 猫猫"
    assert from_model.encode(text) == from_json.encode(text)
    assert from_model.decode(from_model.encode(text)) == from_json.decode(from_json.encode(text))
    assert from_model.unreadable(text) == from_json.unreadable(text) == ["🦊", "猫猫"]
    assert 1 not in from_json.encode_literally("a </s> b")


@pytest.mark.parametrize(
    ("pieces", "shown", "found"),
    [
        (["Go. E", "ND", " N", "OW and more"], ["Go. ", "", "", "", ""], True),
        (["The ", "END"], ["The ", "", "END"], False),
        (["END", " END", " NOW"], ["", "END ", "", ""], True),
    ],
)
def test_no_part_of_a_stop_string_shows(pieces, shown, found):
    scanner = StopScanner(["END NOW"])
    assert [*map(scanner.push, pieces), scanner.flush()] == shown
    assert scanner.found == found


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_text_vocabularies_keep_unusual_pieces(tmp_path, ending):
    pieces = ["<unk>", "\x85", "\u2028", "▁a"]
    (tmp_path / "shared_vocabulary.txt").write_bytes((ending.join(pieces) + ending).encode())
    assert read_vocabulary(tmp_path, "source") == pieces
    (tmp_path / "vocabulary.json").write_text(json.dumps(["\n"]))
    assert read_vocabulary(tmp_path, "target") == ["\n"]

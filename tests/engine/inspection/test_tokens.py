"""Opening tokenizers, and what they say about a text and about themselves."""

import shutil

import pytest
from hypothesis import example, given, settings

from engine.inspection.tokenizers_for_tests import AWKWARD, PROSE, WORLD, opened, real, train
from engine.models.fixtures import hub
from real_models import SMOL, T5
from wordlathe_engine import UsageError, WordlatheError, finish

__all__ = ["hub"]
PROPERTY = settings(deadline=None, max_examples=150, database=None)
BPE_MODELS = {
    "plain": {},
    "bytes and symbols": {"byte_fallback": True, "user_defined_symbols": ["<x>", "her"]},
    "unused": {"unused_every": 3},
    "ties, raw spaces": {"tied": True, "add_dummy_prefix": False, "remove_extra_whitespaces": False},
}


@pytest.fixture(scope="module", params=BPE_MODELS)
def bpe(request, tmp_path_factory):
    return train(tmp_path_factory.mktemp("bpe"), **BPE_MODELS[request.param])


def covered(tokens):
    return [tokens.text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def pieces(lexicon, tokens):
    return [lexicon.tokenizer.pieces[token] for token in tokens.ids]


@PROPERTY
@given(text=AWKWARD)
def test_the_trace_ends_in_the_librarys_own_pieces(bpe, text):
    lexicon, processor = bpe
    assert lexicon.trace(text)[-1].symbols == processor.encode(text, out_type=str)


@PROPERTY
@given(text=AWKWARD)
def test_a_byte_level_trace_ends_in_the_librarys_own_pieces(text):
    lexicon = real(SMOL)
    steps = lexicon.trace(text)
    assert steps[-1].symbols == pieces(lexicon, lexicon.tokenize(text))
    assert all(step.changed for step in steps[1:])


@PROPERTY
@given(text=AWKWARD.filter(lambda text: "</s>" not in text))
@example(text="ｶﾞe\u0301ethe")
def test_spans_cover_what_sentencepieces_own_offsets_do(bpe, text):
    lexicon, processor = bpe
    tokens, own = lexicon.tokenize(text), processor.encode_as_offset_mapping(text)
    assert tokens.ids == own["ids"]
    for ours, piece, (start, end) in zip(covered(tokens), own["pieces"], own["offsets"], strict=True):
        if piece.strip("▁").isascii() and text[start:end].strip() == piece.strip("▁"):
            assert piece.strip("▁") in ours and len(ours.strip()) <= len(piece) + 1
    assert "".join(text.split()) == "".join(
        char
        for at, char in enumerate(text)
        if ((tokens.starts <= at) & (at < tokens.ends)).any() and not char.isspace()
    )


def test_the_trace_explains_ties_symbols_and_unused_pieces(tmp_path):
    def explanations(word, **how):
        return " ".join(step.explanation for step in train(tmp_path, **how)[0].trace(word))

    assert "leftmost" in explanations("thethe")
    assert "never merge: her" in explanations("there", user_defined_symbols=["her"])
    assert "split again" in explanations("Catherine", unused_every=1)


def test_bytes_of_one_character_share_its_span():
    tokens = real(SMOL).tokenize("a🦊 b\x04c")
    assert covered(tokens) == ["a", "🦊", "🦊", "🦊", " b", "c"]  # This vocabulary has no token for \x04.
    assert [real(SMOL).kinds[token] for token in tokens.ids[:2]] == ["normal", "byte"]
    world = real(SMOL).tokenize(WORLD)
    bounds = world.clusters()
    assert "".join(map(world.piece_of_text, bounds[:-1], bounds[1:], strict=True)) == WORLD


def test_normalized_and_unknown_text_is_mapped_back():
    tokens = real(T5).tokenize("the  ﬁne 猫🦊x cafe\u0301")
    assert pieces(real(T5), tokens) == ["▁the", "▁fine", "▁", "<unk>", "x", "▁café", "</s>"]
    assert [part.strip() for part in covered(tokens)] == ["the", "ﬁne", "", "猫🦊", "x", "cafe\u0301", ""]


def test_a_megabyte_stays_aligned_to_its_end():
    text = (PROSE + WORLD + "\n") * 57 + "the end"
    for lexicon in (real(SMOL), real(T5)):
        tokens = lexicon.tokenize(text, framed=False)
        assert tokens.piece_of_text(len(tokens.ids) - 2, len(tokens.ids)).strip() == "the end"


def test_facts_of_a_trained_model(tmp_path):
    lexicon, processor = train(
        tmp_path,
        7,
        byte_fallback=True,
        user_defined_symbols=["<x>"],
        bos_id=-1,
        normalization_rule_name="nmt_nfkc_cf",
        add_dummy_prefix=False,
    )
    facts = lexicon.facts
    assert (facts.algorithm, facts.normalizer, facts.byte_fallback) == ("BPE", "nmt_nfkc_cf", True)
    assert (facts.unk_id, facts.bos_id, facts.eos_id, facts.pad_id) == (0, None, 2, None)
    assert (facts.dummy_prefix, facts.removes_extra_whitespace, facts.escapes_whitespace) == (
        False,
        True,
        True,
    )
    assert lexicon.normalize("Ａ  ﬁ") == "a▁fi"
    assert set(lexicon.kinds) == {"normal", "control", "user-defined", "byte", "unknown", "unused"}
    assert lexicon.scores == [processor.get_score(token) for token in range(600)]


def test_facts_of_real_models():
    t5, smol = real(T5).facts, real(SMOL).facts
    assert (t5.algorithm, t5.unk_id, t5.bos_id, t5.eos_id, t5.pad_id, t5.dummy_prefix) == (
        "unigram",
        2,
        None,
        1,
        0,
        True,
    )
    assert real(T5).normalize("ﬁne 猫") == "▁fine▁猫"
    assert (smol.algorithm, smol.byte_level, smol.normalizer, smol.dummy_prefix) == (
        "BPE",
        True,
        "none",
        False,
    )


def test_search_finds_pieces_text_ids_and_kinds():
    lexicon = real(SMOL)
    assert lexicon.tokenizer.label(lexicon.search("Harbour")[0]).strip().lower() == "harbour"
    assert lexicon.tokenizer.ids["Ã©"] in lexicon.search("é")
    assert lexicon.search("504")[0] == 504
    assert lexicon.search("control")[:3] == [0, 1, 2]


def test_dropout_runs_from_the_usual_tokens_to_single_characters(tmp_path):
    text = "Catherine was wonderfully fond of the country"
    for lexicon in (train(tmp_path)[0], real(SMOL)):
        usual = lexicon.tokenize(text)
        assert lexicon.tokenize(text, 0).ids == usual.ids
        assert {len(piece) for piece in pieces(lexicon, lexicon.tokenize(text, 1))} == {1}
        assert lexicon.tokenize(text, 1e-9).ids == usual.ids
        samples = {tuple(lexicon.tokenize(text, 0.3).ids) for _ in range(8)}
        assert len(samples) > 1 and {lexicon.tokenizer.decode(ids) for ids in samples} == {text}
    assert (
        real(SMOL).tokenizer.decode(real(SMOL).tokenize(WORLD + "<|im_end|>", 0.5).ids)
        == WORLD + "<|im_end|>"
    )


def test_unigram_sampling_with_and_without_the_sentencepiece_file(library, tmp_path):
    text = "The wonderful library closes"
    shutil.copy(finish(library.prepare(T5, "source")).folder / "tokenizer.json", tmp_path)
    for lexicon in (real(T5), opened(tmp_path / "tokenizer.json")):
        samples = {tuple(lexicon.tokenize(text, 0.1, framed=False).ids) for _ in range(8)}
        assert len(samples) > 1 and {lexicon.tokenizer.decode(ids) for ids in samples} == {text}
    with pytest.raises(UsageError, match="no merges"):
        real(T5).trace("word")


def test_a_hub_id_fetches_the_tokenizer_alone_and_once(hub, library, tmp_path):
    (folder := tmp_path / "published").mkdir()
    shutil.copy(finish(library.prepare(T5, "source")).folder / "spiece.model", folder)
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    (folder / "model.safetensors").write_bytes(b"weights")
    hub.publish("owner/name", folder)
    assert opened("owner/name").tokenize("The library").ids == [37, 3595, 1]
    assert hub.downloads("spiece.model") and not hub.downloads("model.safetensors")
    hub.requests.clear()
    assert opened("owner/name").algorithm == "unigram" and not hub.requests
    with pytest.raises(WordlatheError, match="not found"):
        opened("owner/other")


@pytest.mark.parametrize("name", ["a.model", "tokenizer.json"])
@pytest.mark.parametrize("content", [b"", b"{}", b"not a tokenizer"])
def test_other_files_are_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(WordlatheError, match=f"{name} cannot be read as a tokenizer"):
        opened(tmp_path / name)

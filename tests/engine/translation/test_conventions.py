"""The families whose real weights are too large for tests, on tiny models with their vocabularies."""

import io
import json
import zipfile

import numpy as np
import pytest
import sentencepiece
from ctranslate2.specs import TransformerSpec, model_spec

from real_models import FLAN, FLOAT32, INT8
from wordlathe_engine import Engine, finish
from wordlathe_engine.documents.languages import language_data
from wordlathe_engine.models.catalogue import read_catalogue
from wordlathe_engine.progress import Cancel
from wordlathe_engine.translation import decoding
from wordlathe_engine.translation.conventions import PairUnavailable, choose_direction, read_convention
from wordlathe_engine.translation.translate import translate

WIDTH = 16


def train(text, symbols=()):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([text]),
        model_writer=(stream := io.BytesIO()),
        model_type="bpe",
        vocab_size=200,
        hard_vocab_limit=False,
        user_defined_symbols=list(symbols),
        minloglevel=2,
    )
    return stream.getvalue()


def write_model(folder, tokens, adds_end=False):
    spec, random = TransformerSpec.from_config(num_layers=1, num_heads=2), np.random.default_rng(0)
    letters = [start + letter for letter in "theca" for start in ("", "▁")]
    pieces = ["<unk>", "<s>", "</s>", "▁the", "▁cat", "▁die", "▁Katze", "▁", *letters, *tokens]

    def fill(layer, path, value):
        rows = {"self_attention/linear_0": 3, "/attention/linear_1": 2}
        if value is None and path.endswith("weight"):
            multiple = next((n for name, n in rows.items() if name in path), 1)
            count = len(pieces) if "embeddings" in path or "projection" in path else multiple * WIDTH
            layer.weight = random.normal(0, 0.1, (count, WIDTH)).astype(np.float32)
        elif value is None:
            setattr(layer, path.rpartition("/")[2], np.ones(WIDTH, np.float32))

    model_spec.visit_spec(spec, fill)
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.add_source_eos = adds_end
    spec.validate()
    spec.optimize()
    folder.mkdir()
    spec.save(str(folder))
    return folder


@pytest.fixture
def sent(monkeypatch):
    """Translates "the cat", and gives the source and the forced start that reached the model."""
    items, run = [], decoding.run_batch
    monkeypatch.setattr(
        decoding, "run_batch", lambda loaded, batch, *rest: items.extend(batch) or run(loaded, batch, *rest)
    )
    with Engine() as engine:

        def send(path, source, target):
            loaded = finish(engine.load(str(path), FLOAT32))
            direction = choose_direction(loaded, read_convention(loaded), source, target)
            list(translate(*engine.ready(), ["the cat"], "text", direction, {"max_length": 2}, Cancel()))
            return tuple(
                " ".join(side.pieces[token] for token in ids)
                for side, ids in (
                    (loaded.text.source, items[-1].prompt.ids),
                    (loaded.text.target, items[-1].prompt.target_start),
                )
            )

        yield send


def hugging_face_model(folder, tokens, files, **config):
    write_model(folder, tokens)
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "</s>", **config}))
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def marian(folder, tokens, **config):
    files = {"source.spm": train("the cat"), "target.spm": train("die Katze")}
    return hugging_face_model(folder, tokens, files, **config)


def test_m2m100_and_nllb_name_both_languages(tmp_path, sent):
    files = {"sentencepiece.bpe.model": train("the cat die Katze")}
    m2m = hugging_face_model(tmp_path / "a", ["__en__", "__de__"], files)
    assert sent(m2m, "English", "German") == ("__en__ ▁the ▁cat </s>", "__de__")
    nllb = hugging_face_model(tmp_path / "b", ["eng_Latn", "arb_Arab", "zho_Hans", "zho_Hant"], files)
    assert sent(nllb, "en", "Arabic") == ("eng_Latn ▁the ▁cat </s>", "arb_Arab")
    assert [sent(nllb, "en", code)[1] for code in ("Chinese", "zh-Hant")] == ["zho_Hans", "zho_Hant"]


def test_marian_with_one_pair_and_with_several(tmp_path, sent):
    single = marian(tmp_path / "a", [], source_lang="en", target_lang="de")
    assert sent(single, "", "") == ("▁the ▁cat </s>", "")
    with pytest.raises(PairUnavailable, match="cannot translate English into French"):
        sent(single, "en", "fr")
    several = marian(tmp_path / "b", [">>fra<<", ">>pt_BR<<"], source_lang="en", target_lang="ROMANCE")
    assert sent(several, "en", "French") == (">>fra<< ▁the ▁cat </s>", "")


def test_madlad_needs_only_the_target(tmp_path, sent):
    tokens = ["<2de>", "<2no>", "<2zh>", "<2zh_Hant>"]
    folder = hugging_face_model(
        tmp_path / "a", tokens, {"spiece.model": train("the cat", tokens)}, additional_special_tokens=tokens
    )
    assert sent(folder, "", "de") == ("<2de> ▁the ▁cat </s>", "")
    assert [sent(folder, "", code)[0].split()[0] for code in ("nb", "zh-Hans", "zh-TW")] == tokens[1:]


def test_an_argos_package_states_its_pair_and_prefix(tmp_path, sent):
    model = write_model(tmp_path / "model", ["__de__"], adds_end=True)
    with zipfile.ZipFile(package := tmp_path / "en_de.argosmodel", "w") as archive:
        for file in model.iterdir():
            archive.write(file, f"en_de/model/{file.name}")
        archive.writestr("en_de/sentencepiece.model", train("the cat die Katze"))
        metadata = {"from_code": "en", "to_code": "de", "target_prefix": "__de__"}
        archive.writestr("en_de/metadata.json", json.dumps(metadata))
    assert sent(package, "", "") == ("▁the ▁cat", "__de__")
    with pytest.raises(PairUnavailable):
        sent(package, "de", "en")


def test_an_instruction_model_prefers_whole_texts(engine):
    convention = read_convention(finish(engine.load(FLAN, INT8)))
    assert convention.prefers_tasks and convention.translates


def test_the_suggested_models_are_in_the_catalogue():
    listed = {entry.name for entry in read_catalogue() if entry.purpose == "translation"}
    assert {model["name"] for model in language_data()["models"]} <= listed

"""Small SentencePiece models, trained on the spot, and real tokenizers opened without their weights."""

import io
from functools import cache

import sentencepiece
from hypothesis import strategies
from sentencepiece import sentencepiece_model_pb2

from real_models import DATA, LIBRARY
from wordlathe_engine import finish
from wordlathe_engine.inspection.opening import model_lexicon, open_lexicon
from wordlathe_engine.models.library import Library

PROSE = (DATA / "prose/northanger-abbey.txt").read_text(encoding="utf-8")
WORLD = "猫が好きです。 🦊👩‍🚀 שלום עולם مرحبا café"
_PARTS = "the|and|Catherine|her|ing|ll|<x>|</s>|ﬁ|ｶﾞ|é|e\u0301|½|¨|猫|🦊|ж|ש|，|a|e|h|l|t|.|1| |  |\n|\xa0"
AWKWARD = strategies.lists(strategies.sampled_from(_PARTS.split("|")), max_size=14).map("".join)


def train(folder, unused_every=0, tied=False, **settings):
    """Writes a model and opens it. Returns the lexicon and the library's own processor."""
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(PROSE.splitlines()),
        model_writer=written,
        **{"vocab_size": 600, "model_type": "bpe", "minloglevel": 2, **settings},
    )
    model = sentencepiece_model_pb2.ModelProto.FromString(written.getvalue())
    for number, entry in enumerate(model.pieces):
        if entry.type == entry.NORMAL and len(entry.piece) > 1:
            entry.score = entry.score // 100 if tied else entry.score
            if unused_every and number % unused_every == 0:
                entry.type = entry.UNUSED
    path = folder / "模型 é.model"
    path.write_bytes(model.SerializeToString())
    return opened(path), sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())


def opened(reference):
    return finish(open_lexicon(str(reference), Library()))


@cache
def real(name):
    return model_lexicon(finish(Library(LIBRARY).prepare(name, "source")))

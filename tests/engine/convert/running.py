"""Converting a checkpoint and reading logits from the result."""

import json
import shutil

import ctranslate2
import numpy as np

from wordlathe_engine.models.convert import convert


def converted(source, target, precision="source"):
    target.mkdir(parents=True)
    convert(source, target, precision, report=lambda progress: None)
    for file in source.glob("*.json"):
        if file.name != "config.json":
            shutil.copy(file, target)
    return target


def load(folder, compute_type="float32"):
    kind = ctranslate2.Generator if (folder / "vocabulary.json").exists() else ctranslate2.Translator
    return kind(str(folder), compute_type=compute_type, intra_threads=1)


def vocabulary(folder):
    return json.loads(next(folder.glob("*vocabulary.json")).read_text())


def logits_of(model, pieces, ids, source=None):
    """One row for each of `ids`: what the model expects after it."""
    if isinstance(model, ctranslate2.Generator):
        return np.array(model.forward_batch([ids]))[0]
    (result,) = model.translate_batch(
        [[pieces[token] for token in source]],
        target_prefix=[[pieces[token] for token in ids]],
        beam_size=1,
        min_decoding_length=0,
        max_decoding_length=len(ids) + 1,
        return_logits_vocab=True,
    )
    return np.array([np.array(row) for row in result.logits[0]])[1:]

"""A random one-layer model, so that a device can be tried before any real model is installed."""

import tempfile
from pathlib import Path

import numpy as np
from ctranslate2.specs import TransformerDecoderModelSpec

from wordlathe_engine.backends.ctranslate2.devices import open_model
from wordlathe_engine.backends.ctranslate2.faults import NATIVE_ERRORS, explain_run
from wordlathe_engine.backends.interface import Load
from wordlathe_engine.models.model import Model

_WIDTH = 32
_PIECES = ["<unk>", "<s>", "</s>", *(f"piece{number}" for number in range(3, _WIDTH))]


def run_sample_model(device: str, index: int) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _save(folder)
        model = Model("the test model", None, "decoder", Path(folder), "int8", None)
        native, _ = open_model(Load(model, "ctranslate2", device, index, "auto", 1), _PIECES[-1])
        try:
            native.score_batch([_PIECES])
        except NATIVE_ERRORS as error:
            raise explain_run(error) from error


def _save(folder: str) -> None:
    spec = TransformerDecoderModelSpec.from_config(num_layers=1, num_heads=2)
    decoder, random = spec.decoder, np.random.default_rng(0)
    attention, ffn = decoder.layer[0].self_attention, decoder.layer[0].ffn
    for part in (decoder, attention, ffn):
        part.layer_norm.gamma = np.ones(_WIDTH, np.float32)
        part.layer_norm.beta = np.zeros(_WIDTH, np.float32)
    for matrix in (decoder.embeddings, decoder.projection, *attention.linear, ffn.linear_0, ffn.linear_1):
        rows = 3 * _WIDTH if matrix is attention.linear[0] else _WIDTH
        matrix.weight = random.normal(0, 0.1, (rows, _WIDTH)).astype(np.float32)
    spec.register_vocabulary(_PIECES)
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(folder)

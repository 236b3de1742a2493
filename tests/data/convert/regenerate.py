"""Record transformers' view of each tiny checkpoint, and a sample of its logits for each real one.

Needs torch and transformers (the records are from 2.13.0 and 5.27.1), and nothing of Wordlathe's:

python tests/data/convert/regenerate.py
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.numpy import load_file

sys.path.insert(0, str(Path(__file__).parents[2]))
from engine.convert import tiny_models as tiny
from engine.convert.real_models import REAL_MODELS, SAMPLED_COLUMNS, SENTENCE, fetch


def loader_for(config):
    return (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )


@torch.no_grad()
def logits_of(model, ids, source_ids):
    if not model.config.is_encoder_decoder:
        return model(torch.tensor([ids])).logits[0].numpy()
    target = torch.tensor([[model.config.decoder_start_token_id, *ids]])
    return model(torch.tensor([source_ids]), decoder_input_ids=target).logits[0, 1:].numpy()


def record_real(name):
    folder = fetch(name)
    model = loader_for(transformers.AutoConfig.from_pretrained(folder)).from_pretrained(
        folder, dtype=torch.float32
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    source_ids = tokenizer(SENTENCE).input_ids
    ids = source_ids[:-1]
    np.savez_compressed(
        tiny.DATA / f"real-{name.split('/')[1]}.npz",
        source_ids=source_ids,
        source_pieces=tokenizer.convert_ids_to_tokens(source_ids),
        logits=logits_of(model, ids, source_ids)[:, SAMPLED_COLUMNS],
    )


def record(case, values, scratch):
    config = transformers.AutoConfig.from_pretrained(tiny.write_checkpoint(scratch / "config", values, {}))
    loader = loader_for(config)
    loader.from_config(config).save_pretrained(scratch / "blank")
    shapes = {name: array.shape for name, array in load_file(scratch / "blank" / "model.safetensors").items()}
    if (
        values.get("tie_word_embeddings") is False
    ):  # transformers no longer makes an untied T5, but loads one.
        shapes["lm_head.weight"] = shapes["shared.weight"]
    folder = tiny.write_checkpoint(scratch / "model", values, tiny.random_weights(shapes))
    model, loading = loader.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
    )
    assert not any(loading.values()), loading
    logits = logits_of(model, tiny.text_ids(case), tiny.source_ids())[-tiny.KEPT_POSITIONS :]
    np.savez_compressed(tiny.DATA / f"{case}.npz", shapes=json.dumps(shapes), logits=logits)


if __name__ == "__main__":
    for case, values in tiny.CONFIGS.items():
        with tempfile.TemporaryDirectory() as scratch:
            record(case, values, Path(scratch))
    for name in REAL_MODELS:
        record_real(name)

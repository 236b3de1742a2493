"""Record transformers' view of each tiny checkpoint. Needs torch and transformers (made with 2.13.0 and 5.27.1).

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


def record(case, values, scratch):
    config = transformers.AutoConfig.from_pretrained(tiny.write_checkpoint(scratch / "config", values, {}))
    loader = (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )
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
    ids = tiny.text_ids(case)
    with torch.no_grad():
        if config.is_encoder_decoder:
            target = torch.tensor([[config.decoder_start_token_id, *ids]])
            output = model(torch.tensor([tiny.source_ids()]), decoder_input_ids=target)
        else:
            output = model(torch.tensor([ids]))
    logits = output.logits[0, -tiny.KEPT_POSITIONS :].numpy()
    np.savez_compressed(tiny.DATA / f"{case}.npz", shapes=json.dumps(shapes), logits=logits)


if __name__ == "__main__":
    for case, values in tiny.CONFIGS.items():
        with tempfile.TemporaryDirectory() as scratch:
            record(case, values, Path(scratch))
        print(case)

"""Small random models in each format that the library takes."""

import json
import zipfile

import numpy as np
from safetensors.numpy import save_file

from wordlathe_engine.models.convert import convert

WIDTH, POSITIONS = 32, 256
CONFIG = {
    "model_type": "gpt2",
    "n_embd": WIDTH,
    "n_head": 2,
    "n_layer": 1,
    "n_positions": POSITIONS,
    "vocab_size": 257,
    "bos_token_id": 256,
    "eos_token_id": 256,
}


def checkpoint(folder, seed=0, shards=1, **config):
    """A one-layer GPT-2 over bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    shapes = {"wte.weight": (257, WIDTH), "wpe.weight": (POSITIONS, WIDTH)}
    for norm in ("ln_f", "h.0.ln_1", "h.0.ln_2"):
        shapes |= {f"{norm}.weight": (WIDTH,), f"{norm}.bias": (WIDTH,)}
    for name, inputs, outputs in [
        ("attn.c_attn", 1, 3),
        ("attn.c_proj", 1, 1),
        ("mlp.c_fc", 1, 4),
        ("mlp.c_proj", 4, 1),
    ]:
        shapes[f"h.0.{name}.weight"] = (inputs * WIDTH, outputs * WIDTH)
        shapes[f"h.0.{name}.bias"] = (outputs * WIDTH,)
    random = np.random.default_rng(seed)
    tensors = {name: random.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}
    if shards == 1:
        save_file(tensors, folder / "model.safetensors")
    else:
        places = {
            name: f"model-{i % shards + 1:05}-of-{shards:05}.safetensors" for i, name in enumerate(tensors)
        }
        for shard in set(places.values()):
            save_file({name: tensors[name] for name in places if places[name] == shard}, folder / shard)
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    (folder / "tokenizer.json").write_text(json.dumps(_byte_tokenizer()))
    return folder


def preconverted(folder, precision="int8"):
    source = checkpoint(folder.with_name(f"{folder.name} source"))
    folder.mkdir()
    convert(source, folder, precision, report=lambda _: None)
    (folder / "tokenizer.json").write_bytes((source / "tokenizer.json").read_bytes())
    return folder


def translator(folder):
    """An encoder-decoder with no position table, written by CTranslate2 itself."""
    from ctranslate2.specs import TransformerSpec

    spec = TransformerSpec.from_config(num_layers=1, num_heads=2)
    random = np.random.default_rng(0)

    def fill(linear, rows, columns=WIDTH):
        linear.weight = random.normal(0, 0.1, (rows, columns)).astype(np.float32)

    def norm(layer):
        layer.layer_norm.gamma, layer.layer_norm.beta = (
            np.ones(WIDTH, np.float32),
            np.zeros(WIDTH, np.float32),
        )

    for table in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        fill(table, 4)
    for stack in (spec.encoder, spec.decoder):
        layer = stack.layer[0]
        blocks = [(layer.self_attention, (3, 1))] + (
            [(layer.attention, (1, 2, 1))] if stack is spec.decoder else []
        )
        for attention, multiples in blocks:
            norm(attention)
            for linear, multiple in zip(attention.linear, multiples, strict=True):
                fill(linear, multiple * WIDTH)
        for part in (stack, layer.ffn):
            norm(part)
        fill(layer.ffn.linear_0, WIDTH)
        fill(layer.ffn.linear_1, WIDTH)
    spec.register_source_vocabulary(["<unk>", "<s>", "</s>", "a"])
    spec.register_target_vocabulary(["<unk>", "<s>", "</s>", "a"])
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))
    return folder


def argos_package(path, changes=None):
    """`changes` adds members, or leaves out those set to None."""
    model = translator(path.with_suffix(".unpacked"))
    members = {f"en_de/model/{file.name}": file.read_bytes() for file in model.iterdir()}
    members |= {
        "en_de/sentencepiece.model": b"pieces",
        "en_de/metadata.json": json.dumps({"from_code": "en", "to_code": "de"}),
        "en_de/stanza/en/tokenize/ewt.pt": b"a pickle",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | (changes or {})).items():
            if content is not None:
                archive.writestr(name, content)
    return path


def _byte_tokenizer():
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    pieces = [chr(code) for code in (*printable, *range(256, 256 + 256 - len(printable)))]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": 256, "content": "<|endoftext|>", "special": True, **flags}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {piece: i for i, piece in enumerate(pieces)}, "merges": []},
    }

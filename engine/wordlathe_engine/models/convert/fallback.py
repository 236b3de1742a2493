"""Other architectures, through CTranslate2's own converter. It needs the `convert` extra."""

import json
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_json
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.model import ModelKind, Precision

# The text generators that it has a loader for and that transformers runs without a repository's own code.
# Asking it would mean importing PyTorch.
KINDS: dict[str, ModelKind] = {
    "bloom": "decoder",
    "codegen": "decoder",
    "falcon": "decoder",
    "gemma": "decoder",
    "gemma4": "decoder",
    "gemma4_text": "decoder",
    "gpt_bigcode": "decoder",
    "gpt_neox": "decoder",
    "gptj": "decoder",
    "mbart": "encoder-decoder",
    "opt": "decoder",
    "pegasus": "encoder-decoder",
    "phi": "decoder",
    "qwen3_5": "decoder",
    "qwen3_5_text": "decoder",
    "t5gemma": "encoder-decoder",
    "umt5": "encoder-decoder",
}


def kind_of(config: Config) -> ModelKind:
    """Refuses a model that cannot be converted here and now."""
    family = config.text("model_type")
    if family not in KINDS:
        raise WordlatheError(
            f"The architecture “{family}” is not supported.",
            "Choose a Llama, Mistral, Qwen, Gemma, Phi-3, GPT-2, T5, BART, Marian, M2M100 or NLLB model.",
        )
    if not (find_spec("torch") and find_spec("transformers")):
        raise WordlatheError(
            f"The architecture “{family}” can be converted only with PyTorch and transformers.",
            'Run pip install ".[convert]" in Wordlathe\'s folder, or choose a copy in CTranslate2 format.',
        )
    return KINDS[family]


def context_length(config: Config) -> int | None:
    text = config.section("text_config") if config.has("text_config") else config
    return next((text.size(key) for key in ("max_position_embeddings", "n_positions") if text.has(key)), None)


def convert(config: Config, source: Path, target: Path, precision: Precision) -> None:
    kind = kind_of(config)
    from ctranslate2.converters import TransformersConverter

    from wordlathe_engine.models.convert.checkpoint import weight_files

    class SafetensorsOnly(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            # float32 holds every stored type exactly; the type that the config names may not.
            options |= {"use_safetensors": True, "local_files_only": True, "output_loading_info": True}
            model, loading = model_class.from_pretrained(path, **options | {"dtype": "float32"})
            if missing := sorted(loading["missing_keys"]):  # transformers fills them with random numbers.
                raise ValueError(f"the weights lack {missing[0]}")
            return model

        def load_tokenizer(self, tokenizer_class: Any, path: str, **options: Any) -> Any:
            return tokenizer_class.from_pretrained(path, local_files_only=True, trust_remote_code=False)

    config.refuse("transformers_weights")  # It names another file to load, which may be a pickle.
    if any(file.suffix != ".safetensors" for file in weight_files(source)):
        raise WordlatheError(
            "The model's index lists weights that are not safetensors.", "Choose another copy."
        )
    # The converter insists on making its folder itself.
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        output = Path(scratch, "model")
        try:
            converter = SafetensorsOnly(str(source), trust_remote_code=False)
            converter.convert(str(output), quantization="int8" if precision == "int8" else None)
        except Exception as error:
            if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
                raise
            raise WordlatheError(
                f"CTranslate2's converter could not convert this model: {error}",
                "Check that its files are complete, or choose another model.",
            ) from error
        for file in output.iterdir():
            file.rename(target / file.name)
    if kind == "encoder-decoder":
        settings = read_json(target / "config.json") | {"add_source_bos": False, "add_source_eos": False}
        (target / "config.json").write_text(json.dumps(settings, indent=2), encoding="utf-8")

"""Other architectures, through CTranslate2's own converter.

It runs in a Python environment of its own, because transformers and Wordlathe need different major versions
of `tokenizers`.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families import READERS
from wordlathe_engine.models.model import ModelKind, Precision
from wordlathe_engine.paths import home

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

PYTHON_VARIABLE = "WORDLATHE_CONVERTER_PYTHON"

# Text rather than a module, since the other environment cannot import this package.
_PROGRAM = """
import os, sys, threading

source, output, precision = sys.argv[1:]
parent = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # On Windows, NumPy's import hangs while standard input is read.
threading.Thread(target=lambda: (os.read(parent, 1), os._exit(1)), daemon=True).start()

import ctranslate2, numpy, torch

torch.set_grad_enabled(False)  # A result that keeps its graph keeps the whole model in memory.

class Converter(ctranslate2.converters.TransformersConverter):
    expected = None

    def load_model(self, model_class, path, **options):
        options.update(use_safetensors=True, dtype=torch.float32, attn_implementation="eager")
        model, loading = model_class.from_pretrained(path, output_loading_info=True, **options)
        if loading["missing_keys"]:  # transformers has filled them with random numbers.
            raise ValueError(f"the weights lack {min(loading['missing_keys'])}")
        if precision == "source" and not model.config.is_encoder_decoder:
            self.expected = model(torch.tensor([ids])).logits.log_softmax(-1)
        return model

ids = list(range(4, 36))
try:
    converter = Converter(source, trust_remote_code=False)
    converter.convert(output, quantization="int8" if precision == "int8" else None)
    if (expected := converter.expected) is not None:
        logits = ctranslate2.Generator(output, compute_type="float32").forward_batch([ids])
        actual = torch.tensor(numpy.array(logits)).log_softmax(-1)
        if not (expected.exp() * (expected - actual)).sum(-1).mean() < 0.001:
            raise ValueError("the result does not give the original's logits, so a feature was lost")
except Exception as error:
    print("\\n" + ascii(" ".join(str(error).split()) or type(error).__name__)[1:-1], flush=True)
    os._exit(1)
os._exit(0)
"""


def converter_python() -> Path:
    """Where the other environment's interpreter is, or should be put."""
    default = home() / "converter" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    return Path(os.environ.get(PYTHON_VARIABLE) or default).expanduser()


def kind_of(config: Config) -> ModelKind:
    """Refuses a model that cannot be converted here and now."""
    family = config.text("model_type")
    if family not in KINDS:
        has_experts = any(map(config.has, ("num_experts", "num_local_experts", "n_routed_experts")))
        why = ": it is a mixture of experts, and only dense models run here" if has_experts else ""
        raise WordlatheError(
            f"The architecture “{family}” is not supported{why}.",
            f"Choose a model from the catalogue, or one whose model_type is one of: {', '.join(READERS)}.",
        )
    if not (python := converter_python()).is_file():
        raise WordlatheError(
            f"The architecture “{family}” can be converted only with PyTorch and transformers.",
            "Choose a copy in CTranslate2 format, or install them apart from Wordlathe with: "
            f'python -m venv "{python.parent.parent}" and then '
            f'"{python}" -m pip install ctranslate2 torch transformers sentencepiece',
        )
    return KINDS[family]


def context_length(config: Config) -> int | None:
    text = config.section("text_config") if config.has("text_config") else config
    return next((text.size(key) for key in ("max_position_embeddings", "n_positions") if text.has(key)), None)


def convert(config: Config, source: Path, target: Path, precision: Precision) -> None:
    from wordlathe_engine.models.convert.checkpoint import weight_files

    kind_of(config)
    config.refuse("transformers_weights")  # It names another file to load, which may be a pickle.
    weight_files(source)
    # The converter insists on making its folder itself.
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        output = Path(scratch, "model")
        with subprocess.Popen(
            [converter_python(), "-I", "-c", _PROGRAM, source.absolute(), output, precision],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"HF_HUB_OFFLINE": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            assert process.stdout
            lines = process.stdout.read().decode(errors="replace").strip().splitlines()
            process.wait()
        if process.returncode:
            reason = lines[-1] if lines and process.returncode == 1 else f"status {process.returncode}"
            raise WordlatheError(
                f"CTranslate2's converter could not convert this model: {reason.rstrip('.')}.",
                "Check that its files are complete and that there is free memory, or choose another model.",
            )
        for file in output.iterdir():
            file.rename(target / file.name)

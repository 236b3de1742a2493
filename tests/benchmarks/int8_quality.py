"""Stock and conditioned int8 against float32, on prose that nothing was tuned on.

python tests/benchmarks/int8_quality.py [--words N] [--methods stock,conditioned,step] [MODEL ...]
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from engine.convert.real_models import PROSE, fetch
from engine.convert.running import converted
from wordlathe_engine.backends.int8_check import compare

METHODS = {"stock": "ctranslate2", "conditioned": "ctranslate2", "step": "step"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["HuggingFaceTB/SmolLM2-360M-Instruct"])
    parser.add_argument("--words", type=int, help="use only the start of the text")
    parser.add_argument("--methods", type=lambda text: text.split(","), default=list(METHODS))
    arguments = parser.parse_args()
    text = " ".join(PROSE.read_text(encoding="utf-8").split(" ")[: arguments.words])
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as scratch:
            exact, conditioned = (converted(fetch(name), Path(scratch, p), p) for p in ("source", "int8"))
            # Loading source weights as int8 quantizes them just as the official converter does.
            for method in arguments.methods:
                folder, backend = exact if method == "stock" else conditioned, METHODS[method]
                quality = compare(folder, exact, text, backend, report=lambda progress: None, window=512)
                print(
                    f"{name}, {method}: {quality.tokens} tokens, mean KL {quality.mean_kl:.4f}, "
                    f"same top token {quality.top_token_agreement:.1%}, perplexity "
                    f"{quality.source_perplexity:.2f} to {quality.int8_perplexity:.2f} "
                    f"({quality.perplexity_rise:+.1%})",
                    flush=True,
                )


if __name__ == "__main__":
    main()

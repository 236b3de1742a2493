"""Runs the speed benchmarks in turn: `python tests/benchmarks [--llama-python P --gguf FILE]`."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
TAKE_ARGUMENTS = (
    "peers",
    "drafting",
    "formats",
    "memory",
    "cases",
    "server",
    "chat",
    "tuning",
    "window",
    "commands",
    "pages",
)
TAKE_NONE = ("translation", "translation_memory", "glossary", "attachments", "phrases")

failed = []
for name in (*TAKE_ARGUMENTS, *TAKE_NONE):
    print(f"\n== {name}", flush=True)
    if subprocess.call(
        [sys.executable, HERE / f"{name}.py", *(sys.argv[1:] if name in TAKE_ARGUMENTS else ())]
    ):
        failed.append(name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)

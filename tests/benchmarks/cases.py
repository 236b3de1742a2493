"""Many cases behind one system prompt, against an earlier release and against llama.cpp case by case.

    python tests/benchmarks/cases.py [--llama-python P --gguf FILE]

WORDLATHE_EARLIER names a checkout of the earlier release, and WORDLATHE_CASES how many cases to run.
Each side has its model loaded, reads the system prompt afresh, and writes 8 tokens a case, greedily.
"""

import csv
import os
import sys
from contextlib import ExitStack
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path

from side_by_side import Peer, loaded_engine, prose_of, report, run_parts

from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.running import exact_prompt
from wordlathe_engine.comparison.sweep import Cell, Sweep

CASES, SYSTEM_TOKENS, NEW_TOKENS = int(os.environ.get("WORDLATHE_CASES", "100")), 300, 8


def tickets():
    """No two start alike, so that only the system prompt is shared."""
    rows = csv.DictReader(
        (files("wordlathe_resources") / "examples" / "tickets.csv").read_text("utf-8").splitlines()
    )
    return [f"{1000 + 37 * at}: {row['ticket']}" for at, row in enumerate(islice(cycle(rows), CASES))]


def behind_a_system_prompt(arguments):
    texts = tickets()
    with loaded_engine(arguments) as engine:
        systems = [prose_of(engine, SYSTEM_TOKENS, skip=7 * number) for number in range(arguments.rounds)]
        sweeps = (Sweep("", [*map(Case, texts)], chat=True, system=system) for system in systems)
        prompts = [
            [exact_prompt(engine.loaded, sweep, Cell(0, at, 0)).text for at in range(CASES)]
            for sweep in sweeps
        ]
    checkouts = {
        "Wordlathe": Path(__file__).parents[2],
        "the earlier release": os.environ.get("WORDLATHE_EARLIER"),
    }
    with ExitStack() as stack:
        measures = {}
        for name, checkout in checkouts.items():
            if checkout:
                peer = stack.enter_context(Peer(sys.executable, "cases_peer.py", arguments.model))
                peer("start", checkout=str(checkout))
                measures[name] = lambda n, peer=peer: peer(
                    "sweep", system=systems[n], texts=texts, tokens=NEW_TOKENS
                )
        if arguments.gguf:
            llama = stack.enter_context(Peer(arguments.llama_python, "cases_peer.py", arguments.gguf))
            llama("start_llama")
            measures["llama.cpp"] = lambda n: llama("case_by_case", prompts=prompts[n], tokens=NEW_TOKENS)
        report(f"{CASES} cases behind a {SYSTEM_TOKENS}-token system prompt", arguments.rounds, measures)


if __name__ == "__main__":
    run_parts(__doc__, behind_a_system_prompt)

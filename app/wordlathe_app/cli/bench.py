"""`wordlathe bench`."""

import argparse
from dataclasses import asdict

from wordlathe_app.cli.flags import add_model_flags, given
from wordlathe_app.cli.output import notify, print_json, print_table, show_progress, write
from wordlathe_engine.engine import Engine
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.speed import SAMPLES, Figure, run_bench


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="time it N times (default: 3)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_model_flags(parser)


def run(args: argparse.Namespace) -> None:
    with Engine() as engine:
        result = show_progress(run_bench(engine, args.model, given(args, LOAD_OPTIONS), args.rounds))
    for note in result.notes:
        notify(note)
    if args.json:
        print_json(asdict(result))
        return
    threads = f"{result.threads} thread{'s' * (result.threads > 1)}"
    where = "CUDA" if result.device == "cuda" else f"{result.processor}, {threads} (tuning: {result.tuning})"
    write(f"{result.model} in {result.compute_type} on {where}\n\n")
    rows = [
        ("Load", f"{result.load_s:.2f} s", "measured once"),
        _row("First token", result.first_token_s, "s", 3),
        _row("One stream", result.stream_tokens_per_s, "tokens/s", 1),
        _row(f"Reading {result.prompt_tokens} tokens", result.reading_tokens_per_s, "tokens/s", 0),
        _row(f"{SAMPLES} samples together", result.samples_tokens_per_s, "tokens/s", 1),
    ]
    print_table(("WORK", "MEDIAN", f"RANGE OF {result.rounds}"), rows)


def _row(work: str, figure: Figure, unit: str, places: int) -> tuple[str, str, str]:
    return work, f"{figure.median:.{places}f} {unit}", f"{figure.low:.{places}f} to {figure.high:.{places}f}"

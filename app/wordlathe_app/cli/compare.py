"""`wordlathe compare`."""

import argparse
import json
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.interrupt import interrupt_as_cancel
from wordlathe_app.cli.output import notify, print_json, print_table, show_progress, write
from wordlathe_app.cli.recording import save_or_warn
from wordlathe_engine.comparison.axes import MODEL, parse_axis
from wordlathe_engine.comparison.cases import Case, read_cases
from wordlathe_engine.comparison.metrics import METRICS, show_metric
from wordlathe_engine.comparison.running import CellEnded, run_sweep
from wordlathe_engine.comparison.sweep import Sweep, presets_named_by
from wordlathe_engine.comparison.table import Table
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.files import write_atomically
from wordlathe_engine.history.records import Contents, Document, new_id, title_from
from wordlathe_engine.history.store import History
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.limits import check_prompt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("prompt", nargs="?", metavar="PROMPT", help="the text, or - to read standard input")
    source.add_argument("--prompts", type=Path, metavar="FILE", help="a .txt, .csv or .jsonl file of prompts")
    flags.add_model_flags(parser)
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="an option, preset or model, and values such as 0.5,1 or 1..8 or 0.2..1.4:0.4",
    )
    parser.add_argument("--samples", type=int, default=1, metavar="N", help="how often to sample each cell")
    parser.add_argument(
        "--reference", default="", metavar="TEXT", help="the right answer to PROMPT, for chrF"
    )
    flags.add_chat_flags(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="also write a new .csv or .json file"
    )
    parser.add_argument("--json", action="store_true", help="print the runs as a JSON list")
    flags.add_history_flag(parser)
    flags.add_generation_flags(parser)


def run(args: argparse.Namespace) -> None:
    flags.check_chat_flags(args)
    if args.output:
        flags.require_new_file(args.output)
    if args.prompts and args.reference:
        raise UsageError(
            "--reference goes with one PROMPT.", "Put references in the file's reference column."
        )
    cases = (
        read_cases(args.prompts) if args.prompts else [Case(flags.read_input(args.prompt), args.reference)]
    )
    check_prompt(cases[0].prompt, args.system)
    axes = [parse_axis(*vary.partition("=")[::2]) for vary in args.vary]
    options, settings = flags.chosen_options(args), flags.given(args, LOAD_OPTIONS)
    sweep = Sweep(
        args.model,
        cases,
        axes,
        options | settings,
        presets_named_by(axes),
        args.samples,
        args.chat,
        args.system,
    )
    runs: dict[str, Run] = {}
    with Engine() as engine, History() as history:
        if not any(axis.name in (MODEL, *(option.name for option in LOAD_OPTIONS)) for axis in axes):
            loaded = flags.load_model(engine, args.model, settings)
            sweep = replace(
                sweep,
                model=loaded.model.name,
                options={**flags.with_default_preset(args, loaded, options), **settings},
            )
        table = Table(sweep)
        with interrupt_as_cancel() as cancel:
            show_progress(_fill(table, runs, engine, None if args.no_history else history, cancel))

    print_json(table.to_json(runs)) if args.json else _print(table)
    if args.output:
        as_json = args.output.suffix.lower() == ".json"
        write_atomically(
            args.output, json.dumps(table.to_json(runs), ensure_ascii=False) if as_json else table.to_csv()
        )
    for notice in dict.fromkeys(notice for result in table.results.values() for notice in result.notices):
        notify(notice)
    if cancel.is_set():
        raise Cancelled
    if not runs:
        raise WordlatheError(f"No cell could run. {next(iter(table.results.values())).problem}")


def _fill(
    table: Table, runs: dict[str, Run], engine: Engine, history: History | None, cancel: Cancel
) -> Generator[Progress, None, None]:
    sweep = table.sweep
    document = Document("compare", title_from(sweep.cases[0].prompt), table.state())
    is_saving = history is not None and save_or_warn(history, Contents(document, table.case_parts()))
    for event in run_sweep(engine, sweep, cancel):
        if isinstance(event, Progress):
            yield event
        elif isinstance(event, CellEnded):
            new = {new_id(): event.run} if event.run else {}
            runs |= new
            part = table.add(event, next(iter(new), None))
            is_saving = (
                is_saving and history is not None and save_or_warn(history, Contents(document, [part], new))
            )
            yield Progress(f"Running {sweep.size:,} cells", len(table.results), sweep.size)


def _print(table: Table) -> None:
    for cell in (cell for cell in table.sweep.cells if cell in table.results):
        result = table.results[cell]
        same = f" (the same as {table.label(result.same_as)})" if result.same_as else ""
        write(f"--- {table.label(cell)}{same} ---\n{result.text_or_problem}\n")
    summaries = table.summaries()
    names = [name for name in METRICS if any(name in summary.metrics for summary in summaries)]
    rows = (
        [
            summary.label,
            *(
                show_metric(name, summary.metrics[name].mean) if name in summary.metrics else ""
                for name in names
            ),
        ]
        for summary in summaries
    )
    write("\n")
    print_table(["Setting", *(METRICS[name][0] for name in names)], rows)

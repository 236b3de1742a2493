"""`wordlathe compare`."""

import argparse
from pathlib import Path

from wordlathe_app.cli import flags, sweeps
from wordlathe_app.cli.output import OutputFile, notify, print_json, print_table, write
from wordlathe_engine.comparison import (
    METRICS,
    OTHER,
    ResultTable,
    conclusion,
    confusion,
    export,
    field_counts,
    run_sweep,
    show_metric,
    standings,
)
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError
from wordlathe_engine.history import History
from wordlathe_engine.options import LOAD_OPTIONS

_MOST_LABELS_PRINTED = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("prompt", nargs="?", metavar="PROMPT", help="the text, or - to read standard input")
    source.add_argument("--prompts", metavar="FILE", help=sweeps.PROMPTS_HELP)
    parser.add_argument("--reference", default="", metavar="TEXT", help="the right answer to PROMPT")
    sweeps.add_sweep_flags(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="also write a new .csv or .json file"
    )
    parser.add_argument("--json", action="store_true", help="print the runs as a JSON list")
    flags.add_generation_flags(parser)


def run(args: argparse.Namespace) -> None:
    output = OutputFile(args.output) if args.output else None
    if args.prompts and args.reference:
        raise UsageError(
            "--reference goes with one PROMPT.", "Put references in the file's reference column."
        )
    sweep, loading = sweeps.sweep_from(args), flags.given(args, LOAD_OPTIONS)
    with Engine() as engine, History() as history:
        if all((each.model, each.loading) == (sweep.model, loading) for each in sweep.settings):
            sweep = sweeps.with_loaded_model(args, engine, sweep)
        job = sweeps.RecordedSweep(args, engine, history, sweep)
        job.run(lambda engine, table, cancel: run_sweep(engine, table.sweep, cancel, table.remaining()))

    table = job.table
    try:
        if output and not job.was_stopped:
            output.write(export.as_file(output.path, table, job.runs))
        elif output and table.results:  # Its own name stays free for the same command to finish.
            partial = output.write_beside(export.as_file(output.path, table, job.runs), "partial")
            notify(f"The finished cells are in {partial}.")
    finally:  # A full disk must not cost the results.
        print_json(export.as_records(table, job.runs)) if args.json else _print(table)
    if job.was_stopped:
        raise Cancelled
    job.refuse_if_nothing_ran()


def _print(table: ResultTable) -> None:
    for cell, result in sorted(table.results.items(), key=lambda entry: entry[0]):
        same = f" (the same as {table.label(result.same_as)})" if result.same_as else ""
        write(f"--- {table.label(cell)}{same} ---\n{result.text_or_problem}\n")
        if result.verdict and not (result.verdict.passed or result.problem):
            reference = table.sweep.cases[cell.case].reference
            write(f"[{result.outcome}.{reference and f' Expected: {reference}'}]\n")
    write("\n")
    _print_leaderboard(table)
    summaries = table.summaries()
    names = [name for name in METRICS if any(name in summary.metrics for summary in summaries)]
    rows = (
        [
            each.label,
            *(show_metric(name, each.metrics[name].mean) if name in each.metrics else "" for name in names),
        ]
        for each in summaries
    )
    print_table(["Setting", *(METRICS[name][0] for name in names)], rows)


def _print_leaderboard(table: ResultTable) -> None:
    ranked, labels = standings(table), table.sweep.labels
    if not ranked or len(table.sweep.cases) == 1:
        return
    rows = (
        [
            each.label,
            f"{each.passed} of {each.checked}",
            "{:.0%} to {:.0%}".format(*each.interval),
            f"{each.lead.verdict}: {each.lead.evidence}" if each.lead else "(baseline)" * (len(ranked) > 1),
        ]
        for each in ranked
    )
    print_table(["Leaderboard", "Passed", "95% interval", "Against the baseline" * (len(ranked) > 1)], rows)
    write(f"\n{conclusion(table, ranked)}\n\n")
    if fields := field_counts(table, ranked[0].setting):
        print_table(
            ["Field", "Right"], ([name, "{} of {}".format(*counts)] for name, counts in fields.items())
        )
        write("\n")
    elif 0 < len(labels) <= _MOST_LABELS_PRINTED:
        counts = confusion(table, ranked[0].setting)
        matrix = ([expected, *(counts[expected, given] for given in (*labels, OTHER))] for expected in labels)
        print_table(["Expected \\ given", *labels, "(other)"], matrix)
        write("\n")

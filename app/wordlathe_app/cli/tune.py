"""`wordlathe tune`."""

import argparse

from wordlathe_app.cli import flags, sweeps
from wordlathe_app.cli.output import notify, print_json, print_table, write
from wordlathe_engine.comparison import (
    DEFAULT_BUDGET_S,
    SYSTEM,
    TEMPLATE,
    SearchOutcome,
    as_search,
    check_budget,
    outcome_of,
    run_search,
    search_standings,
    suggestions,
)
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.history import History
from wordlathe_engine.options import Presets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prompts", required=True, metavar="FILE", help=sweeps.PROMPTS_HELP)
    sweeps.add_sweep_flags(parser)
    parser.add_argument(
        "--budget",
        type=float,
        default=DEFAULT_BUDGET_S,
        metavar="SECONDS",
        help=f"the most time to take once the model is loaded; {DEFAULT_BUDGET_S} by default",
    )
    parser.add_argument("--save-preset", metavar="NAME", help="save the winner, in place of any of that name")
    parser.add_argument("--json", action="store_true", help="print the winner and its figures as JSON")
    flags.add_generation_flags(parser)


def run(args: argparse.Namespace) -> None:
    name = None if args.save_preset is None else Presets().check_name(args.save_preset)
    sweep = sweeps.sweep_from(args, check_budget(args.budget))
    with Engine() as engine, History() as history:
        sweep = sweeps.with_loaded_model(args, engine, sweep)
        assert engine.loaded
        is_told_what_to_try = any(axis.name not in (SYSTEM, TEMPLATE) for axis in sweep.axes)
        offered = [] if is_told_what_to_try else suggestions(sweep, engine.loaded)
        if offered:
            notify(f"With no --vary, it tries these: {'; '.join(each.description for each in offered)}.")
        job = sweeps.RecordedSweep(args, engine, history, as_search(sweep, [each.axis for each in offered]))
        job.run(run_search)

    if (finding := outcome_of(job.table)) is None:
        raise Cancelled
    job.refuse_if_nothing_ran()
    if finding.start is None:
        raise WordlatheError(f"{finding.headline}.", "Raise --budget, or lower --max-length.")
    winner = job.table.sweep.settings[finding.winner]
    if name:
        Presets().save(finding.as_preset(name))
        notify(f"Saved {'the winner' if finding.is_improved else 'the start'} as the preset {name}.")
        if winner.loading:
            notify(f"A preset holds no load options, so pass these yourself: {', '.join(winner.loading)}.")
    print_json({"id": job.recorder.id, **finding.to_json()}) if args.json else _print(finding)


def _print(finding: SearchOutcome) -> None:
    rows = ([each.label, f"{each.passed} of {each.checked}"] for each in search_standings(finding.table))
    print_table(["Setting", "Passed in the search"], rows)
    write(f"\n{finding.headline}. {finding.explanation}\n")

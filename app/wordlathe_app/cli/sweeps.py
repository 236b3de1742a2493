"""What `compare` and `tune` share: the flags that describe a sweep, and running one as history records it."""

import argparse
import json
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import notify, show_progress
from wordlathe_app.cli.preset import named_preset
from wordlathe_app.cli.recording import Recorder
from wordlathe_app.interrupt import interrupt_as_cancel
from wordlathe_engine.comparison import (
    CHECKS,
    DEFAULT_MIN_CHRF,
    CaseTable,
    CellEnded,
    Loading,
    ResultTable,
    SearchEvent,
    SearchState,
    Sweep,
    SweepPlan,
    parse_axis,
    read_case_table,
    stored,
    text_or_file,
)
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history import Document, History, new_id
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.tasks import Run
from wordlathe_engine.text import places

PROMPTS_HELP = "a table of cases (.csv, .tsv, .jsonl, .json), or a text file with a prompt a line"


def add_sweep_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_encoding_flag(parser)
    flags.add_model_flags(parser, required=False)
    repeatable = {
        "--template": ("TEXT", "the prompt, with {column} places, or @FILE; repeat it for variants"),
        "--system": ("TEXT", "the system prompt of a chat, or @FILE; repeat it for variants"),
        "--reference-column": ("NAME", "the column of right answers; several make one JSON object"),
        "--vary": (
            "NAME=VALUES",
            "an option, preset, model, chat or format, and values such as 0.5,1 or 1..8 or 0.2..1.4:0.4",
        ),
    }
    for flag, (metavar, help_text) in repeatable.items():
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help_text)
    parser.add_argument("--chat", action="store_true", help="send the prompt as a chat message")
    parser.add_argument(
        "--check", choices=CHECKS, help="what makes a result right; by default, what suits the references"
    )
    parser.add_argument("--pattern", default="", metavar="REGEX", help="for --check regex, one for all cases")
    parser.add_argument(
        "--min-chrf", type=float, default=DEFAULT_MIN_CHRF, metavar="X", help="what passes --check chrf"
    )
    parser.add_argument("--samples", type=int, default=1, metavar="N", help="how often to sample each cell")
    parser.add_argument("--restart", action="store_true", help="do not carry on from an unfinished run")
    flags.add_history_flag(parser)


def sweep_from(args: argparse.Namespace, budget_s: float = 0) -> Sweep:
    """Call it before loading, so that a mistake is reported at once."""
    preset, decoding = named_preset(args), flags.list_decoding(args)
    templates = [text_or_file(text, decoding) for text in args.template] or [preset.template]
    systems = [text_or_file(text, decoding) for text in args.system] or [preset.system]
    if args.prompts:
        wanted = [*args.reference_column, *(name for template in templates for name in places(template))]
        table = read_case_table(Path(args.prompts), args.decoding, wanted)
    elif args.reference_column:
        raise UsageError("--reference-column goes with --prompts.", "For one PROMPT, use --reference.")
    else:
        table = CaseTable.of_one(flags.read_input(args.prompt, args.decoding), args.reference)
    plan = SweepPlan(
        preset.model,
        table,
        templates,
        systems,
        args.chat or preset.chat,
        args.reference_column or None,
        args.check,
        args.pattern,
        args.min_chrf,
        [parse_axis(name, typed, decoding) for name, _, typed in (vary.partition("=") for vary in args.vary)],
        flags.chosen_options(args) | flags.given(args, LOAD_OPTIONS),
        args.samples,
    )
    return plan.sweep(budget_s)


def with_loaded_model(args: argparse.Namespace, engine: Engine, sweep: Sweep) -> Sweep:
    loaded = flags.load_model(engine, sweep.model, flags.given(args, LOAD_OPTIONS))
    options = dict(flags.with_default_preset(args, loaded, sweep.options))
    return replace(sweep, model=loaded.model.name, options=options)


class RecordedSweep:
    """It starts from the cells of the same command's unfinished run, if history has one."""

    def __init__(self, args: argparse.Namespace, engine: Engine, history: History, sweep: Sweep) -> None:
        self.table = ResultTable(sweep)
        self.runs: dict[str, Run] = {}
        self.was_stopped = False
        self._engine = engine
        job = [
            stored.definition_of(sweep) | {"seed": None, "budget_s": bool(sweep.budget_s)},
            [*map(vars, sweep.cases)],
            engine.loaded and engine.loaded.model.revision,
        ]
        document = Document("compare", stored.title_of(sweep), stored.state_of(self.table))
        self.recorder = Recorder(
            None if args.no_history else history,
            document,
            job=json.dumps(job, sort_keys=True),
            restart=args.restart,
        )
        if not self._carry_on():
            self.recorder.save(stored.case_parts(sweep), state=stored.state_of(self.table))

    def run(self, start: Callable[[Engine, ResultTable, Cancel], Generator[SearchEvent]]) -> None:
        with interrupt_as_cancel() as cancel:
            show_progress(self._record(start(self._engine, self.table, cancel)))
        self.was_stopped = cancel.is_set() and not self.table.is_complete
        if not self.was_stopped:
            self.recorder.finish()
        for notice in self.table.notices():
            notify(notice)

    def refuse_if_nothing_ran(self) -> None:
        if self.table.results and not self.runs:
            raise WordlatheError(f"No cell could run. {next(iter(self.table.results.values())).problem}")

    def _carry_on(self) -> bool:
        earlier = self.recorder.earlier
        try:
            kept = earlier and stored.table_from(earlier)
        except DamagedRecord as error:
            raise WordlatheError(error.cause, "Start afresh with --restart.") from None
        if not (earlier and kept):
            return False
        self.table = ResultTable(replace(self.table.sweep, seed=kept.sweep.seed))
        self.table.results, self.table.search, self.runs = kept.results, kept.search, dict(earlier.runs)
        notify(f"Carrying on from {len(kept.results):,} finished cells in history. --restart starts afresh.")
        return True

    def _record(self, events: Generator[SearchEvent]) -> Generator[Progress]:
        table = self.table
        with closing(events):
            for event in events:
                if isinstance(event, Loading):
                    yield event.progress
                elif isinstance(event, SearchState):
                    table.search = event
                    self.recorder.save([], state=stored.state_of(table))
                    if event.stage:
                        yield Progress(event.stage)
                elif isinstance(event, CellEnded):
                    new = {new_id(): event.run} if event.run else {}
                    self.runs |= new
                    table.add(event, next(iter(new), None))
                    self.recorder.save([stored.cell_part(table, event.cell)], new)
                    if not table.search:
                        size = table.sweep.size
                        yield Progress(f"Running {size:,} cells", len(table.results), size)

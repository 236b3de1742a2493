"""`wordlathe history`."""

import argparse
import time
from dataclasses import asdict
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import OutputFile, notify, print_json, print_outputs, print_table, write
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import History, exchange, rescue_history, to_markdown
from wordlathe_engine.models import Library
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.reproduction import as_command, as_python
from wordlathe_engine.tasks import Finished


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="list entries, newest first")
    listing.add_argument("words", nargs="*", metavar="WORD", help="only entries that contain all of these")
    listing.add_argument("--limit", type=int, default=-1, metavar="N", help="only the newest N")
    show = actions.add_parser("show", help="print an entry and list its runs")
    replay = actions.add_parser("replay", help="run an entry's newest run again, or a run by its own id")
    export = actions.add_parser("export", help="write an entry as Markdown or JSON")
    rename = actions.add_parser("rename", help="change an entry's title")
    delete = actions.add_parser("delete", help="erase an entry")
    for action in (show, replay, export, rename, delete):
        action.add_argument("id", metavar="ID")
    for action in (listing, show, replay, export):
        action.add_argument("--json", action="store_true", help="print JSON")
    rename.add_argument("title", metavar="TITLE")
    export.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a new file; JSON if it ends in .json"
    )
    export.add_argument(
        "--code", choices=("python", "command"), help="instead, code that repeats the newest run"
    )
    flags.add_option_flags(replay, LOAD_OPTIONS)
    actions.add_parser("import", help="add an entry from exported JSON").add_argument(
        "file", type=Path, metavar="FILE"
    )
    actions.add_parser("rescue", help="move a damaged history aside, and keep what can be read of it")


def run(args: argparse.Namespace) -> None:
    with History() as history:
        match args.action:
            case "list":
                _list(history, args)
            case "show":
                _show(history, args)
            case "replay":
                _replay(history, args)
            case "export":
                _export(history, args)
            case "rename":
                history.rename(args.id, args.title)
            case "delete":
                history.delete(args.id)
            case "import":
                write(exchange.import_file(history, args.file).id + "\n")
            case "rescue":
                notify(str(rescue_history(history)))


def _list(history: History, args: argparse.Namespace) -> None:
    found = history.find(" ".join(args.words), args.limit)
    if args.json:
        print_json([asdict(listing) for listing in found])
    elif found:
        rows = (
            (each.id, time.strftime("%Y-%m-%d %H:%M", time.localtime(each.updated)), each.kind, each.title)
            for each in found
        )
        print_table(("ID", "CHANGED", "KIND", "TITLE"), rows)
    else:
        notify("Nothing matches." if args.words else "History is empty.")


def _show(history: History, args: argparse.Namespace) -> None:
    contents = history.read(args.id)
    if args.json:
        print_json(exchange.to_record(contents))
        return
    write(to_markdown(contents))
    if contents.runs:
        write("\n")
        rows = (
            (
                id,
                run.model,
                f"{run.device} {run.compute_type}",
                run.options.get("seed", ""),
                run.outputs[0].stop_reason,
            )
            for id, run in contents.runs.items()
        )
        print_table(("RUN", "MODEL", "ON", "SEED", "STOPPED"), rows)


def _replay(history: History, args: argparse.Namespace) -> None:
    recorded = history.read_run(args.id)
    settings = {
        "backend": recorded.backend,
        "device": recorded.device,
        "compute_type": recorded.compute_type,
    } | flags.given(args, LOAD_OPTIONS)
    with Engine() as engine:
        flags.load_model(engine, recorded.model, settings)
        (again,) = (event.run for event in engine.replay(recorded) if isinstance(event, Finished))
    if args.json:
        print_json(again.to_json())
    else:
        print_outputs(again)
    if not recorded.is_reproduced_by(again):
        raise WordlatheError(
            "The tokens differ from the recorded ones.",
            "A run repeats only on the same processor, compute type and CTranslate2 release.",
        )
    notify("The tokens are the recorded ones.")


def _export(history: History, args: argparse.Namespace) -> None:
    as_json = args.json or (args.output and args.output.suffix.lower() == ".json")
    if args.code == "python":
        text = as_python(Library(), history.read_run(args.id))
    elif args.code == "command":
        text = as_command(Library(), history.read_run(args.id), args.id) + "\n"
    else:
        text = (exchange.to_json if as_json else to_markdown)(history.read(args.id))
    if args.output is None:
        write(text)
    else:
        OutputFile(args.output).write(text)

"""`wordlathe models`."""

import argparse
from dataclasses import asdict
from typing import Any

from wordlathe_app.cli.output import notify, print_json, print_table, show_progress, write
from wordlathe_engine.models import (
    InstallPlan,
    Library,
    Precision,
    format_bytes,
    hub,
    is_quick,
    parse_reference,
    read_catalogue,
    recommended,
    tokens_per_s,
)
from wordlathe_engine.runner import tuning
from wordlathe_engine.speed import BUDGET_S, find_fastest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="list the installed models")
    suggest = actions.add_parser("catalogue", help="list good models, and whether they fit this computer")
    search = actions.add_parser("search", help="search Hugging Face")
    pull = actions.add_parser("pull", help="fetch and convert a model")
    check = actions.add_parser("check", help="measure how much int8 changes a model")
    tune = actions.add_parser("optimize", help="find and remember the fastest settings for this processor")
    free = actions.add_parser("free", help="delete a model's original download but keep it usable")
    remove = actions.add_parser("remove", help="delete what was fetched or made for a model")
    search.add_argument("words", nargs="+", metavar="WORD", help="part of a model's name")
    search.add_argument("--limit", type=int, default=20, metavar="N", help="show at most N (default: 20)")
    pull.add_argument(
        "model", metavar="MODEL", help="a Hugging Face id or address, a folder or an .argosmodel"
    )
    for action in (pull, tune):
        action.add_argument(
            "--precision",
            choices=("auto", "int8", "source"),
            default="auto",
            help="which weights (default: int8 where it is faithful)",
        )
    pull.add_argument("--dry-run", action="store_true", help="say what it would take, and fetch no weights")
    tune.add_argument(
        "--seconds",
        type=float,
        default=BUDGET_S,
        help=f"begin no round after this long (default: {BUDGET_S})",
    )
    tune.add_argument("--forget", action="store_true", help="forget what was measured for this model")
    for action in (check, tune, free, remove):
        action.add_argument("model", metavar="MODEL", help="a name from `wordlathe models list`")
    for action in (listing, suggest, search, pull, check, tune, free, remove):
        action.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    library = Library()
    match args.action:
        case "list":
            _list(library, args)
        case "catalogue":
            _catalogue(library, args)
        case "search":
            _search(args)
        case "pull":
            _pull(library, args)
        case "check":
            quality = show_progress(library.check_quality(args.model))
            verdict = {"acceptable": quality.acceptable, "summary": quality.summary}
            _answer(args, asdict(quality) | verdict, quality.summary)
        case "optimize":
            _optimize(library, args)
        case "free":
            freed = library.free_original(args.model)
            nothing = "Nothing to free: Wordlathe holds no original download of this model."
            _answer(args, {"freed_bytes": freed}, f"Freed {format_bytes(freed)}." if freed else nothing)
        case "remove":
            left, freed = library.left_by_removal(args.model), library.remove(args.model)
            if left:
                notify(left)
            _answer(args, {"freed_bytes": freed}, f"Removed {args.model} and freed {format_bytes(freed)}.")


def _answer(args: argparse.Namespace, document: object, text: str) -> None:
    if args.json:
        print_json(document)
    else:
        write(f"{text}\n")


def _list(library: Library, args: argparse.Namespace) -> None:
    models = library.installed()
    if args.json:
        print_json([asdict(model) for model in models])
    elif models:
        rows = (
            (
                model.name,
                model.kind,
                ", ".join(model.precisions),
                format_bytes(model.disk_bytes),
                format_bytes(model.original_bytes) if model.original_bytes else "-",
            )
            for model in models
        )
        print_table(("MODEL", "KIND", "WEIGHTS", "ON DISK", "CAN FREE"), rows)
    else:
        notify("No model is installed. `wordlathe models catalogue` lists good ones.")
    for unfinished in library.unfinished():
        size = format_bytes(unfinished.disk_bytes)
        state = (
            "no longer there: put it back" if unfinished.is_missing else f"not ready and holds {size}: pull"
        )
        notify(f"{unfinished.name} is {state} or remove it.")


def _catalogue(library: Library, args: argparse.Namespace) -> None:
    installed = {model.name.lower() for model in library.installed()}
    entries: list[dict[str, Any]] = [
        asdict(entry)
        | {
            "memory_bytes": entry.memory_bytes,
            "fits": entry.fits(),
            "tokens_per_s": tokens_per_s(entry),
            "quick": is_quick(entry),
            "recommended": entry.fits() and entry == recommended(entry.purpose),
            "installed": entry.name.lower() in installed,
        }
        for entry in read_catalogue()
    ]
    if args.json:
        print_json(entries)
        return
    rows = (
        (
            entry["name"],
            entry["purpose"],
            format_bytes(entry["download_bytes"]),
            format_bytes(entry["memory_bytes"]),
            f"~{entry['tokens_per_s']}" if entry["tokens_per_s"] else "-",
            entry["licence"],
            _standing(entry),
            entry["languages"],
        )
        for entry in entries
    )
    print_table(("MODEL", "FOR", "DOWNLOAD", "MEMORY", "TOKENS/S", "LICENCE", "HERE", "LANGUAGES"), rows)


def _standing(entry: dict[str, Any]) -> str:
    fit = "too large" if not entry["fits"] else "fits" if entry["quick"] else "fits, slow"
    return next((key for key in ("installed", "recommended") if entry[key]), fit)


def _optimize(library: Library, args: argparse.Namespace) -> None:
    if args.forget:
        forgotten = tuning.forget(parse_reference(args.model).name)
        text = "Forgotten." if forgotten else f"Nothing is remembered for {args.model}."
        _answer(args, {"forgotten": forgotten}, text)
        return
    model = show_progress(library.prepare(args.model, _precision(args)))
    result = show_progress(find_fastest(model, args.seconds))
    if result.trials and not args.json:
        rows = (
            (trial.describe(), f"{trial.speed_up:.2f}" if trial.speed_up else "-", trial.outcome)
            for trial in result.trials
        )
        print_table(("TRIED", "SPEED-UP", "OUTCOME"), rows)
    _answer(args, asdict(result) | {"summary": result.summary}, result.summary)


def _search(args: argparse.Namespace) -> None:
    hits = show_progress(hub.search(" ".join(args.words), args.limit))
    if args.json:
        print_json([asdict(hit) for hit in hits])
    elif hits:
        rows = (
            (
                hit.name,
                f"{hit.parameters / 1e9:.2f} B" if hit.parameters else "-",
                hit.licence or "-",
                f"{hit.downloads:,}",
                hit.remark,
            )
            for hit in hits
        )
        print_table(("MODEL", "PARAMETERS", "LICENCE", "DOWNLOADS", "NOTE"), rows)
    else:
        notify("No text model matches.")


def _precision(args: argparse.Namespace) -> Precision | None:
    return None if args.precision == "auto" else args.precision


def _pull(library: Library, args: argparse.Namespace) -> None:
    precision = _precision(args)
    if args.dry_run:
        plan = show_progress(library.plan(args.model, precision))
        _answer(args, asdict(plan), _describe(plan))
        return
    model = show_progress(library.prepare(args.model, precision))
    if model.note:
        notify(model.note)
    _answer(args, asdict(model), f"{model.name} is ready, with {model.precision} weights.")


def _describe(plan: InstallPlan) -> str:
    name = f"{plan.name} (installed)" if plan.installed else plan.name
    facts = {"Model": name, "Revision": plan.revision, **plan.facts()}
    return "\n".join(f"{label:10}{value}" for label, value in facts.items() if value)

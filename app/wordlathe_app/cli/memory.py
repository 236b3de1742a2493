"""`wordlathe memory`."""

import argparse
import re
from pathlib import Path

from wordlathe_app.cli.output import OutputFile, notify, print_json, print_table, write
from wordlathe_engine.documents import is_known, standard_code
from wordlathe_engine.errors import UsageError
from wordlathe_engine.translation import Memory, import_tmx, pairs, to_tmx


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    actions.add_parser("list", help="list the pairs of languages", description="List the pairs of languages.")

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        for flag, side in (("--from", "source"), ("--to", "target")):
            own.add_argument(flag, dest=side, required=True, metavar="LANGUAGE", help=f"the {side} language")
        return own

    find = action("find", "show the entries that hold a text")
    find.add_argument("text", metavar="TEXT", nargs="?", default="", help="on either side; without it, all")
    find.add_argument("--json", action="store_true", help="print JSON")
    which = action("delete", "delete entries").add_mutually_exclusive_group(required=True)
    which.add_argument("sentence", metavar="SENTENCE", nargs="?", help="the whole source sentence")
    which.add_argument("--all", action="store_true", help="every entry of the pair")
    action("import", "add the entries of a TMX file").add_argument(
        "file", metavar="FILE", type=Path, help="the TMX file"
    )
    action("export", "write the entries as TMX").add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="write here, not to standard output"
    )


def run(args: argparse.Namespace) -> None:
    if args.action == "list":
        print_table(("from", "to", "entries"), pairs())
        return
    memory = Memory(_language(args.source), _language(args.target))
    if args.action == "import":
        notify(str(import_tmx(args.file, memory)))
    elif args.action == "export":
        send = OutputFile(args.output).write if args.output else write
        send(to_tmx(reversed(memory.find()), memory.source, memory.target))
    elif args.action == "delete":
        found = [
            each for each in memory.find(args.sentence or "") if args.all or each.source == args.sentence
        ]
        if not found:
            raise UsageError("The memory has no such entry.", "`wordlathe memory find` shows them.")
        notify(f"Deleted {memory.delete(found):,}.")
    elif args.json:
        print_json([entry._asdict() for entry in memory.find(args.text)])
    else:
        rows = ([" ".join(cell.split()) for cell in entry[:3]] for entry in memory.find(args.text))
        print_table(("source", "translation", "context"), rows)


def _language(name: str) -> str:
    if (code := standard_code(name)) and not is_known(code) and not re.fullmatch(r"[a-z]{3}(-\w+)*", code):
        raise UsageError(f"There is no language called {name!r}.", "Give its English name or ISO code.")
    return code

"""`wordlathe options`."""

import argparse
import json
import textwrap
from itertools import groupby

from wordlathe_app.cli.output import print_json, write
from wordlathe_engine.options import OPTIONS

_FIELDS = ("name", "help", "default", "flag", "label", "group", "type", "expected", "only")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print them as JSON")


def run(args: argparse.Namespace) -> None:
    if args.json:
        print_json([{field: getattr(option, field) for field in _FIELDS} for option in OPTIONS.values()])
        return
    for group, options in groupby(OPTIONS.values(), key=lambda option: option.group):
        write(f"{group}\n")
        for option in options:
            only = f"; {option.only} models only" if option.only else ""
            write(f"  {option.flag}  (default {json.dumps(option.default)}{only})\n")
            write(
                textwrap.indent(textwrap.fill(f"{option.help} Takes {option.expected}.", 90), " " * 6) + "\n"
            )
        write("\n")

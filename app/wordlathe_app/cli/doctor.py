"""`wordlathe doctor`."""

import argparse
from dataclasses import asdict

from wordlathe_app.cli.output import print_json, show_progress, write
from wordlathe_engine.diagnostics import diagnose
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import Library


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    diagnosis = show_progress(diagnose(Library()))
    if args.json:
        print_json(asdict(diagnosis))
    else:
        write(diagnosis.text())
    if diagnosis.cpu is None:
        raise WordlatheError(diagnosis.problems[0])

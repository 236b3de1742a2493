"""`wordlathe tree`."""

import argparse
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import notify, print_json, show_progress, write
from wordlathe_engine.engine import Engine
from wordlathe_engine.inspection import CAVEAT, GROUPING_WINDOW, Nested, group_words, sentences, to_svg
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.text import PhraseMatcher, check_words, parse_phrases, read_phrases


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = CAVEAT
    parser.add_argument("text", metavar="TEXT", help="one or more sentences, or - to read standard input")
    flags.add_model_flags(parser)
    parser.add_argument("--each-line", action="store_true", help="take every line as one sentence")
    parser.add_argument(
        "--phrase",
        metavar="TEXT",
        action="append",
        default=[],
        help="a phrase to keep whole; repeat for several",
    )
    parser.add_argument(
        "--phrases", metavar="FILE", type=Path, help="a list of phrases to keep whole, one a line"
    )
    parser.add_argument(
        "--window",
        type=int,
        metavar="N",
        default=GROUPING_WINDOW,
        help="the chart's window in words (default: %(default)s); the sentence's length tries every tree",
    )
    flags.add_encoding_flag(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--format",
        choices=("brackets", "actions", "svg"),
        default="brackets",
        help="actions are shift and reduce",
    )
    form.add_argument("--json", action="store_true", help="print the tree as nested lists")


def run(args: argparse.Namespace) -> None:
    settings, text = flags.given(args, LOAD_OPTIONS), flags.read_input(args.text, args.decoding)
    lines = [*filter(str.strip, text.split("\n"))]
    for each in lines if args.each_line and lines else [text]:
        check_words(each)
    listed = read_phrases(args.phrases, flags.list_decoding(args)) if args.phrases else []
    phrases = parse_phrases("\n".join(args.phrase)) + listed
    parts = lines if args.each_line else [text[start:end] for start, end in sentences(text)]
    with Engine() as engine:
        loaded = flags.load_model(engine, args.model, settings)
        matcher = PhraseMatcher(loaded.text.source, phrases) if phrases else None
        if matcher and matcher.unspellable:
            notify(matcher.describe_unspellable())
        trees = show_progress(group_words(*engine.ready(), [*filter(str.strip, parts)], matcher, args.window))
    if args.json:
        nested = [tree.nested() for tree in trees]
        print_json(
            {
                "model": loaded.model.name,
                "compute_type": loaded.compute_type,
                "tree": _joined(nested),
                "sentences": [
                    {"tree": each, "brackets": tree.brackets(), "actions": tree.actions()}
                    for each, tree in zip(nested, trees, strict=True)
                ],
            }
        )
    elif args.format == "svg":
        write(to_svg(trees))
    elif args.format == "actions":
        write("\n\n".join("\n".join(tree.actions()) for tree in trees) + "\n")
    else:
        write("".join(f"{tree.brackets()}\n" for tree in trees))


def _joined(trees: list[Nested]) -> Nested:
    """Several sentences as one tree, halved each time so that it stays shallow."""
    half = len(trees) // 2
    return [_joined(trees[:half]), _joined(trees[half:])] if half else trees[0]

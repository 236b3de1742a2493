"""`wordlathe score`."""

import argparse

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import notify, print_json, print_table, show_progress, write
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import UsageError
from wordlathe_engine.inspection import SCORING_WINDOW, Score, Scoring, rank, score_text, shares
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.text import check_words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "texts", metavar="TEXT", nargs="+", help="the text, or - to read standard input; several are ranked"
    )
    flags.add_model_flags(parser)
    parser.add_argument(
        "--source",
        "--context",
        dest="context",
        metavar="TEXT",
        default="",
        help="an encoder-decoder model's input; for other models, text that comes first and is not scored",
    )
    parser.add_argument("--each-line", action="store_true", help="rank the lines of the text")
    parser.add_argument(
        "--window",
        type=int,
        metavar="N",
        help=f"tokens read at once (default: {SCORING_WINDOW}, or the context)",
    )
    parser.add_argument(
        "--stride", type=int, metavar="N", help="new tokens scored by each later window (default: 3/4 of it)"
    )
    flags.add_encoding_flag(parser)
    parser.add_argument("--json", action="store_true", help="print every token's log-probability as JSON")


def run(args: argparse.Namespace) -> None:
    if [*args.texts, args.context].count("-") > 1:
        raise UsageError("Standard input can be read only once.")
    settings, texts = (
        flags.given(args, LOAD_OPTIONS),
        [flags.read_input(text, args.decoding) for text in args.texts],
    )
    how = Scoring(flags.read_input(args.context, args.decoding), args.window, args.stride)
    if args.each_line:
        texts = [line.strip() for text in texts for line in text.split("\n") if line.strip()]
    for text in texts or [""]:
        check_words(text)
    is_ranking = args.each_line or len(texts) > 1
    with Engine() as engine:
        flags.load_model(engine, args.model, settings)
        if is_ranking:
            scores = show_progress(rank(*engine.ready(), texts, how))
        else:
            scores = [show_progress(score_text(*engine.ready(), texts[0], how))]
    for notice in dict.fromkeys(notice for score in scores for notice in score.notices):
        notify(notice)
    if not is_ranking:
        print_json(scores[0].to_json()) if args.json else _print_score(scores[0])
    elif args.json:
        print_json(
            [score.to_json() | {"share": share} for score, share in zip(scores, shares(scores), strict=True)]
        )
    else:
        print_table(
            ("share", "log-prob", "perplexity", "text"),
            (
                (f"{share:.1%}", f"{score.total:.2f}", f"{score.perplexity:,.1f}", score.tokens.text)
                for score, share in zip(scores, shares(scores), strict=True)
            ),
        )


def _print_score(score: Score) -> None:
    write(f"{score.summary()}\n\n")
    print_table(
        ("bits", "word", "the model expected"),
        (
            (
                f"{word.bits:.1f}",
                word.text,
                ", ".join(
                    f"{text!r} {chance:.0%}" for text, chance in score.instead(word.least_likely, word.start)
                ),
            )
            for word in score.most_surprising()
        ),
    )

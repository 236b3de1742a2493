"""`wordlathe tokenize`."""

import argparse
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import notify, print_json, print_table, show_progress, write
from wordlathe_engine.errors import UsageError
from wordlathe_engine.inspection import PIECE_COLUMNS, Lexicon, Tokens, open_lexicon
from wordlathe_engine.models import Library
from wordlathe_engine.text import PhraseMatcher, read_phrases


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="?", help="the text, or - to read standard input")
    parser.add_argument(
        "-m",
        "--model",
        required=True,
        help="a Hugging Face id, a folder, a tokenizer.json or a SentencePiece model; no weights are fetched",
    )
    parser.add_argument("--versus", metavar="MODEL", help="a second tokenizer to show as well")
    parser.add_argument(
        "--no-markers", action="store_true", help="leave out the BOS and EOS that the model adds"
    )
    sampling = parser.add_mutually_exclusive_group()
    sampling.add_argument(
        "--dropout", type=float, metavar="P", help="BPE: skip each merge with this chance, 0 to 1"
    )
    sampling.add_argument(
        "--alpha",
        type=float,
        metavar="X",
        help="unigram: sample a segmentation, from 0 (any) to 1 (the likeliest)",
    )
    view = parser.add_mutually_exclusive_group()
    view.add_argument(
        "--facts", action="store_true", help="describe the tokenizer, and normalize TEXT if given"
    )
    view.add_argument(
        "--merges", action="store_true", help="BPE: show how the word TEXT is merged, step by step"
    )
    view.add_argument("--search", action="store_true", help="list the pieces that hold TEXT, or all of them")
    view.add_argument(
        "--phrases", metavar="FILE", type=Path, help="find the phrases of this list, one a line"
    )
    flags.add_encoding_flag(parser)
    parser.add_argument("--json", action="store_true", help="print JSON; with --versus, a list of two")


def run(args: argparse.Namespace) -> None:
    if args.text is None and not (args.facts or args.search):
        raise UsageError("There is no text to tokenize.", "Give TEXT, or - to read standard input.")
    if (args.facts or args.search or args.merges) and (args.dropout, args.alpha) != (None, None):
        raise UsageError("--dropout and --alpha have no effect on --facts, --merges or --search.")
    text, documents = flags.read_input(args.text or "", args.decoding), []
    show = _facts if args.facts else _merges if args.merges else _search if args.search else _tokens
    for reference in [args.model, args.versus] if args.versus else [args.model]:
        lexicon = show_progress(open_lexicon(reference, Library()))
        if args.versus and not args.json:
            write(f"--- {lexicon.name} ---\n")
        documents.append({"model": lexicon.name, **show(lexicon, text, args)})
    if args.json:
        print_json(documents if args.versus else documents[0])


def _tokens(lexicon: Lexicon, text: str, args: argparse.Namespace) -> dict[str, Any]:
    is_unigram = lexicon.algorithm == "unigram"
    strength, other = (args.alpha, args.dropout) if is_unigram else (args.dropout, args.alpha)
    if other is not None:
        raise UsageError(
            f"{lexicon.name} is a {lexicon.algorithm} tokenizer.",
            f"Use {'--alpha' if is_unigram else '--dropout'}.",
        )
    tokens = lexicon.tokenize(text, strength, framed=not args.no_markers)
    spans = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    document = _pieces(lexicon, tokens.ids) | {"spans": spans}
    if args.phrases:
        return document | {"matches": _matches(lexicon, tokens, args)}
    if not args.json:
        rows = zip(_rows(lexicon, tokens.ids), spans, strict=True)
        print_table((*PIECE_COLUMNS, "from"), ((*row, repr(text[a:b])) for row, (a, b) in rows))
        notify(lexicon.describe_counts(tokens))
    return document


def _matches(lexicon: Lexicon, tokens: Tokens, args: argparse.Namespace) -> list[dict[str, Any]]:
    matcher = PhraseMatcher(lexicon.tokenizer, read_phrases(args.phrases, flags.list_decoding(args)))
    if matcher.unspellable:
        notify(matcher.describe_unspellable())
    found = [(*match, matcher.phrases[match.entry]) for match in matcher.find(tokens.ids)]
    columns = ("position", "length", "entry", "phrase")
    if not args.json:
        print_table(columns, found)
    return [dict(zip(columns, row, strict=True)) for row in found]


def _facts(lexicon: Lexicon, text: str, args: argparse.Namespace) -> dict[str, Any]:
    ids, normalized = lexicon.tokenize(text, framed=not args.no_markers).ids, lexicon.normalize(text)
    if not args.json:
        texts = [("Before normalization", repr(text)), ("After", repr(normalized))] if text else []
        print_table(("Tokenizer", lexicon.name), lexicon.facts.rows() + texts)
    return _pieces(lexicon, ids) | asdict(lexicon.facts) | {"normalized": normalized}


def _merges(lexicon: Lexicon, word: str, args: argparse.Namespace) -> dict[str, Any]:
    steps = lexicon.trace(word)
    if not args.json:
        print_table(("pieces", "step"), ((" ".join(step.symbols), step.explanation) for step in steps))
    described = [{"pieces": step.symbols, "explanation": step.explanation} for step in steps]
    return _pieces(lexicon, lexicon.tokenizer.encode(word)) | {"steps": described}


def _search(lexicon: Lexicon, query: str, args: argparse.Namespace) -> dict[str, Any]:
    ids = lexicon.search(query)
    if not args.json:
        print_table(PIECE_COLUMNS, _rows(lexicon, ids))
    return _pieces(lexicon, ids)


def _pieces(lexicon: Lexicon, ids: list[int]) -> dict[str, Any]:
    columns: dict[str, list[Any]] = {
        "pieces": lexicon.tokenizer.pieces,
        "scores": lexicon.scores,
        "kinds": lexicon.kinds,
    }
    return {"ids": ids} | {name: [column[token] for token in ids] for name, column in columns.items()}


def _rows(lexicon: Lexicon, ids: list[int]) -> list[tuple[str, ...]]:
    return list(map(cache(lexicon.describe_piece), ids))

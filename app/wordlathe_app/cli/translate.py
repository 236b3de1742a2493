"""`wordlathe translate`."""

import argparse
import sys
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.interrupt import interrupt_as_cancel
from wordlathe_app.cli.output import notify, print_json, show_progress, write
from wordlathe_app.cli.recording import save_or_warn
from wordlathe_engine.documents.formats import FORMATS, MAX_TEXT_BYTES, format_of, parse, read_source
from wordlathe_engine.documents.source import Source
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.files import read_text_stream, write_atomically
from wordlathe_engine.history.records import Contents, Document
from wordlathe_engine.history.store import History
from wordlathe_engine.options import LOAD_OPTIONS, Values
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.translation import saved
from wordlathe_engine.translation.conventions import Direction, choose_direction, read_convention
from wordlathe_engine.translation.export import check_destination, unused_name
from wordlathe_engine.translation.glossary import Glossary, read_terms
from wordlathe_engine.translation.translate import translate
from wordlathe_engine.translation.worksheet import Manuscript, Worksheet

_FLAGS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="text, Markdown, SRT, WebVTT, PO or DOCX; - reads standard input"
    )
    flags.add_model_flags(parser)
    for flag, name in (("--from", "source"), ("--to", "target")):
        summary = f"the {name} language, by name or code; needed unless the model has only one"
        parser.add_argument(flag, dest=name, default="", metavar="LANGUAGE", help=summary)
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="write here, not to standard output")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    parser.add_argument("--format", choices=FORMATS, help="the file's format, where its name does not say")
    parser.add_argument(
        "--glossary",
        type=Path,
        metavar="FILE",
        help="terms to check: lines of `term = translation`, or a table",
    )
    parser.add_argument("--json", action="store_true", help="print every sentence, with its flags, as JSON")
    flags.add_history_flag(parser)
    flags.add_generation_flags(parser)


def run(args: argparse.Namespace) -> None:
    options, settings = flags.chosen_options(args), flags.given(args, LOAD_OPTIONS)
    path = None if args.file == "-" else Path(args.file)
    args.output = None if args.output == Path("-") else args.output
    format = args.format or (format_of(path) if path else "text")
    if format == "docx" and not (path and (args.output or args.json)):
        raise UsageError("A Word document is read from a file and written to one.", "Give FILE and -o OUT.")
    if args.output:
        check_destination(args.output, path, args.force)
    source = _read(path, format)
    terms = read_terms(args.glossary, args.target) if args.glossary else []

    with Engine() as engine:
        loaded = flags.load_model(engine, args.model, settings)
        options = dict(flags.with_default_preset(args, loaded, options))
        convention = read_convention(loaded)
        direction = choose_direction(loaded, convention, args.source, args.target)
        source.check_target(direction.target)
        sheet = Worksheet(Manuscript.cut(source, format, direction.source), direction.target)
        sheet.glossary = Glossary(terms, loaded.text.source) if terms else None
        for notice in source.notices:
            notify(notice)
        if convention.targets is None:
            notify("This model does not say which languages it has, so the pair could not be checked.")
        if not sheet.sentences:
            notify(f"{source.name} has nothing to translate.")
        if options.get("num_hypotheses", 1) > 1 and not args.json:
            notify("num_hypotheses: Only --json prints the other results.")
        with interrupt_as_cancel() as cancel:
            try:
                show_progress(_translate(engine, sheet, direction, options, cancel))
            finally:  # A crash of the model, too, leaves the finished sentences.
                if sheet.machine or not sheet.sentences:
                    _deliver(args, sheet, direction)
    if cancel.is_set():
        raise Cancelled


def _read(path: Path | None, format: str) -> Source:
    if path:
        return read_source(path, format)
    name = "Standard input"
    return parse(name, format, read_text_stream(sys.stdin.buffer, name, MAX_TEXT_BYTES).encode())


def _translate(
    engine: Engine, sheet: Worksheet, direction: Direction, options: Values, cancel: Cancel
) -> Work[None]:
    sentences, syntax = [each.text for each in sheet.sentences], sheet.manuscript.source.syntax
    yield Progress("Translating")
    for batch in translate(*engine.ready(), sentences, syntax, direction, options, cancel):
        sheet.take(batch.translations, direction.target)
        for notice in batch.notices:
            notify(notice)
        yield batch.progress


def _deliver(args: argparse.Namespace, sheet: Worksheet, direction: Direction) -> None:
    rows, source = range(len(sheet.sentences)), sheet.manuscript.source
    missing = sheet.count_untranslated()
    if not args.no_history and rows:
        parts = [saved.source_part(sheet.manuscript), *saved.row_parts(sheet, rows)]
        with History() as history:
            document = Document(saved.KIND, source.name, saved.state(sheet, direction.source))
            save_or_warn(history, Contents(document, parts))
    content = sheet.render()
    if args.json:
        sentences = [_record(sheet, row) for row in rows]
        print_json(
            {"model": args.model, "from": direction.source, "to": direction.target, "sentences": sentences}
        )
    else:
        if not args.output:
            text = content.decode()
            write(text + "\n" * (sys.stdout.isatty() and not text.endswith("\n")))
        _report_flags(sheet)
    if args.output:
        try:
            _write_file(args.output, content, args.force, is_partial=missing > 0)
        except WordlatheError:
            if not (args.json or source.is_binary):  # On a full disk, history has not kept it either.
                write(content.decode())
            raise
    if missing:
        notify(f"Stopped with {missing:,} of {len(rows):,} sentences still in the source language.")


def _write_file(output: Path, content: bytes, force: bool, is_partial: bool) -> None:
    if is_partial or (output.exists() and not force):  # It may have appeared during a long job.
        output = unused_name(output, "partial" if is_partial else "new")
        notify(f"Writing {output} instead.")
    write_atomically(output, content)


def _record(sheet: Worksheet, row: int) -> dict[str, object]:
    machine = sheet.translation(row)
    return {
        "place": sheet.place(row),
        "source": sheet.sentences[row].text,
        "translation": sheet.text(row),
        "confidence": machine and machine.confidence,
        "others": machine.others if machine else [],
        "flags": [flag._asdict() for flag in sheet.flags(row)],
    }


def _report_flags(sheet: Worksheet) -> None:
    """Low confidence alone comes last, so that it cannot crowd out a cut or a lost number."""
    flagged = [(row, found) for row in range(len(sheet.sentences)) if (found := sheet.flags(row))]
    flagged.sort(key=lambda each: each[1][0].kind == "confidence")
    for row, found in flagged[:_FLAGS_SHOWN]:
        notify(f"Check {sheet.place(row)}: {' '.join(flag.message for flag in found)}")
    if (more := len(flagged) - _FLAGS_SHOWN) > 0:
        notify(f"{more:,} more sentences are flagged; --json lists them all.")

"""`wordlathe translate`."""

import argparse
import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import OutputFile, notify, print_json, show_progress, write
from wordlathe_app.cli.recording import Recorder
from wordlathe_app.interrupt import interrupt_as_cancel
from wordlathe_engine.documents import (
    FORMATS,
    MAX_TEXT_BYTES,
    Source,
    format_of,
    parse,
    read_source,
    standard_code,
)
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.files import EncodingChoice, FileExists, read_text, read_text_stream
from wordlathe_engine.history import Document, History
from wordlathe_engine.options import LOAD_OPTIONS, Values
from wordlathe_engine.progress import Progress, Work
from wordlathe_engine.text import MAX_LIST_BYTES
from wordlathe_engine.translation import (
    STAGE,
    Direction,
    Glossary,
    Manuscript,
    Memory,
    PairUnavailable,
    Translated,
    Worksheet,
    adopt,
    check_before_download,
    choose_direction,
    fill_worksheet,
    read_convention,
    recipe,
    recommend,
    saved,
    terms_in_file,
)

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
        help="terms to use: lines of `term = translation`, or a table",
    )
    flags.add_encoding_flag(parser)
    parser.add_argument("--no-memory", action="store_true", help="do not use the translation memory")
    parser.add_argument(
        "--restart", action="store_true", help="do not carry on from a run that was cut short"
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
    output = _output_file(args, path)
    source = _read(path, format, args.decoding)
    terms = read_text(args.glossary, MAX_LIST_BYTES, flags.list_decoding(args)) if args.glossary else ""

    with Engine() as engine, History() as history:
        direction = _load(engine, args, settings)
        loaded, pool = engine.ready()
        options = dict(flags.with_default_preset(args, loaded, options))
        origin, target = (
            standard_code(args.source) or direction.source,
            standard_code(args.target) or direction.target,
        )
        source.check_target(target)
        sheet = Worksheet(Manuscript.cut(source, format, origin), target)
        if args.glossary:
            sheet.glossary = Glossary(
                terms_in_file(terms, str(args.glossary), target, origin, notify), origin
            )
        _announce(args, sheet, options)
        work = (
            source.name,
            format,
            target,
            args.no_memory,
            sheet.wanted_stamp(recipe(loaded, direction, options)),
        )
        recorder = Recorder(
            None if args.no_history or not sheet.sentences else history,
            Document(saved.KIND, source.name, saved.state(sheet, origin)),
            job=f"{hashlib.sha256(source.content).hexdigest()} {work}",
            restart=args.restart,
        )
        _carry_on(recorder, sheet)
        memory = None if args.no_memory else Memory(origin, target)
        with interrupt_as_cancel() as cancel:
            try:
                show_progress(
                    _keep(
                        fill_worksheet(loaded, pool, sheet, direction, options, memory, cancel),
                        sheet,
                        recorder,
                    )
                )
            finally:  # A crash of the model, too, leaves the finished sentences.
                if sheet.count_untranslated() < max(1, len(sheet.sentences)):
                    _deliver(args, sheet, direction, output, recorder)
    if cancel.is_set():
        raise Cancelled


def _output_file(args: argparse.Namespace, path: Path | None) -> OutputFile | None:
    try:
        return OutputFile(args.output, args.force, "pass --force to replace it") if args.output else None
    except FileExists as error:
        if path and path.exists() and path.samefile(args.output):
            raise UsageError(f"{path} is the file being translated.", error.next_step) from None
        raise


def _read(path: Path | None, format: str, decoding: EncodingChoice) -> Source:
    if path:
        return read_source(path, format, decoding)
    name = "Standard input"
    return parse(name, format, read_text_stream(sys.stdin.buffer, name, MAX_TEXT_BYTES, decoding).encode())


def _load(engine: Engine, args: argparse.Namespace, settings: Values) -> Direction:
    try:
        check_before_download(args.model, args.source, args.target)
        loaded = flags.load_model(engine, args.model, settings)
        direction = choose_direction(loaded, convention := read_convention(loaded), args.source, args.target)
    except PairUnavailable as error:
        raise UsageError(error.cause, str(recommend(engine.library, error.source, error.target))) from None
    if convention.targets is None:
        notify("This model does not say which languages it has, so the pair could not be checked.")
    return direction


def _announce(args: argparse.Namespace, sheet: Worksheet, options: Values) -> None:
    for notice in sheet.manuscript.notices:
        notify(notice)
    if not sheet.sentences:
        notify(f"{sheet.manuscript.source.name} has nothing to translate.")
    if options.get("num_hypotheses", 1) > 1 and not args.json:
        notify("num_hypotheses: Only --json prints the other results.")


def _carry_on(recorder: Recorder, sheet: Worksheet) -> None:
    """With any corrections that were made in the window meanwhile."""
    if recorder.earlier:
        with suppress(WordlatheError):  # What cannot be read is translated again.
            earlier = saved.restore(recorder.earlier)
            sheet.machine, sheet.remembered, sheet.edits = earlier.machine, earlier.remembered, earlier.edits
    if recorder.earlier and (done := len(sheet.sentences) - sheet.count_untranslated()):
        notify(f"Carrying on after {done:,} of {len(sheet.sentences):,} sentences; --restart starts afresh.")
    recorder.save([saved.source_part(sheet.manuscript)])


def _keep(batches: Iterable[Translated], sheet: Worksheet, recorder: Recorder) -> Work[None]:
    yield Progress(STAGE)
    for batch in batches:
        recorder.save(saved.row_parts(sheet, adopt(sheet, batch, sheet.target)))
        if batch.recalled:
            notify(f"Sentences from the translation memory: {len(batch.recalled):,}.")
        for notice in batch.notices:
            notify(notice)
        yield batch.progress


def _deliver(
    args: argparse.Namespace,
    sheet: Worksheet,
    direction: Direction,
    output: OutputFile | None,
    recorder: Recorder,
) -> None:
    rows, missing, content = range(len(sheet.sentences)), sheet.count_untranslated(), sheet.render()
    try:
        if output and missing:
            notify(f"Wrote {output.write_beside(content, 'partial')} instead.")
        elif output:
            output.write(content)
        if not missing:
            recorder.finish()
    except WordlatheError as error:
        # On a full disk, history has not kept it either.
        if not (args.json or sheet.manuscript.source.is_binary or isinstance(error, FileExists)):
            write(content.decode())
        raise
    finally:
        if args.json:
            pair = {"from": direction.source, "to": direction.target}
            print_json({"model": args.model, **pair, "sentences": [_record(sheet, row) for row in rows]})
    if not args.json:
        if not output:
            text = content.decode()
            write(text + "\n" * (sys.stdout.isatty() and not text.endswith("\n")))
        _report_flags(sheet)
    if missing:
        again = " The same command carries on." * bool(recorder.id)
        notify(f"Stopped with {missing:,} of {len(rows):,} sentences still in the source language.{again}")


def _record(sheet: Worksheet, row: int) -> dict[str, object]:
    machine = sheet.translation(row)
    return {
        "place": sheet.place(row),
        "source": sheet.sentences[row].text,
        "translation": sheet.text(row),
        "origin": sheet.origin(row),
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

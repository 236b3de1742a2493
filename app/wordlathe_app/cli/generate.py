"""`wordlathe generate`."""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from wordlathe_app.cli import flags
from wordlathe_app.cli.generate_entry import GenerateEntry
from wordlathe_app.cli.output import notify, print_json, print_outputs, write
from wordlathe_app.cli.preset import named_preset
from wordlathe_app.cli.recording import Recorder
from wordlathe_app.interrupt import interrupt_as_cancel
from wordlathe_engine.attachments import (
    Attachment,
    check_count,
    file_part,
    question_part,
    read_attachment,
    select,
)
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, UsageError
from wordlathe_engine.history import Document, History, Part, as_messages, title_from
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks import Event, Finished, LoadedModel, Request, Started, Text
from wordlathe_engine.text import check_prompt

_ONLY_IN_JSON = ("return_logits_vocab", "return_attention")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", metavar="PROMPT", help="the text, or - to read standard input")
    flags.add_model_flags(parser, required=False)
    flags.add_chat_flags(parser)
    parser.add_argument(
        "--attach",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a PDF, DOCX or text file to ask about, with --chat; repeat the flag for several",
    )
    parser.add_argument(
        "--each-line", action="store_true", help="run every line of the prompt on its own, in batches"
    )
    parser.add_argument("--json", action="store_true", help="print the whole run as JSON")
    flags.add_encoding_flag(parser)
    flags.add_history_flag(parser)
    flags.add_generation_flags(parser)


def run(args: argparse.Namespace) -> None:
    preset = named_preset(args)
    args.chat, args.system = args.chat or preset.chat, args.system or preset.system
    flags.check_chat_flags(args)
    options, settings = flags.chosen_options(args), flags.given(args, LOAD_OPTIONS)
    texts = [preset.fill(text) for text in _read_prompts(args)]
    attachments = _read_attachments(args)

    with Engine() as engine, History() as history:
        loaded = flags.load_model(engine, preset.model, settings)
        options = dict(flags.with_default_preset(args, loaded, options))
        for name in _ONLY_IN_JSON:
            if options.get(name) and not args.json:
                notify(f"{name}: Only --json prints this.")
        questions = [_question(loaded, text, attachments, args.system) for text in texts]
        prompts = [as_messages(args.system, [each]) if args.chat else each.text for each in questions]
        is_one = len(prompts) == 1
        state = {"system": args.system, "model": loaded.model.name, "options": options}
        document = Document("chat" if args.chat and is_one else "run", title_from(texts[0]), state)
        job = "" if is_one else repr((loaded.model.name, loaded.model.revision, settings, options, prompts))
        recorder = Recorder(None if args.no_history else history, document, job)
        entry = GenerateEntry(recorder, questions, [file_part(each) for each in attachments])
        if entry.runs:
            notify(f"Carrying on: {len(entry.runs):,} of {len(prompts):,} lines were done before.")
        waiting = [at for at in range(len(prompts)) if at not in entry.runs]
        may_stream = is_one and not (args.json or options.get("include_prompt_in_result"))
        streamed = 0
        with interrupt_as_cancel() as cancel:
            if waiting:
                events = engine.generate_batch(
                    [prompts[at] for at in waiting], Request("", options), cancel=cancel
                )
                streamed = _follow(events, waiting, entry, may_stream)
        if not cancel.is_set():
            recorder.finish()

    ordered = [entry.runs[at] for at in sorted(entry.runs)]
    if args.json:
        records = [{"id": recorder.id, **each.to_json()} for each in ordered]
        if records or args.each_line:
            print_json(records if args.each_line else records[0])
    else:
        for each in ordered:
            print_outputs(each, streamed)
    if cancel.is_set():
        raise Cancelled


def _read_prompts(args: argparse.Namespace) -> list[str]:
    text = flags.read_input(args.prompt, args.decoding)
    texts = [line for line in text.split("\n") if line.strip()] if args.each_line else [text]
    check_prompt(next(iter(texts), ""), *texts, args.system)
    return texts


def _read_attachments(args: argparse.Namespace) -> list[Attachment]:
    if args.attach and not args.chat:
        raise UsageError("--attach needs --chat.", "Add it.")
    check_count(len(args.attach))
    decoding = args.decoding if len(args.attach) == 1 and args.prompt != "-" else flags.list_decoding(args)
    attachments = []
    for path in args.attach:
        attachment, notice = read_attachment(path, decoding, Cancel())
        attachments.append(attachment)
        if notice:
            notify(notice)
    return attachments


def _question(loaded: LoadedModel, text: str, attachments: list[Attachment], system: str) -> Part:
    selection = select(loaded, attachments, text, system)
    if notice := selection.notice():
        notify(notice)
    if passages := dict.fromkeys(excerpt.label for excerpt in selection.excerpts if excerpt.place):
        notify(f"Too long to send whole, so these passages are sent: {'; '.join(passages)}.")
    return question_part(text, attachments, selection, None)


def _follow(
    events: Iterable[Event | Progress], lines: Sequence[int], entry: GenerateEntry, may_stream: bool
) -> int:
    """`lines` has each request's place among all the prompts. Returns how many characters were printed."""
    is_live, streamed, thinking, notify_once = False, 0, set[int](), cache(notify)
    for event in events:
        if isinstance(event, Started):
            entry.begin()
            is_live = may_stream and event.results == 1
            if event.prompt.thinking == "begun":
                thinking.add(event.index)
            for notice in event.notices:
                notify_once(notice)
        elif isinstance(event, Text):
            entry.append(lines[event.index], event.result, event.text)
            if is_live:
                write(event.text)
                streamed += len(event.text)
        elif isinstance(event, Finished):
            entry.finish(lines[event.index], event.run, event.index in thinking)
    return streamed

"""`wordlathe generate`."""

import argparse

from wordlathe_app.cli import flags
from wordlathe_app.cli.interrupt import interrupt_as_cancel
from wordlathe_app.cli.output import notify, print_json, print_outputs, write
from wordlathe_app.cli.recording import Recording
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.history.store import History
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.tasks.events import Started, Text
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.limits import check_prompt
from wordlathe_engine.text.message import Message

_ONLY_IN_JSON = ("return_logits_vocab", "return_attention")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", metavar="PROMPT", help="the text, or - to read standard input")
    flags.add_model_flags(parser)
    flags.add_chat_flags(parser)
    parser.add_argument(
        "--each-line", action="store_true", help="run every line of the prompt on its own, in batches"
    )
    parser.add_argument("--json", action="store_true", help="print the whole run as JSON")
    flags.add_history_flag(parser)
    flags.add_generation_flags(parser)


def run(args: argparse.Namespace) -> None:
    flags.check_chat_flags(args)
    options, settings = flags.chosen_options(args), flags.given(args, LOAD_OPTIONS)
    text = flags.read_input(args.prompt)
    check_prompt(text, args.system)
    texts = [line for line in text.split("\n") if line.strip()] if args.each_line else [text]
    system = [Message("system", args.system)] if args.system else []
    prompts = [[*system, Message("user", text)] if args.chat else text for text in texts]

    with Engine() as engine, History() as history:
        loaded = flags.load_model(engine, args.model, settings)
        request = Request("", flags.with_default_preset(args, loaded, options))
        for name in _ONLY_IN_JSON:
            if request.options.get(name) and not args.json:
                notify(f"{name}: Only --json prints this.")
        runs: dict[int, Run] = {}
        recording, is_live, streamed, told = None, False, 0, set[str]()
        with interrupt_as_cancel() as cancel:
            for event in engine.generate_batch(prompts, request, cancel=cancel):
                # The first event comes once the request is known to be good, and before the model runs.
                recording = recording or Recording(
                    None if args.no_history else history, texts, args.chat, args.system
                )
                recording.take(event)
                if isinstance(event, Started):
                    echoes = request.options.get("include_prompt_in_result")
                    is_live = len(prompts) == event.results == 1 and not (args.json or echoes)
                    for notice in (notice for notice in event.notices if notice not in told):
                        told.add(notice)
                        notify(notice)
                elif isinstance(event, Text):
                    if is_live:
                        write(event.text)
                        streamed += len(event.text)
                else:
                    runs[event.index] = event.run

    ordered = [runs[index] for index in sorted(runs)]
    if args.json:
        records = [{"id": recording and recording.id, **run.to_json()} for run in ordered]
        print_json(records if args.each_line else records[0])
    else:
        for each in ordered:
            print_outputs(each, streamed)
    if cancel.is_set():
        raise Cancelled

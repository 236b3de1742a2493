"""`wordlathe serve`."""

import argparse
import sys
import time

from wordlathe_app.cli import flags
from wordlathe_app.cli.output import notify, write
from wordlathe_app.interrupt import interrupt_as_cancel
from wordlathe_app.server import access
from wordlathe_app.server.served_request import RUNNING, ServedRequest
from wordlathe_app.server.serving import Listening, ServerSetup, serve
from wordlathe_engine.engine import Engine
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.scheduler import Scheduler


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_model_flags(parser, required=False)
    parser.add_argument(
        "--port",
        type=int,
        default=access.DEFAULT_PORT,
        metavar="N",
        help=f"0 takes any free port (default: {access.DEFAULT_PORT})",
    )
    parser.add_argument(
        "--host",
        default=access.LOOPBACK,
        metavar="ADDRESS",
        help=f"{access.EVERYWHERE} lets other computers in (default: {access.LOOPBACK}, this one only)",
    )


def run(args: argparse.Namespace) -> None:
    settings, key = flags.given(args, LOAD_OPTIONS), access.current_key()
    with Engine() as engine:
        default = flags.load_model(engine, args.model, settings).model.name if args.model else ""
        setup = ServerSetup(lambda: key, args.host, args.port, default, lambda _: settings)
        with interrupt_as_cancel() as cancel:
            for event in serve(Scheduler(engine), setup, cancel):
                if isinstance(event, Listening):
                    _announce(event.url, args.host, key)
                elif event.status != RUNNING:
                    notify(_describe(event))


def _announce(url: str, host: str, key: str) -> None:
    if not access.is_loopback(host):
        notify("Other computers can connect. Requests and the key cross the network unencrypted.")
    if access.key_from_environment():
        key = f"in {access.KEY_VARIABLE}"
    elif not sys.stdout.isatty():  # It would end up in a log.
        key = f"in {access.key_file()}"
    write(f"Address: {url}\nKey: {key}\n")


def _describe(exchange: ServedRequest) -> str:
    """With none of the request's text."""
    counts = f"{exchange.prompt_tokens:,} in, {exchange.new_tokens:,} out, {exchange.seconds:.1f} s"
    when = time.strftime("%H:%M:%S", time.localtime(exchange.began))
    parts = (when, exchange.path, exchange.model, exchange.outcome, exchange.error or counts)
    line = "  ".join(filter(None, parts))
    return "".join(character if character.isprintable() else " " for character in line)

"""The command line. Each command is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

from wordlathe_app.interrupt import signals_as_interrupt, stopped_status
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.version import __version__

COMMANDS = {
    "generate": "continue a text or answer a chat message",
    "translate": "translate a document, keeping its structure",
    "compare": "run prompts under several settings and measure the results",
    "tune": "search for the settings that pass the most cases",
    "score": "measure how likely the model finds a text",
    "tokenize": "show a text's tokens",
    "tree": "show how the model groups a sentence's words",
    "serve": "serve models and presets to other programs, with OpenAI's API",
    "models": "find, fetch, check, optimize and remove models",
    "history": "list, search, replay and export past work",
    "memory": "find, delete, import and export confirmed translations",
    "options": "list every generation and load option",
    "doctor": "report on devices, libraries and folders",
    "bench": "measure a model's speed on this computer",
}
_LOAD_A_MODEL = ("generate", "translate", "compare", "tune", "score", "tree")


def build_parser(commands: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """Only `commands` get their arguments, since each costs its module's imports."""
    parser = argparse.ArgumentParser(
        prog="wordlathe", description="Local text generation. With no command, opens the window."
    )
    parser.add_argument("--version", action="version", version=f"wordlathe {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name in commands:
            import_module(f"{__name__}.{name}").add_arguments(subparser)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _preparation_for(arguments):
            args = build_parser(arguments[:1]).parse_args(arguments)
            if args.command is None:
                from wordlathe_app.desktop.application import run_window

                return run_window()
            with signals_as_interrupt():
                import_module(f"{__name__}.{args.command}").run(args)
        sys.stdout.flush()
    except KeyboardInterrupt, Cancelled:
        return stopped_status()
    except WordlatheError as error:
        print(f"wordlathe: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"wordlathe: {error}", file=sys.stderr)
        return 1
    return 0


def _preparation_for(arguments: Sequence[str]) -> AbstractContextManager[None]:
    if not (arguments and arguments[0] in _LOAD_A_MODEL):
        return nullcontext()
    from wordlathe_engine.runner import head_start

    return head_start("ctranslate2" if arguments[0] == "translate" else "step")

"""The model, option and prompt arguments that several commands share."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordlathe_app.cli.output import notify, show_progress
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice, Guess, read_text, read_text_stream
from wordlathe_engine.options import (
    GENERATION_OPTIONS,
    LOAD_OPTIONS,
    Option,
    Presets,
    Values,
    unescape,
    validate,
)
from wordlathe_engine.tasks import LoadedModel

MAX_INPUT_BYTES = 16_000_000
_METAVARS = {"int": "N", "float": "X", "text": "TEXT", "texts": "TEXT", "ints": "N,N"}


def add_model_flags(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "-m", "--model", required=required, help="a Hugging Face id or a folder; fetched on first use"
    )
    add_option_flags(parser, LOAD_OPTIONS)


def add_generation_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", metavar="NAME", help="a preset's name or .toml file; flags override it")
    add_option_flags(parser, GENERATION_OPTIONS)


def add_chat_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--chat", action="store_true", help="send the prompt as a chat message")
    parser.add_argument("--system", metavar="TEXT", default="", help="the system prompt, with --chat")


def check_chat_flags(args: argparse.Namespace) -> None:
    if args.system and not args.chat:
        raise UsageError("--system needs --chat.", "Without a chat, use --static-prompt.")


def add_history_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-history", action="store_true", help="do not record this in history")


def add_encoding_flag(parser: argparse.ArgumentParser) -> None:
    """Gives `args.decoding`, for every reader of files and of standard input."""
    parser.add_argument(
        "--encoding",
        dest="decoding",
        type=_decoding,
        default=_decoding(""),
        metavar="NAME",
        help="the input's encoding, such as windows-1252; without it, a guess is reported",
    )


def _decoding(encoding: str) -> EncodingChoice:
    try:
        "a".encode(encoding or "ascii")
    except LookupError:
        raise argparse.ArgumentTypeError(f"{encoding} is not a known encoding") from None
    return EncodingChoice(encoding, _report_guess)


def _report_guess(guess: Guess) -> None:
    notify(f"{guess} If that is wrong, pass --encoding NAME.")


def list_decoding(args: argparse.Namespace) -> EncodingChoice:
    """For a glossary, a preset or a list of phrases, which need not be in the main text's encoding."""
    decoding: EncodingChoice = getattr(args, "decoding", None) or _decoding("")
    return replace(decoding, overrides_unicode=False)


def add_option_flags(parser: argparse.ArgumentParser, options: Iterable[Option]) -> None:
    groups: dict[str, argparse._ArgumentGroup] = {}
    for option in options:
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group)
        how: dict[str, Any] = {"metavar": _METAVARS.get(option.type) or "|".join(option.choices)}
        help_text = option.help
        if option.type == "bool":
            how = {"action": argparse.BooleanOptionalAction}
        elif option.type == "texts":
            how |= {"action": "append", "type": unescape}
            help_text += r" Repeat the flag for several; \n is a line break."
        elif option.name == "json_schema":
            how = {"metavar": "TEXT|@FILE"}
        groups[option.group].add_argument(option.flag, default=argparse.SUPPRESS, help=help_text, **how)


def given(args: argparse.Namespace, options: Iterable[Option]) -> dict[str, Any]:
    values = {option.name: getattr(args, option.name) for option in options if option.name in args}
    if (schema := values.get("json_schema", "")).startswith("@"):
        values["json_schema"] = read_text(Path(schema[1:]).expanduser(), MAX_INPUT_BYTES, _decoding(""))
    return validate(values)


def chosen_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags over the named preset. Call it before loading, so that a mistake is reported at once."""
    preset = Presets().find(args.preset, list_decoding(args)).options if args.preset else {}
    return {**preset, **given(args, GENERATION_OPTIONS)}


def with_default_preset(args: argparse.Namespace, loaded: LoadedModel, options: Values) -> Values:
    preset = None if args.preset else Presets().default_for(loaded.model.name)
    if preset is None:
        return options
    notify(f"Using {preset.name}, this model's default preset.")
    return {**preset.options, **options}


def load_model(engine: Engine, reference: str, settings: Values) -> LoadedModel:
    loaded = show_progress(engine.load(reference, settings))
    for note in loaded.notes:
        notify(note)
    return loaded


def read_input(argument: str, decoding: EncodingChoice) -> str:
    """`-` is standard input, less the one line break that `echo` and editors add."""
    if argument != "-":
        return argument
    text = read_text_stream(sys.stdin.buffer, "Standard input", MAX_INPUT_BYTES, decoding)
    return text.removesuffix("\n")

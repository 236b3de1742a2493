"""The manual's generated pages. `python tests/generated_docs.py` writes them again."""

import argparse
import json
from itertools import groupby
from pathlib import Path

from wordlathe_app.cli import build_parser
from wordlathe_app.desktop.keys import KEYS
from wordlathe_engine.options import GENERATION_OPTIONS, LOAD_OPTIONS, OPTIONS

DOCS = Path(__file__).parents[1] / "docs"
NOTE = "<!-- Written by tests/generated_docs.py. Edit the source, then run that. -->"
OPTIONS_INTRODUCTION = """\
Each option has a control in the panel, a flag (`sampling_topk` is `--sampling-topk`) and a key in
presets and in the Python API. The names are CTranslate2's, but lengths always count new tokens and you
type text, never token pieces.

- A model's `generation_config.json` overrides the defaults below. Encoder-decoder models start greedy,
  with one beam, so that they stream, and with a batch size of 128.
- An option that can have no effect is dimmed in the panel, and named on standard error by the command
  line.
- A combination that cannot run is refused before it reaches the model, with the change that mends it.
- Sampling applies the repetition penalty and bans, then top-k, then temperature, then top-p."""
KEYS_INTRODUCTION = """\
Tab goes from the sidebar through the page to the options. Enter or Space presses a button, and the arrow
keys move through lists, tabs and sliders. On macOS, Ctrl is ⌘."""
COMMANDS_INTRODUCTION = """\
`wordlathe` alone opens the window. MODEL is a Hugging Face id or a local path, fetched and converted on
first use. Results go to standard output; progress, notices and errors go to standard error. The exit
status is 0 when done, 1 on failure, 2 for bad usage or options, and 130 when interrupted."""


def options_page():
    lines = ["# Options", "", NOTE, "", OPTIONS_INTRODUCTION]
    for group, options in groupby(OPTIONS.values(), key=lambda option: option.group):
        lines += [
            "",
            f"## {group}",
            "",
            "| option | default | takes | what it does |",
            "| --- | --- | --- | --- |",
        ]
        for option in options:
            only = f" For {option.only} models only." if option.only else ""
            lines.append(
                f"| `{option.name}` ({option.label}) | `{json.dumps(option.default)}` | "
                f"{option.expected} | {option.help}{only} |"
            )
    return "\n".join(lines) + "\n"


def commands_page():
    return (
        "\n".join(
            ["# Commands", "", NOTE, "", COMMANDS_INTRODUCTION, *_subcommands(build_parser(), "wordlathe", 2)]
        )
        + "\n"
    )


def _subcommands(parser, name, depth):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for choice in action._choices_actions:
                yield from _command(action.choices[choice.dest], f"{name} {choice.dest}", choice.help, depth)


def _command(parser, name, summary, depth):
    yield from ("", f"{'#' * depth} {name}", "", f"{summary[0].upper()}{summary[1:]}.")
    actions = [
        action
        for action in parser._actions
        if not isinstance(action, argparse._HelpAction | argparse._SubParsersAction)
    ]
    taken = {action.dest for action in actions}
    shared = [
        (kind, names)
        for kind, options in (("generation", GENERATION_OPTIONS), ("load", LOAD_OPTIONS))
        if (names := {option.name for option in options}) <= taken
    ]
    own = [action for action in actions if not any(action.dest in names for _, names in shared)]
    if shared:
        yield f"It takes the {' and '.join(kind for kind, _ in shared)} [options](options.md)."
    if own:
        yield from ("", "| argument | |", "| --- | --- |")
    for action in own:
        value = action.metavar or (
            "{" + ",".join(map(str, action.choices)) + "}" if action.choices else action.dest.upper()
        )
        spelled = " ".join([", ".join(action.option_strings), "" if action.nargs == 0 else value]).strip()
        yield "| `{}` | {} |".format(
            *(text.replace("|", r"\|") for text in (spelled, (action.help or "") % vars(action)))
        )
    yield from _subcommands(parser, name, depth + 1)


def keys_page():
    lines = [
        "# Keys",
        "",
        NOTE,
        "",
        KEYS_INTRODUCTION,
    ]
    for title, keys in KEYS.items():
        lines += ["", f"## {title}", "", "| keys | does |", "| --- | --- |"]
        lines += [f"| {pressed} | {effect} |" for pressed, effect in keys.items()]
    return "\n".join(lines) + "\n"


PAGES = {DOCS / "options.md": options_page, DOCS / "commands.md": commands_page, DOCS / "keys.md": keys_page}

if __name__ == "__main__":
    for path, make in PAGES.items():
        path.write_text(make(), encoding="utf-8")

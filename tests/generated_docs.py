"""The manual's generated pages. `python tests/generated_docs.py` writes them again."""

import argparse
import json
from collections import Counter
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
type text, never token pieces. A list of texts holds up to 10,000.

- A model's `generation_config.json` overrides the defaults below. Encoder-decoder models start greedy,
  with a batch size of 128.
- An option that can have no effect is dimmed in the panel, and named on standard error by the command
  line.
- A combination that cannot run is refused before it reaches the model, with the change that mends it.
- Sampling applies penalties, bias and bans, then any format, top-k, temperature, top-p and min-p.
- ᴰ marks an option for decoder models only, and ᴱ one for encoder-decoder models only."""
KEYS_INTRODUCTION = """\
Tab goes from the sidebar through the page to the options. Enter or Space presses a button, and the arrow
keys move through lists, tabs and sliders. On macOS, Ctrl is ⌘."""
COMMANDS_INTRODUCTION = """\
`wordlathe` alone opens the window. MODEL is a Hugging Face id or a local path, fetched and converted on
first use. Results go to standard output; progress, notices and errors go to standard error. The exit
status is 0 when done, 1 on failure, 2 for bad usage or options, and 130 when interrupted."""


def _values(option):
    """Shorter than `expected`, which has to stand alone in an error message."""
    low, high = option.limits
    ranges = {"int": f"{int(low):,}…{int(high):,}", "float": f"{float(low)}…{float(high)}"}
    return (ranges | {"bool": "boolean", "texts": "texts"}).get(option.type, option.expected)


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
            only = {"decoder": "ᴰ", "encoder-decoder": "ᴱ", None: ""}[option.only]
            lines.append(
                f"| `{option.name}` ({option.label}){only} | `{json.dumps(option.default)}` | "
                f"{_values(option)} | {option.help} |"
            )
    return "\n".join(lines) + "\n"


def commands_page():
    commands = list(_commands(build_parser(), "wordlathe"))
    uses = Counter(flag for _, _, parser in commands for flag in _arguments(parser)[1].items())
    shared = {name: help for (name, help), count in uses.most_common()[::-1] if count > 1 and name[0] == "-"}
    shared = dict(sorted(shared.items(), key=lambda each: each[0].split("--")[-1]))
    lines = ["# Commands", "", NOTE, "", COMMANDS_INTRODUCTION, "", "## Shared flags", "", *_listed(shared)]
    for name, summary, parser in commands:
        kinds, arguments = _arguments(parser)
        own = {each: help for each, help in arguments.items() if help and shared.get(each) != help}
        taken = [f"`{each.split(', ')[-1].split()[0]}`" for each in arguments if each not in own]
        taken += [f"the {' and '.join(kinds)} [options](options.md)"] * bool(kinds)
        said = f"{summary[0].upper()}{summary[1:]}." + f" Takes {', '.join(taken)}." * bool(taken)
        lines += ["", f"{'#' * len(name.split())} {name}", "", said, *([""] * bool(own)), *_listed(own)]
    return "\n".join(lines) + "\n"


def _commands(parser, name):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for choice in action._choices_actions:
                yield (command := f"{name} {choice.dest}"), choice.help, action.choices[choice.dest]
                yield from _commands(action.choices[choice.dest], command)


def _arguments(parser):
    """The kinds of options that it takes whole, and the help of each other argument."""
    actions = [
        action
        for action in parser._actions
        if not isinstance(action, argparse._HelpAction | argparse._SubParsersAction)
    ]
    kinds = {
        kind: names
        for kind, options in (("generation", GENERATION_OPTIONS), ("load", LOAD_OPTIONS))
        if (names := {option.name for option in options}) <= {action.dest for action in actions}
    }
    own = (action for action in actions if not any(action.dest in names for names in kinds.values()))
    return list(kinds), {_spelled(action): (action.help or "") % vars(action) for action in own}


def _spelled(action):
    choices = action.choices and "{" + ",".join(map(str, action.choices)) + "}"
    value = "" if action.nargs == 0 else action.metavar or choices or action.dest.upper()
    return f"{', '.join(action.option_strings)} {value}".strip()


def _listed(arguments):
    return [f"- `{spelled}`: {help}" for spelled, help in arguments.items()]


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

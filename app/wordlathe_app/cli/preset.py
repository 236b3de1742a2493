"""What a preset brings to a command besides its options: a model and a prompt. Flags override both."""

import argparse
from dataclasses import replace

from wordlathe_app.cli import flags
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import Preset, Presets


def named_preset(args: argparse.Namespace) -> Preset:
    """The one that `--preset` names, or an empty one, with the model of `-m` if that was given."""
    decoding = replace(flags.list_decoding(args), on_guess=lambda _: None)  # `chosen_options` reports it.
    preset = Presets().find(args.preset, decoding) if args.preset else Preset("", {})
    if not (args.model or preset.model):
        raise UsageError("No model is named.", "Give -m MODEL, or a --preset that has a model.")
    return replace(preset, model=args.model or preset.model)

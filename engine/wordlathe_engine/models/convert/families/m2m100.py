"""M2M100 and NLLB: BART with each norm before its block, and fixed positions."""

from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import Blueprint, Sinusoids, Stack, layer_norm
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families.bart import read_layout


def read(config: Config) -> Blueprint:
    config = config.with_defaults(activation_function="relu", scale_embedding=True)
    width = config.size("d_model")

    def finish(side: str, stack: Stack, context: int) -> Stack:
        # Positions are counted from just after the padding token's id.
        positions = Sinusoids(context, first=config.size("pad_token_id", 1) + 1, span=width // 2 - 1)
        return replace(stack, positions=positions, final_norm=layer_norm(f"{side}.layer_norm", width))

    return read_layout("M2M100", config, finish)

"""Marian (OPUS-MT): BART with fixed positions, and a padding token that only starts the decoder."""

from dataclasses import replace

from wordlathe_engine.models.convert.blueprint import Blueprint, Sinusoids, Stack
from wordlathe_engine.models.convert.config import Config, unsupported
from wordlathe_engine.models.convert.families.bart import read_layout


def read(config: Config) -> Blueprint:
    config.refuse("normalize_before", "normalize_embedding", "add_final_layer_norm")
    if not config.flag("share_encoder_decoder_embeddings", True):
        raise unsupported("share_encoder_decoder_embeddings", False)

    def finish(side: str, stack: Stack, context: int) -> Stack:
        return replace(stack, positions=Sinusoids(context, first=0, span=config.size("d_model") / 2))

    blueprint = read_layout("Marian", config, finish)
    # Marian itself has no padding token, so training never taught the model to avoid it.
    padding = config.values.get("pad_token_id")
    if type(padding) is not int or not 0 <= padding < config.size("vocab_size"):
        raise unsupported("pad_token_id", padding)
    return replace(blueprint, banned_token=padding)

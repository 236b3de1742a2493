"""Predicting how the next prompt will start, so that the runner can read that much in advance."""

from dataclasses import replace

from wordlathe_engine.errors import UsageError
from wordlathe_engine.tasks.generate import settle_options
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.sequences import shared_length

# Two next messages with no token in common: whatever their prompts share is certain.
_STAND_INS = ("a" + " a" * 31, "7" + " a" * 31)


def known_start(loaded: LoadedModel, request: Request) -> list[int]:
    """Empty when the cache could not be used, or the request could not run."""
    if isinstance(request.prompt, str):
        guesses = [request]
    else:
        guesses = [replace(request, prompt=[*request.prompt, Message("user", text)]) for text in _STAND_INS]
    try:
        values, _ = settle_options(loaded, request.options)
        if not (loaded.is_decoder and values["cache_static_prompt"]) or values["include_prompt_in_result"]:
            return []
        # The last token is left out, since typing on may change it.
        prompts = [build_prompt(loaded, guess, values).ids[:-1] for guess in guesses]
        return prompts[0][: shared_length(*prompts)]
    except UsageError:
        return []

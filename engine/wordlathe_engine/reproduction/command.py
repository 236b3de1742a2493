"""A command line, quoted for this system's shell."""

import os
import re
import shlex
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.models.library import Library
from wordlathe_engine.models.text_files import read_profile
from wordlathe_engine.options import OPTIONS, Option, review
from wordlathe_engine.options.option import escape
from wordlathe_engine.options.presets import Presets
from wordlathe_engine.options.rules import is_greedy
from wordlathe_engine.options.table import MAX_TOKENS
from wordlathe_engine.reproduction.run_model import model_of
from wordlathe_engine.sampling.request import TokenRequest
from wordlathe_engine.tasks.generate import settle_options
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.tasks.token_request import ItemMaker

_LONGEST_COMMAND = 30_000
# Control characters cannot be pasted safely, and Windows PowerShell mangles double quotes.
_UNQUOTABLE = re.compile('[\0-\b\v-\x1f\x7f-\x9f"]' if os.name == "nt" else "[\0-\b\v-\x1f\x7f-\x9f]")


def as_command(library: Library, run: Run, run_id: str) -> str:
    """`generate` where text and flags repeat the run exactly, and otherwise `history replay`."""
    model = model_of(library, run)
    has_vmap = (model.folder / "vmap.txt").exists()
    loaded = LoadedModel(
        model, read_profile(model), {}, run.device, run.compute_type, 0, has_vmap, [], run.backend, MAX_TOKENS
    )
    options, prompt = _choices(loaded, run), run.prompt.removeprefix(run.options["static_prompt"])
    words = [
        "generate",
        f"--model={run.model}",
        f"--backend={run.backend}",
        f"--device={run.device}",
        f"--compute-type={run.compute_type}",
    ]
    words += ["--preset=Model defaults"] if Presets().default_for(run.model) else []
    words += [
        *(word for name, value in options.items() for word in _flags(OPTIONS[name], value)),
        "--",
        prompt,
    ]
    whole = "".join(words)
    if (
        prompt == "-"
        or len(whole) > _LONGEST_COMMAND
        or _UNQUOTABLE.search(whole)
        or not _repeats(loaded, run, Request(prompt, options))
    ):
        words = ["history", "replay", run_id]
    return " ".join(["wordlathe", *map(quote_for_powershell if os.name == "nt" else shlex.quote, words)])


def quote_for_powershell(word: str) -> str:
    """PowerShell takes typographic single quotes for quotes too."""
    return word if re.fullmatch(r"[a-z]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _choices(loaded: LoadedModel, run: Run) -> dict[str, Any]:
    """The fewest options that come to the run's own."""
    chosen = dict(run.options)
    wanted = review(chosen, loaded.situation()).effective
    for name in run.options:
        fewer = {other: value for other, value in chosen.items() if other != name}
        if review(fewer, loaded.situation()).effective == wanted and (name != "seed" or is_greedy(wanted)):
            chosen = fewer
    return chosen


def _flags(option: Option, value: Any) -> list[str]:
    if option.type == "bool":
        return [option.flag if value else option.flag.replace("--", "--no-", 1)]
    return [f"{option.flag}={text}" for text in (map(escape, value) if option.type == "texts" else [value])]


def _repeats(loaded: LoadedModel, run: Run, request: Request) -> bool:
    try:
        maker = ItemMaker(loaded, *settle_options(loaded, request.options))
        mine = maker.make(0, build_prompt(loaded, request, maker.values)).request
    except UsageError:
        return False

    def essence(each: TokenRequest) -> tuple[object, ...]:
        return each.ids, each.target_prefix, each.decoding.end_ids, each.decoding.grammar, each.sample

    is_continued_format = run.request.continued and run.request.decoding.grammar
    is_batched = run.call and len(run.call.rows) > 1
    return essence(mine) == essence(run.request) and not (is_continued_format or is_batched)

"""Generating from one prompt or many, and repeating a recorded run."""

import secrets
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import takewhile
from math import exp
from typing import Any

from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.options import GENERATION_OPTIONS, Values, review
from wordlathe_engine.options.rules import why_not_streamed
from wordlathe_engine.options.table import MAX_SEED
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.memory import require_free_memory, require_room
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.events import Event, Failed, Finished, Started, Text
from wordlathe_engine.tasks.execution import Execution
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt, build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.tasks.token_request import Item, ItemMaker

MAX_PROMPTS = 100_000
_MANY_BATCHES = 4


def settle_options(
    loaded: LoadedModel, chosen: Values, several_prompts: bool = False
) -> tuple[dict[str, Any], list[str]]:
    """The values that will run, with a seed, and a notice for each choice that has no effect."""
    judged = review(chosen, loaded.situation(several_prompts))
    judged.refuse_conflicts()
    values = {option.name: judged.effective[option.name] for option in GENERATION_OPTIONS}
    if misplaced := [name for name in chosen if name in judged.values and name not in values]:
        raise UsageError(f"{misplaced[0]} is a load option.", "Pass it when loading the model.")
    seed = judged.values["seed"]
    values["seed"] = secrets.randbelow(MAX_SEED + 1) if seed is None else seed
    return values, judged.notices()


def generate(
    loaded: LoadedModel, pool: Pool, requests: Sequence[Request], cancel: Cancel
) -> Generator[Event]:
    """`requests` differ only in their prompts. Every one is checked before any runs."""
    started = time.perf_counter()
    if not 0 < len(requests) <= MAX_PROMPTS:
        raise UsageError(f"A job takes 1 to {MAX_PROMPTS:,} prompts, not {len(requests):,}.")
    maker = ItemMaker(loaded, *settle_options(loaded, requests[0].options, len(requests) > 1))
    items, seen = [], Counter[str]()
    for index, request in enumerate(requests):
        try:
            prompt = build_prompt(loaded, request, maker.values)
            # A prompt that is given twice is drawn from twice.
            items.append(maker.make(index, prompt, request.sample + seen[prompt.text]))
            require_room(pool.main.backend, items[-1].request)
            seen[prompt.text] += 1
        except UsageError as error:
            if len(requests) == 1:
                raise
            raise UsageError(f"Prompt {index + 1}: {error.cause}", error.next_step) from None
    jobs = [partial(run_batch, loaded, batch, cancel, started) for batch in batches(pool.main, items)]
    yield from pool.spread(jobs, is_long=len(jobs) >= _MANY_BATCHES)


def generate_many(
    loaded: LoadedModel, pool: Pool, requests: Sequence[Request], cancel: Cancel
) -> Generator[Event | Failed]:
    def job(batch: list[Item], runner: Runner) -> Generator[Event | Failed | None]:
        unfinished = {item.index for item in batch}
        try:
            with closing(run_batch(loaded, batch, cancel, None, runner)) as events:
                for event in events:
                    unfinished.discard(event.index if isinstance(event, Finished) else None)
                    yield event
        except WordlatheError as error:  # A crash costs only this batch.
            yield from (Failed(index, error) for index in sorted(unfinished))

    makers: dict[str, ItemMaker] = {}
    items = []
    for index, request in enumerate(requests):
        try:
            if (key := repr(request.options)) not in makers:
                makers[key] = ItemMaker(loaded, *settle_options(loaded, request.options, True))
            item = makers[key].make(index, build_prompt(loaded, request, makers[key].values), request.sample)
            require_room(pool.main.backend, item.request)
            items.append(item)
        except UsageError as error:
            yield Failed(index, error)
    jobs = [partial(job, batch) for batch in batches(pool.main, items)]
    yield from pool.spread(jobs, is_long=len(jobs) >= _MANY_BATCHES)


def batches(runner: Runner, items: Sequence[Item]) -> list[list[Item]]:
    # Each prompt keeps its own number of alternatives.
    alone = [item for item in items if item.values["min_alternative_expansion_prob"]]
    others = [item for item in items if not item.values["min_alternative_expansion_prob"]]
    grouped = runner.backend.batches([item.request for item in others])
    return [[others[at] for at in batch] for batch in grouped] + [[item] for item in alone]


def run_batch(
    loaded: LoadedModel, batch: Sequence[Item], cancel: Cancel, started: float | None, runner: Runner
) -> Generator[Event | None]:
    """A job for the pool. Without `started`, time counts from when the model takes a row up."""
    if batch[0].values["min_alternative_expansion_prob"]:
        batch = [(yield from _with_likely_alternatives(loaded, batch[0], cancel, runner))]
    for item in batch:
        values = item.values
        yield Started(
            item.index,
            item.prompt,
            values["num_hypotheses"],
            values["seed"],
            why_not_streamed(values),
            item.notices,
        )
    requests = [item.request for item in batch]
    yield from _wait(runner, requests[0].ids, cancel)
    require_free_memory(runner, requests)
    yield from Execution(loaded, runner.backend.call(requests), batch, started).run(runner, cancel)


def replay(loaded: LoadedModel, pool: Pool, run: Run, cancel: Cancel) -> Generator[Event]:
    started, runner = time.perf_counter(), pool.main
    for _ in _wait(runner, run.prompt_ids, cancel):
        pass
    item = Item(0, Prompt(run.prompt, run.prompt_ids), run.options, run.notices, run.request)
    if run.call:  # On CTranslate2, a row of a batch does not equal the same prompt alone.
        call = runner.backend.repeat(run.call)
        items = [
            replace(item, index=row - run.row, request=replace(run.request, ids=ids))
            for row, ids in enumerate(run.call.prompts)
        ]
    else:
        call, items = runner.backend.call([run.request]), [item]
    with closing(Execution(loaded, call, items, started).run(runner, cancel)) as events:
        yield from (event for event in events if isinstance(event, Text | Finished) and event.index == 0)


def _with_likely_alternatives(
    loaded: LoadedModel, item: Item, cancel: Cancel, runner: Runner
) -> Generator[None, None, Item]:
    """Counted from a one-token trial, because CTranslate2 crashes when its threshold leaves nothing."""
    trial, count = replace(item.request, max_length=1, min_length=0), 1
    yield from _wait(runner, trial.ids, cancel)
    for event in Execution(loaded, runner.backend.call([trial]), [replace(item, request=trial)], None).run(
        runner, cancel
    ):
        if isinstance(event, Finished):
            least = item.values["min_alternative_expansion_prob"]
            count = max(
                1, sum(exp(output.score) >= least for output in event.run.outputs if output.score is not None)
            )
        yield None
    request = replace(item.request, decoding=replace(item.request.decoding, num_hypotheses=count))
    return replace(item, values={**item.values, "num_hypotheses": count}, request=request)


def _wait(runner: Runner, prompt: list[int], cancel: Cancel) -> Iterator[None]:
    return iter(()) if cancel.is_set() else takewhile(lambda _: not cancel.is_set(), runner.ready(prompt))

"""Generating from one prompt or many, and repeating a recorded run."""

import secrets
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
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
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import Done
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.calls import build_call, group_into_batches, shared_start
from wordlathe_engine.tasks.events import Event, Failed, Finished, Started, Text
from wordlathe_engine.tasks.execution import Execution, Row
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt, build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run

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
) -> Generator[Event, None, None]:
    """`requests` differ only in their prompts. Every one is checked before any runs."""
    started = time.perf_counter()
    if not 0 < len(requests) <= MAX_PROMPTS:
        raise UsageError(f"A job takes 1 to {MAX_PROMPTS:,} prompts, not {len(requests):,}.")
    values, notices = settle_options(loaded, requests[0].options, len(requests) > 1)
    prompts = [_numbered_prompt(loaded, requests, index, values) for index in range(len(requests))]
    jobs = [
        partial(
            run_batch, loaded, {index: prompts[index] for index in batch}, values, notices, cancel, started
        )
        for batch in group_into_batches(loaded, prompts, values)
    ]
    yield from pool.spread(jobs, is_long=len(jobs) >= _MANY_BATCHES)


def generate_many(
    loaded: LoadedModel, pool: Pool, requests: Sequence[Request], cancel: Cancel
) -> Generator[Event | Failed, None, None]:
    def job(
        batch: dict[int, Prompt], values: Values, notices: list[str], runner: Runner
    ) -> Generator[Event | Failed | None, None, None]:
        try:
            yield from run_batch(loaded, batch, values, notices, cancel, None, runner)
        except WordlatheError as error:
            yield from (Failed(index, error) for index in batch)

    groups: dict[str, tuple[Values, list[str], dict[int, Prompt]]] = {}
    for index, request in enumerate(requests):
        try:
            if (key := repr(request.options)) not in groups:
                groups[key] = *settle_options(loaded, request.options, True), {}
            groups[key][2][index] = build_prompt(loaded, request, groups[key][0])
        except UsageError as error:
            yield Failed(index, error)
    jobs = []
    for values, notices, prompts in groups.values():
        indices = list(prompts)
        for batch in group_into_batches(loaded, list(prompts.values()), values):
            seed = (values["seed"] + 1_000_003 * requests[indices[batch[0]]].sample) % (MAX_SEED + 1)
            members = {indices[at]: prompts[indices[at]] for at in batch}
            jobs.append(partial(job, members, {**values, "seed": seed}, notices))
    yield from pool.spread(jobs, is_long=len(jobs) >= _MANY_BATCHES)


def run_batch(
    loaded: LoadedModel,
    batch: Mapping[int, Prompt],
    values: Values,
    notices: list[str],
    cancel: Cancel,
    started: float | None,
    runner: Runner,
) -> Generator[Event | None, None, None]:
    """A job for the pool. `batch` is by index, shortest first. Without `started`, time counts from now."""
    members = list(batch.values())
    values = {**values, "stop": list(dict.fromkeys([*values["stop"], *members[0].stops]))}
    rows = [Row(index, prompt.text, notices + prompt.notices) for index, prompt in batch.items()]
    if values["min_alternative_expansion_prob"]:
        yield from _until_cancelled(runner.ready(members[0].ids), cancel)
        cached = _cached_length(loaded, runner, members, values)
        values["num_hypotheses"] = yield from count_alternatives(
            loaded, runner, members[0], values, cached, cancel
        )
    for row, prompt in zip(rows, members, strict=True):
        yield Started(
            row.index, prompt, values["num_hypotheses"], values["seed"], why_not_streamed(values), row.notices
        )
    yield from _until_cancelled(runner.ready(members[0].ids), cancel)
    started = started or time.perf_counter()
    cached = _cached_length(loaded, runner, members, values)
    yield from Execution(loaded, build_call(loaded, members, values, cached), rows, values, started).run(
        runner, cancel
    )


def replay(loaded: LoadedModel, pool: Pool, run: Run, cancel: Cancel) -> Generator[Event, None, None]:
    """Repeat the run's whole call, since a row of a batch does not equal the same prompt alone."""
    started, runner, call = time.perf_counter(), pool.main, run.call
    for _ in _until_cancelled(runner.ready(run.prompt_ids), cancel):
        pass
    if call.fills_cache and runner.cache.longest_start(call.static_prompt) < len(call.static_prompt):
        call = replace(call, arguments=call.arguments | {"cache_static_prompt": False})
    rows = [Row(position - run.row, run.prompt, run.notices) for position in range(len(call.rows))]
    with closing(Execution(loaded, call, rows, run.options, started).run(runner, cancel)) as events:
        yield from (event for event in events if isinstance(event, Text | Finished) and event.index == 0)


def _numbered_prompt(loaded: LoadedModel, requests: Sequence[Request], index: int, values: Values) -> Prompt:
    try:
        return build_prompt(loaded, requests[index], values)
    except UsageError as error:
        if len(requests) == 1:
            raise
        raise UsageError(f"Prompt {index + 1}: {error.cause}", error.next_step) from None


def _cached_length(loaded: LoadedModel, runner: Runner, batch: list[Prompt], values: Values) -> int:
    first = batch[0]
    if not (loaded.is_decoder and values["cache_static_prompt"]):
        return 0
    if not values["include_prompt_in_result"]:
        return runner.cache.split(first.ids[: shared_start(batch)], first.static_length)
    static = first.ids[: first.static_length]
    return (
        len(static)
        if runner.cache.longest_start(static) == len(static) or runner.cache.has_room(len(static))
        else 0
    )


def count_alternatives(
    loaded: LoadedModel, runner: Runner, prompt: Prompt, values: Values, cached: int, cancel: Cancel
) -> Generator[None, None, int]:
    """Applied here, from a one-token trial, because the library crashes when its threshold leaves nothing."""
    trial = build_call(loaded, [prompt], {**values, "max_length": 1, "min_length": 0}, cached)
    if not cancel.is_set():
        with closing(runner.run(trial)) as messages:
            for message in messages:
                if isinstance(message, Done):
                    threshold = values["min_alternative_expansion_prob"]
                    return max(1, sum(exp(each.score or 0) >= threshold for each in message.rows[0]))
                if cancel.is_set():
                    break
                yield None
    return 1


def _until_cancelled(waiting: Iterator[None], cancel: Cancel) -> Iterator[None]:
    return iter(()) if cancel.is_set() else takewhile(lambda _: not cancel.is_set(), waiting)

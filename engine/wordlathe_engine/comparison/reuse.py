"""Results that a new sweep would only repeat, so that adding a variant costs just its own cells."""

import json
from collections.abc import Mapping

from wordlathe_engine.comparison.sweep import Cell, Sweep
from wordlathe_engine.comparison.table import ResultTable
from wordlathe_engine.options.rules import is_greedy
from wordlathe_engine.tasks.run import Run


def reusable_runs(sweep: Sweep, earlier: ResultTable, runs: Mapping[str, Run]) -> dict[Cell, Run]:
    """Only those that chance had no part in. Running just the same again is meant, and reuses none."""
    before = earlier.sweep
    if (sweep.settings, sweep.cases, sweep.check, sweep.samples, sweep.budget_s) == (
        before.settings,
        before.cases,
        before.check,
        before.samples,
        before.budget_s,
    ):
        return {}
    known: dict[str, dict[tuple[str, int], Run]] = {}
    kinds = _kinds(before)
    for cell, result in earlier.results.items():
        run, setting = runs.get(result.run or ""), before.settings[cell.setting]
        if earlier.search and result.stop_reason == "length":  # The search may have cut it short.
            continue
        if run and (is_greedy(run.options) or setting.options.get("seed") is not None):
            known.setdefault(kinds[cell.setting], {})[setting.text(before.cases[cell.case]), cell.sample] = (
                run
            )
    return {
        Cell(at, number, sample): run
        for at, kind in enumerate(_kinds(sweep))
        if kind in known
        for number, case in enumerate(sweep.cases)
        for sample in range(sweep.samples)
        if (run := known[kind].get((sweep.settings[at].text(case), sample)))
    }


def _kinds(sweep: Sweep) -> list[str]:
    return [
        json.dumps([each.model, each.loading, each.options, each.system, each.chat], sort_keys=True)
        for each in sweep.settings
    ]

"""Finding the best settings."""

from dataclasses import replace
from importlib.resources import files

import pytest

from real_models import FLOAT32, GREEDY, SMOL
from wordlathe_engine import UsageError
from wordlathe_engine.comparison.axes import parse_axis
from wordlathe_engine.comparison.cases import CaseTable, read_case_table
from wordlathe_engine.comparison.outcome import outcome_of
from wordlathe_engine.comparison.plan import SweepPlan
from wordlathe_engine.comparison.running import CellEnded
from wordlathe_engine.comparison.search import run_search
from wordlathe_engine.comparison.search_space import as_search, distinct_settings, split, suggestions
from wordlathe_engine.comparison.table import ResultTable, SearchState
from wordlathe_engine.progress import Cancel

COUNTRIES = "France Germany Egypt Spain Japan Russia Italy Greece Austria Ireland Norway Sweden Poland Cuba"
CITIES = "Paris Berlin Cairo Madrid Tokyo Moscow Rome Athens Vienna Dublin Oslo Stockholm Warsaw Havana"
CAPITALS = CaseTable(["country", "answer"], [*map(list, zip(COUNTRIES.split(), CITIES.split(), strict=True))])
BAD, WORSE, GOOD = (
    "I like {country} and",
    "{country} is",
    "The capital of China is Beijing. The capital of {country} is",
)


def search_of(templates, table=CAPITALS, budget_s=600, options=None):
    options = FLOAT32 | GREEDY | {"max_length": 1} | (options or {})
    return ResultTable(as_search(SweepPlan(SMOL, table, templates, options=options).sweep(budget_s), []))


def run(engine, table, stop_after=None):
    cancel, ran = Cancel(), []
    for event in run_search(engine, table, cancel):
        if isinstance(event, SearchState):
            table.search = event
        elif isinstance(event, CellEnded):
            table.add(event, None)
            ran.append(event.cell)
            if len(ran) == stop_after:
                cancel.set()
    return ran


def test_losers_drop_out_and_held_out_cases_come_last_even_across_a_stop(smol):
    table = search_of([BAD, GOOD, WORSE])
    ran = run(smol, table, stop_after=5)
    assert outcome_of(table) is None
    ran += run(smol, table)
    held_out, finding = table.search.held_out, outcome_of(table)
    assert len(set(ran)) == len(ran) and sum(cell.setting == 2 for cell in ran) == 4
    assert [cell.case in held_out for cell in ran] == [False] * (len(ran) - 14) + [True] * 14
    assert (finding.winner, finding.start.rate) == (1, 0) and finding.lead.is_clear
    assert finding.as_preset("Mine").template == GOOD


def test_a_leader_that_loses_on_the_held_out_cases_is_not_recommended(smol):
    """The searched cases want what one template writes, and the held-out ones what the other does."""
    table = CaseTable(CAPITALS.columns, CAPITALS.rows[:4])
    searched, _ = split(search_of([GOOD], table).sweep)
    rows = [[country, "4" if at in searched else city] for at, (country, city) in enumerate(table.rows)]
    search = search_of([GOOD, "{country} 1234 1234 123"], replace(table, rows=rows))
    run(smol, search)
    finding = outcome_of(search)
    assert (finding.leader, finding.winner, finding.headline) == (1, 0, "Nothing beat the start")
    assert finding.to_json()["held_out"] == {"cases": 2, "before": 1, "after": 1, "p": None}


def test_it_ends_when_the_time_is_up_and_claims_nothing(smol):
    table = search_of([BAD, GOOD], budget_s=0.3, options={"max_length": 4000, "min_length": 4000})
    assert run(smol, table) == [] and outcome_of(table).headline.startswith("Time ran out")


def test_the_split_shares_out_each_label_and_keeps_repeats_together():
    tickets = read_case_table(files("wordlathe_resources") / "examples" / "tickets.csv")
    sweep = SweepPlan(
        SMOL, replace(tickets, rows=tickets.rows * 2, origins=[]), ["{ticket}"], references=["team"]
    ).sweep(1)
    searched, held_out = ([sweep.cases[at] for at in side] for side in split(sweep))
    assert not {case.prompt for case in searched} & {case.prompt for case in held_out}
    assert sorted(case.reference for case in held_out) == sorted(sweep.labels * 6)
    with pytest.raises(UsageError, match="4 or more different cases"):
        split(replace(sweep, cases=sweep.cases[:3] * 5))


def test_the_start_comes_first_and_only_useful_changes_are_suggested(smol):
    sweep = SweepPlan(SMOL, CAPITALS, [GOOD], axes=[parse_axis("sampling_topp", "0.5")]).sweep(1)
    offered = [each.axis for each in suggestions(sweep, smol.loaded)]
    assert [axis.name for axis in offered] == ["sampling_topk", "chat", "stop"]
    search = as_search(sweep, offered)
    assert (search.settings[0].options, search.settings[0].chat, search.label(0)) == ({}, False, "The start")
    assert search.label(len(search.settings) - 2) == "Top-p 0.5 · Top-k 1 · As chat"


def test_a_result_that_is_too_long_to_be_right_is_not_written_out(smol):
    table = search_of(
        ["{country} 1, 2, 3,"], replace(CAPITALS, rows=CAPITALS.rows[:4]), options={"max_length": 500}
    )
    run(smol, table)
    assert {result.metrics["tokens"] for result in table.results.values()} == {len("Berlin") + 8}
    assert outcome_of(table).to_json()["options"]["max_length"] == 500


def test_settings_that_come_to_the_same_are_tried_once(smol):
    axes = [parse_axis("sampling_topk", "1"), parse_axis("sampling_temperature", "0.2, 1.5")]
    search = as_search(SweepPlan(SMOL, CAPITALS, [GOOD], axes=axes).sweep(1), [])
    assert [*map(search.label, distinct_settings(search, smol.loaded))] == [
        "The start",
        "Temperature 0.2",
        "Temperature 1.5",
        "Top-k 1",
    ]

"""Templates over tables, the checks, the formats that references give, and the statistics."""

import json
import random

import pytest

from wordlathe_engine import UsageError
from wordlathe_engine.comparison.axes import parse_axis
from wordlathe_engine.comparison.cases import Case, CaseTable, read_case_table
from wordlathe_engine.comparison.checks import Check, usual_check
from wordlathe_engine.comparison.formats import format_from
from wordlathe_engine.comparison.leaderboard import OTHER, conclusion, confusion, field_counts, standings
from wordlathe_engine.comparison.plan import SweepPlan
from wordlathe_engine.comparison.significance import holm, lead, wilson_interval
from wordlathe_engine.comparison.sweep import Cell, Sweep
from wordlathe_engine.comparison.table import Result, ResultTable
from wordlathe_engine.text.message import Message

EMAILS = CaseTable(
    ["id", "email body", "order", "product"],
    [["1", "A {lamp}, no. 12", "12", "lamp"], ["2", "Hello", "7", ""]],
)
ORDER = '{"order": 12, "item": {"name": "Lamp", "tags": ["a", "b"]}, "gift": false}'


def test_a_template_is_filled_from_columns_and_several_make_one_reference():
    plan = SweepPlan(
        "m", EMAILS, ['As {"order": 1}: {Email_Body}', "{id}"], ["Be exact."], references=["order", "Product"]
    )
    sweep = plan.sweep()
    assert sweep.settings[0].prompt(sweep.cases[0]) == [
        Message("system", "Be exact."),
        Message("user", 'As {"order": 1}: A {lamp}, no. 12'),
    ]
    assert [sweep.label(0), sweep.settings[1].text(sweep.cases[1])] == ["Template A", "2"]
    assert [json.loads(case.reference) for case in sweep.cases] == [
        {"order": 12, "product": "lamp"},
        {"order": 7, "product": None},
    ]
    assert sweep.check == Check("json")


def test_without_cases_a_prompt_keeps_its_braces():
    sweep = SweepPlan("m", None, ["def {name}", "{{x}} {y}"]).sweep()
    assert [setting.text(sweep.cases[0]) for setting in sweep.settings] == ["def {name}", "{{x}} {y}"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"templates": ["{emial}"]}, r"\{emial\}, and there is no such column. Use one of \{id\}"),
        ({"templates": ["Sort {{id}}"]}, "every case would get the same prompt"),
        ({"templates": ["{product}"]}, "Row 2: it has no prompt"),
        ({"references": ["price"]}, "no column called price"),
        ({"check": "exact"}, "needs expected answers"),
        ({"check": "json", "references": ["product"]}, "case 1 is not JSON"),
        ({"check": "regex", "pattern": "(a"}, "not a regular expression"),
        ({"check": "exact", "pattern": "a"}, "goes with the regex check"),
        ({"axes": [parse_axis("format", "free,references")], "references": ["product"]}, "give no format"),
    ],
)
def test_what_could_not_be_run_or_checked_is_refused(changes, message):
    with pytest.raises(UsageError, match=message):
        SweepPlan("m", EMAILS, **{"templates": ["{id}"]} | changes).sweep()


@pytest.mark.parametrize(
    "text",
    [
        "Ticket,Team\nWhy?,question\nIt broke.,bug\n",
        "Support tickets\nExported in May\n\nticket;team\nWhy?;question\n;\nIt broke.;bug\n",
        "Tickets, May\nticket\tteam\nWhy?\tquestion\nIt broke.\tbug\n",
    ],
)
def test_a_header_of_unknown_names_is_found_although_a_label_is_a_known_one(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text)
    table = read_case_table(path)
    assert (table.columns, table.rows) == (["ticket", "team"], [["Why?", "question"], ["It broke.", "bug"]])
    assert (table.likely_references(), table.likely_input(["team"])) == (["team"], "ticket")


def test_a_comma_in_a_case_does_not_make_it_the_header(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "ticket;team\nIt broke;bug\nWell, no;bug\nOh, dear;bug\nWhy;sales\n"
    )
    assert len(read_case_table(path).rows) == 4
    path.write_text("ticket\nIt broke\nWell, no\nWhy\n")
    with pytest.raises(UsageError, match="line 3: it has more cells"):
        read_case_table(path)


@pytest.mark.parametrize(
    ("check", "text", "reference", "why"),
    [
        (Check("exact"), " STRASSE  é\n", "Straße e\u0301", ""),
        (Check("exact"), "bug.", "bug", "not the expected answer"),
        (Check("contains"), "It is a Bug.", "bug", ""),
        (Check("contains"), "", "bug", "lacks the expected answer"),
        (Check("regex"), " 42\n", r"^\d+$", ""),
        (Check("regex", "^a"), "ba", "b", "does not match"),
        (Check("regex", r"(a|aa)+$"), "a" * 80 + "b", "", "the pattern took too long"),
        (Check("chrf"), "Guten Morgen!", "Guten Morgen.", ""),
        (Check("chrf", min_chrf=95), "Guten Morgen!", "Guten Morgen.", "chrF is below 95"),
        (
            Check("json"),
            '{"gift": false, "x": 1, "Order": "12", "item": {"name": "lamp", "tags": ["a", "b"]}}',
            ORDER,
            "",
        ),
        (
            Check("json"),
            '{"order": 12.0, "item": {"name": "Lamp", "tags": ["b", "a"]}, "gift": 0}',
            ORDER,
            "wrong item.tags, gift",
        ),
        (Check("json"), "{}", '{"a": null}', "wrong a"),
        (Check("json"), '{"a": "x"}', '{"a": 1}', "wrong a"),
        (Check("json"), f"```json\n{ORDER}\n```", ORDER, "not valid JSON"),
        (Check("json"), '{"a": NaN}', "", "not valid JSON"),
        (Check("json"), "[" * 500 + "]" * 500, "", "not valid JSON"),
        (Check("json"), "[1]", "", ""),
    ],
)
def test_verdicts(check, text, reference, why):
    verdict = check.judge(text, reference)
    assert (verdict.passed, verdict.why) == (not why, why)


@pytest.mark.parametrize(
    ("references", "kind"),
    [
        ([""], None),
        (["bug", ""], "exact"),
        (["12", "7"], "exact"),
        ([ORDER], "json"),
        (["One two three four five"], "chrf"),
    ],
)
def test_the_usual_check_suits_the_references(references, kind):
    assert usual_check([Case("", reference) for reference in references]) == kind


def test_a_format_has_the_labels_or_the_types_but_no_answer():
    def derived(*references):
        return format_from([Case("", reference) for reference in references])

    assert derived("bug", "Bug", "bug", "billing") == {"choices": ["billing", "bug"]}
    assert derived("Paris", "Rome", "Oslo") == {}
    assert json.loads(
        derived('{"n": 1, "who": "a", "tags": []}', '{"n": 1.5, "who": null}')["json_schema"]
    ) == {
        "type": "object",
        "properties": {
            "n": {"type": "number"},
            "who": {"type": ["string", "null"]},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["n", "who"],
        "additionalProperties": False,
    }


def test_the_statistics_give_the_textbook_figures():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    found = lead(dict(enumerate([1] * 9 + [0] + [1] * 30)), dict(enumerate([0] * 9 + [1] + [1] * 30)))
    assert (found.wins, found.losses, found.p, found.verdict) == (9, 1, pytest.approx(22 / 1024), "Better")
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def table_of(references, *columns, kind="exact", prompts=None, samples=1):
    """Each column is one setting's texts."""
    cases = [Case(prompts[at] if prompts else str(at), text) for at, text in enumerate(references)]
    axes = [parse_axis("sampling_topk", f"1..{len(columns)}")]
    table = ResultTable(Sweep("m", cases, axes, samples=samples, check=Check(kind)))
    for cell in table.sweep.cells:
        text = columns[cell.setting][cell.case]
        table.results[cell] = Result(text, verdict=table.sweep.check.judge(text, references[cell.case]))
    return table


def test_equal_settings_are_seldom_called_different():
    draw = random.Random(1)
    tables = (
        table_of("a" * 30, *([draw.choice("ab") for _ in range(30)] for _ in range(8))) for _ in range(100)
    )
    assert sum(any(each.lead and each.lead.is_clear for each in standings(table)) for table in tables) <= 5


def test_a_rate_that_guessing_could_reach_is_called_so():
    table = table_of("aaab", "aaaa")
    assert conclusion(table, standings(table)).endswith("Always answering “a” would pass 75%.")


def test_neither_samples_nor_repeated_cases_add_evidence():
    table = table_of("a" * 8, "b" * 8, "a" * 8)
    assert "is more than noise: it wins 8, loses 0" in conclusion(table, standings(table))
    for table in (
        table_of("aa", "bb", "aa", samples=20),
        table_of("a" * 8, "b" * 8, "a" * 8, prompts="xy" * 4),
    ):
        best = standings(table)[0]
        assert (best.rate, best.lead.verdict, best.interval) == (1, "Could be noise", wilson_interval(1, 2))


def test_mistakes_by_label_and_by_field():
    table = table_of(
        ["bug", "bug", "Login", "login"], ["a bug", "login, I think", "Login", "?"], kind="contains"
    )
    assert confusion(table, 0) == {
        ("bug", "bug"): 1,
        ("bug", "Login"): 1,
        ("Login", "Login"): 1,
        ("Login", OTHER): 1,
    }
    table = table_of(['{"a": 1, "b": 2}'] * 3, ['{"a": 1, "b": 2}', '{"a": 1}', "no"], kind="json")
    assert field_counts(table, 0) == {"a": (2, 3), "b": (1, 3)}
    assert [table.record(Cell(0, at, 0))["passed"] for at in range(3)] == [True, False, False]

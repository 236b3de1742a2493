"""Sweeps: their values, their files of prompts, and their cells."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from real_models import FLOAT32, GREEDY, SMOL, T5
from wordlathe_engine import Request, UsageError
from wordlathe_engine.comparison import export, stored
from wordlathe_engine.comparison.axes import parse_axis, typed_form
from wordlathe_engine.comparison.cases import Case, read_case_table
from wordlathe_engine.comparison.checks import Check
from wordlathe_engine.comparison.running import CellEnded, run_sweep
from wordlathe_engine.comparison.sweep import Cell, Sweep, presets_named_by
from wordlathe_engine.comparison.table import ResultTable
from wordlathe_engine.history.records import Contents, Document
from wordlathe_engine.options.presets import Presets
from wordlathe_engine.progress import Cancel
from wordlathe_engine.records import DamagedRecord

STORY = [Case("Once upon a time,")]


def sweep_of(cases=STORY, vary=(), model=SMOL, options=None, **more):
    axes = [parse_axis(*text.split("=")) for text in vary]
    return Sweep(
        model,
        cases,
        axes,
        FLOAT32 | {"max_length": 6} | (options or {}),
        presets_named_by(axes),
        seed=5,
        **more,
    )


def run(engine, sweep, stop_after=None):
    table, runs, cancel = ResultTable(sweep), {}, Cancel()
    for event in run_sweep(engine, sweep, cancel):
        if isinstance(event, CellEnded):
            runs[event.cell] = event.run
            table.add(event, None)
            if len(runs) == stop_after:
                cancel.set()
    return table, runs


def read_cases(path, templates=("",), references=None):
    return read_case_table(path).cases(templates, references)


def as_stored(table):
    parts = [*stored.case_parts(table.sweep), *(stored.cell_part(table, cell) for cell in table.results)]
    parts = [replace(part, details=json.loads(json.dumps(part.details))) for part in parts]
    return Contents(Document("compare", state=json.loads(json.dumps(stored.state_of(table)))), parts)


@pytest.mark.parametrize(
    ("name", "typed", "values"),
    [
        ("sampling-temperature", "0.2..1.4:0.4, 2", [0.2, 0.6, 1.0, 1.4, 2.0]),
        ("Seed", " 1..3 ,", [1, 2, 3]),
        ("return_scores", "on,off", [True, False]),
        ("stop", r"\n, a\,b,", [["\n"], ["a,b"], []]),
        ("model", "a/b, c/d", ["a/b", "c/d"]),
    ],
)
def test_values_as_people_type_them(name, typed, values):
    assert (
        parse_axis(name, typed).values
        == values
        == parse_axis(name, typed_form(parse_axis(name, typed))).values
    )


@pytest.mark.parametrize("typed", ["", "0.2..1.4", "2..1", "0,5;1,0", "hot", "0..9:0.0001"])
def test_bad_values_are_refused(typed):
    with pytest.raises(UsageError):
        parse_axis("sampling_temperature", typed)


def test_an_oversized_sweep_is_refused_before_it_is_built():
    with pytest.raises(UsageError, match="1,000,000 cells"):
        sweep_of(vary=["seed=1..1000", "sampling_topk=1..1000"])


CASES = [Case("Say “hi”, twice", "Grüße"), Case("Two\nlines", "")]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", 'prompt,reference\n"Say “hi”, twice",Grüße\n"Two\nlines",\n', "utf-8"),
        (
            "a.CSV",
            'My prompts;;\r\n\r\nId; Reference ;PROMPT\r\n1;Grüße;Say “hi”, twice\r\n;;\r\n2;;"Two\r\nlines"',
            "cp1252",
        ),
        (
            "a.json",
            '```json\n[{"prompt": "Say “hi”, twice", "answer": "Grüße"},\n"Two\\nlines"]\n```',
            "utf-8",
        ),
        ("a.tsv", 'Prompt\tAnswer\nSay “hi”, twice\tGrüße\n"Two\nlines"\n', "utf-16"),
        ("a.jsonl", '{"Prompt": "Say “hi”, twice", "reference": "Grüße"}\n\n"Two\\nlines"\n', "utf-8-sig"),
    ],
)
def test_files_of_prompts_as_people_save_them(tmp_path, name, text, encoding):
    (path := tmp_path / name).write_bytes(text.encode(encoding))
    assert read_cases(path) == CASES


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"one,two\na,b\n", "no column called prompt; it has one, two"),
        ("a.csv", b"prompt\nfine\nHello, world\n", "line 3: it has more cells"),
        ("a.csv", b'prompt\n"never closed\n', "line 2"),
        ("a.jsonl", b'{"prompt": "a"}\n{"other": 1}', "line 2: it has no prompt"),
        ("a.txt", b"\n\n", "no prompts"),
        ("a.txt", b"\x7fELF\x02\x01\x01" + bytes(200), "not a text file"),
    ],
)
def test_a_bad_file_of_prompts_names_the_cause(tmp_path, name, data, message):
    (path := tmp_path / name).write_bytes(data)
    with pytest.raises(UsageError, match=message):
        read_cases(path)


def test_each_cell_equals_the_same_request_alone(smol):
    table, runs = run(smol, sweep_of(vary=["sampling_temperature=0.2,2", "seed=1,2"]))
    for cell, result in runs.items():
        alone = smol.run(Request(STORY[0].prompt, table.sweep.settings[cell.setting].options))
        assert result.outputs[0].ids == alone.outputs[0].ids
    cold, hot = table.summaries()
    assert (cold.label, hot.label) == ("Temperature 0.2", "Temperature 2")
    assert (
        hot.metrics["mean_log_prob"].low
        < hot.metrics["mean_log_prob"].high
        < cold.metrics["mean_log_prob"].mean
    )
    at, texts = table.first_difference(Cell(2, 0, 0)), [table.results[Cell(n, 0, 0)].text for n in (0, 2)]
    assert texts[0][:at] == texts[1][:at] and texts[0][at] != texts[1][at]


def test_equivalent_cells_run_once_and_invalid_ones_are_explained(smol):
    table, runs = run(smol, sweep_of(vary=["min_length=0,9", "sampling_temperature=0.5,1.5"], options=GREEDY))
    first, twin, invalid, _ = (table.results[cell] for cell in table.sweep.cells)
    assert twin.same_as == Cell(0, 0, 0) and twin.text == first.text
    assert runs[Cell(1, 0, 0)].timings is runs[Cell(0, 0, 0)].timings
    assert "sampling_temperature: No effect" in twin.notices[0] and "above the maximum" in invalid.problem
    assert stored.table_from(as_stored(table)).results == table.results


def test_samples_differ_and_replay(smol):
    table, runs = run(smol, sweep_of(options={"sampling_temperature": 2, "max_batch_size": 2}, samples=4))
    assert len({result.text for result in table.results.values()}) == 4
    last = runs[Cell(0, 0, 3)]
    assert list(smol.replay(last))[-1].run.outputs[0].ids == last.outputs[0].ids


def test_models_presets_and_references(smol):
    cases = [Case("translate English to German: Good morning.", "Guten Morgen.")]
    table, _ = run(smol, sweep_of(cases, [f"model={SMOL},{T5},/no/such/folder", "preset=Precise,Creative"]))
    chrf = [summary.metrics["chrf"].mean for summary in table.summaries()[:4]]
    assert max(chrf[:2]) < 30 and chrf[2] == 100
    assert "/no/such/folder" in table.results[Cell(5, 0, 0)].problem
    assert smol.loaded.model.name == SMOL


def test_a_notice_names_the_model_that_it_means(smol):
    table, _ = run(smol, sweep_of(vary=[f"model={SMOL},{T5}"], options={"max_length": 1}, chat=True))
    assert [notice[:44] for notice in table.notices()] == ["t5-small: This model has no chat template, s"]


def test_a_lone_setting_goes_by_its_options():
    assert sweep_of(options=GREEDY).label(0) == "Maximum length 6 · Top-k 1"
    assert Sweep(SMOL, STORY).label(0) == "Model defaults"


@pytest.mark.parametrize(
    "damage",
    [
        lambda state, cell: state.update(baseline=2),
        lambda state, cell: state.update(sweep=[]),
        lambda state, cell: state["sweep"].update(samples=10**9),
        lambda state, cell: state["sweep"].update(template="{missing}"),
        lambda state, cell: state["sweep"].update(check={"kind": "guess"}),
        lambda state, cell: state["sweep"]["axes"][0].update(values=[]),
        lambda state, cell: state["sweep"]["axes"][0].update(name="preset", values=[[], []]),
        lambda state, cell: cell.update(cell=[0, 1, 0]),
        lambda state, cell: cell.update(cell=[-1, 0, 0]),
        lambda state, cell: cell.update(same_as=[5, 0, 0]),
        lambda state, cell: cell.update(metrics={"tokens": "many"}),
    ],
)
def test_a_damaged_sweep_is_refused(damage):
    table = ResultTable(sweep_of(vary=["seed=1,2"]))
    table.add(CellEnded(Cell(0, 0, 0), problem="None."), None)
    contents = as_stored(table)
    assert stored.table_from(contents).sweep == table.sweep
    damage(contents.document.state, contents.parts[-1].details)
    with pytest.raises(DamagedRecord, match="This comparison cannot be read"):
        stored.table_from(contents)


def test_a_search_reports_the_same_mean_log_probability_as_a_stream(smol):
    table, _ = run(
        smol,
        sweep_of(
            [Case("one two three four five")],
            ["beam_size=1,2"],
            options=GREEDY | {"max_length": 2, "length_penalty": 2},
        ),
    )
    stream, search = (table.results[cell] for cell in table.sweep.cells)
    assert stream.text == search.text
    assert search.metrics["mean_log_prob"] == pytest.approx(stream.metrics["mean_log_prob"], abs=1e-4)


def test_stopping_keeps_the_finished_cells(smol):
    table, _ = run(smol, sweep_of(vary=["seed=1..6"]), stop_after=2)
    assert [result.stop_reason for result in table.results.values()] == ["length"] * 2


def test_text_stays_text_in_a_spreadsheet(smol):
    table, _ = run(smol, sweep_of([Case("=SUM(A1:A2)", " @cmd")], options=GREEDY))
    (record,) = csv.DictReader(io.StringIO(export.as_file(Path("a.csv"), table, {}).decode("utf-8-sig")))
    assert (record["prompt"], record["reference"]) == ("'=SUM(A1:A2)", "' @cmd")
    assert float(record["mean_log_prob"]) < 0


def test_cases_are_not_lucky_together_and_settings_share_each_ones_luck(smol):
    cases = [Case(f"{number}. Heads or tails:") for number in range(12)]
    options = {"choices": ["1", "2"], "sampling_temperature": 10, "sampling_topp": 1}
    table, _ = run(smol, sweep_of(cases, ["presence_penalty=0,0.5"], options=options))
    first, second = ([table.results[Cell(setting, at, 0)].text for at in range(12)] for setting in (0, 1))
    assert first == second and 3 <= first.count("1") <= 9


def test_formats_and_samplers_are_varied(smol):
    schema = json.dumps({"type": "object", "properties": {"a": {"enum": ["x, y"]}}, "required": ["a"]})
    expected = {
        f"json_schema={schema}": '{"a": "x, y"',
        r"regex=7{2,2},": "77",
        "choices=a\\, b|a\\, b,": "a, b",
        "logit_bias=tea=100": "tea",
    }
    for typed, text in expected.items():
        name, _, values = typed.partition("=")
        axis = parse_axis(name, values)
        assert parse_axis(name, typed_form(axis)) == axis
        start = {"choices": ["no"]} if name != "logit_bias" else {}
        sweep = replace(sweep_of(options=GREEDY | start | {"max_length": 12}), axes=[axis])
        assert (
            run(smol, sweep)[0].results[Cell(0, 0, 0)].text.replace(" ", "").startswith(text.replace(" ", ""))
        )


@pytest.mark.parametrize("chat", [False, True])
def test_the_references_give_a_format_which_a_preset_keeps(smol, chat):
    cases = [
        Case(f"The capital of {land} is", city)
        for land, city in [("France", "Paris"), ("Japan", "Tokyo")] * 2
    ]
    table, runs = run(
        smol, sweep_of(cases, ["format=references"], options=GREEDY, chat=chat, check=Check("exact"))
    )
    assert [table.results[Cell(0, at, 0)].text for at in (0, 1)] == ["Paris", "Tokyo"]
    preset = Presets().find(Presets().save(table.sweep.settings[0].as_preset("Capitals")).name)
    assert preset.options["choices"] == runs[Cell(0, 0, 0)].options["choices"] and preset.chat == chat

"""generate, compare, options and history, through `main` and as real processes."""

import csv
import io
import json
import shutil
import signal
import subprocess
import sys

import pytest

from real_models import REFERENCE, SMOL, T5
from wordlathe_app.cli import main
from wordlathe_engine.history.store import History
from wordlathe_engine.options import OPTIONS
from wordlathe_engine.options.presets import Presets

SMALL = ["-m", SMOL, "--compute-type", "float32"]
EXACT = [*SMALL, "--sampling-topk", "1"]
WORDLATHE = [sys.executable, "-m", "wordlathe_app"]


@pytest.fixture
def cli(stocked_home, capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def test_generate_prints_the_reference_run_and_history_replays_it(cli, tmp_path):
    row = next(row for row in REFERENCE["generate"] if row["chat"])
    run = json.loads(cli("generate", *EXACT, "--chat", "--max-length", 24, "--json", row["prompt"]).out)
    assert (run["prompt_ids"], run["outputs"][0]["ids"]) == (row["prompt_ids"], row["ids"])
    assert (run["model"], run["device"], run["compute_type"]) == (SMOL, "cpu", "float32")
    assert isinstance(run["options"]["seed"], int) and min(run["timings"].values()) > 0

    assert run["id"] in cli("history", "list", "rivers").out
    assert row["text"] in cli("history", "show", run["id"]).out
    assert json.loads(cli("history", "replay", run["id"], "--json").out)["outputs"] == run["outputs"]
    assert SMOL in cli("history", "export", run["id"], "--code", "python").out
    cli("history", "export", run["id"], "-o", exported := tmp_path / "chat.json")
    assert "exists already" in cli("history", "export", run["id"], "-o", exported, status=2).err
    cli("history", "delete", run["id"])
    assert "no entry" in cli("history", "show", run["id"], status=1).err
    assert cli("history", "import", exported).out.strip() == run["id"]


def test_standard_input_in_any_encoding_and_lines_as_a_batch(cli, monkeypatch):
    lines = "translate English to German: Good morning.\r\n\r\ntranslate English to French: Thank you.\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode("utf-16"))))
    printed = cli("generate", "-m", T5, "--compute-type", "float32", "--each-line", "--no-history", "-")
    assert printed.out.splitlines() == ["Guten Morgen.", "Je vous remercie."]
    assert "History is empty" in cli("history", "list").err


def test_flags_override_presets_and_idle_options_are_reported(cli):
    Presets().set_default(SMOL, "Precise")
    printed = cli(
        "generate", *SMALL, "--max-length", 1, "--sampling-temperature", 1.5, "The capital of France is"
    )
    assert (
        printed.out == " Paris\n"
        and "default preset" in printed.err
        and "No effect while top-k is 1" in printed.err
    )
    options = json.loads(
        cli(
            "generate",
            *SMALL,
            "--preset",
            "creative",
            "--sampling-topk",
            7,
            "--max-length",
            1,
            "--json",
            "Hi",
        ).out
    )["options"]
    assert (options["sampling_topk"], options["sampling_temperature"]) == (7, 1.1)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([*SMALL, ""], 2, "empty"),
        ([*SMALL, "--sampling-topp", "2", "Hi"], 2, "sampling_topp must be"),
        ([*SMALL, "--beam-size", "4", "--sampling-topk", "3", "Hi"], 2, "Try sampling_topk=8"),
        ([*SMALL, "--preset", "nope", "Hi"], 2, "no preset called"),
        ([*SMALL, "--system", "x", "Hi"], 2, "needs --chat"),
        (["-m", "/no/such/folder", "Hi"], 1, "/no/such/folder"),
    ],
)
def test_bad_input_gets_its_cause_and_exit_status(cli, arguments, status, message):
    printed = cli("generate", *arguments, status=status)
    assert message in printed.err and printed.out == ""


def test_folders_with_non_ascii_names_and_no_network(t5, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WORDLATHE_HOME", str(tmp_path / "模型 é" / "data"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    folder = shutil.copytree(t5.loaded.model.folder, tmp_path / "模型 é" / "model")
    (folder / "tokenizer.json").unlink()  # Leaves the SentencePiece model.
    assert main(["generate", "-m", str(folder), "translate English to German: Good morning."]) == 0
    assert capsys.readouterr().out == "Guten Morgen.\n"
    (folder / "spiece.model").write_bytes(b"damaged")
    assert main(["generate", "-m", str(folder), "Hi"]) == 1
    assert "spiece.model cannot be used" in capsys.readouterr().err


def test_a_damaged_history_does_not_cost_the_result(cli, home):
    (home / "history.sqlite3").write_bytes(b"x" * 5000)
    printed = cli("generate", *EXACT, "--max-length", 1, "The capital of France is")
    assert printed.out == " Paris\n" and "damaged" in printed.err


def test_ctrl_c_keeps_the_text_so_far(stocked_home):
    command = [*WORDLATHE, "generate", *EXACT, "--min-length", "500", "Once upon a time"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        start = process.stdout.read(5)
        process.send_signal(signal.SIGINT)
        printed, errors = start + process.stdout.read(), process.stderr.read()
    assert (process.returncode, errors) == (130, b"")
    with History() as history:
        output = history.read_run(history.find()[0].id).outputs[0]
    assert (output.stop_reason, output.text + "\n") == ("cancelled", printed.decode())


def test_options_lists_every_option(cli):
    listed = json.loads(cli("options", "--json").out)
    assert [option["name"] for option in listed] == list(OPTIONS) and all(
        len(option["help"]) > 20 for option in listed
    )
    assert "--sampling-topk  (default 40)" in cli("options").out


def test_compare_prints_runs_and_writes_a_table(cli, tmp_path):
    arguments = [
        *SMALL,
        "--max-length",
        4,
        "--vary",
        "sampling-temperature=0.5,2.0",
        "-o",
        tmp_path / "out.csv",
    ]
    runs = json.loads(cli("compare", *arguments, "--json", "Once upon a time,").out)
    assert [run["options"]["sampling_temperature"] for run in runs] == [0.5, 2.0]
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8-sig"))))
    assert [row["text"].lstrip("'") for row in rows] == [run["outputs"][0]["text"] for run in runs]
    again = json.loads(cli("history", "replay", runs[1]["cell"]["run"], "--json").out)
    assert again["outputs"][0]["ids"] == runs[1]["outputs"][0]["ids"]


def test_compare_with_nothing_varied_runs_a_file_of_prompts(cli, tmp_path):
    (path := tmp_path / "p.csv").write_text(
        "prompt;reference\nThe capital of France is;Paris\nThe capital of Germany is;Berlin\n"
    )
    printed = cli("compare", *EXACT, "--max-length", 1, "--prompts", path).out
    assert " Paris\n" in printed and " Berlin\n" in printed and printed.split()[-1] == "100.0"

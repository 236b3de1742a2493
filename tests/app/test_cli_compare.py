"""compare and tune: their checks, their files, and being killed."""

import csv
import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest

from real_models import SMOL
from wordlathe_app.cli import main, sweeps
from wordlathe_engine.history.store import History

MODEL = ["-m", SMOL, "--compute-type", "int8"]
ONE_TOKEN = [*MODEL, "--sampling-topk", "1", "--max-length", "1"]
COMPARE = [sys.executable, "-m", "wordlathe_app", "compare"]
CAPITALS = {"France": "Paris", "Germany": "Berlin", "Egypt": "Cairo", "Spain": "Madrid"}
BAD, GOOD = "I like {country} and", "The capital of China is Beijing. The capital of {country} is"
ROUNDS = int(os.environ.get("WORDLATHE_STRESS", "1"))


@pytest.fixture
def cli(stocked_home, capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


@pytest.fixture
def cases(tmp_path):
    records = (json.dumps({"Country": country, "City": city}) for country, city in CAPITALS.items())
    (path := tmp_path / "capitals.jsonl").write_text("\n".join(records))
    return ["--prompts", path, "--reference-column", "city"]


def test_templates_are_variants_and_each_cell_has_its_verdict(cli, cases, tmp_path):
    (good := tmp_path / "good.txt").write_text(GOOD + "\n")
    arguments = [
        "compare",
        *ONE_TOKEN,
        *cases,
        "--template",
        BAD,
        "--template",
        f"@{good}",
        "--check",
        "exact",
    ]
    printed = cli(*arguments, "-o", path := tmp_path / "r.json").out
    cells = [run["cell"] for run in json.loads(path.read_text())]
    assert [cell["passed"] for cell in cells] == [False] * 4 + [True] * 4
    assert (cells[4]["prompt"], cells[4]["template"]) == (GOOD.format(country="France"), GOOD)
    assert "Template B passes 100% (95% interval 51% to 100%)" in printed and "Expected: Cairo]" in printed


def test_tune_saves_a_winner_that_repeats_its_result(cli, cases):
    arguments = ["tune", *ONE_TOKEN, *cases, "--template", BAD, "--template", GOOD, "--vary", "max-length=3"]
    found = json.loads(cli(*arguments, "--save-preset", "Capitals", "--json").out)
    assert found["held_out"] == {"cases": 2, "before": 0, "after": 1, "p": pytest.approx(0.5)}
    assert (found["options"], found["template"]) == ({"sampling_topk": 1, "max_length": 1}, GOOD)
    (run,) = json.loads(cli("compare", "--preset", "capitals", "--json", "Japan").out)
    assert (run["model"], run["prompt"], run["cell"]["text"]) == (
        SMOL,
        "The capital of China is Beijing. The capital of Japan is",
        " Tokyo",
    )


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--budget", "0"], "must be above 0"),
        (["--budget", "nan"], "must be above 0"),
        (["--save-preset", "Precise"], "built-in"),
        (["--check", "regex", "--pattern", "("], "not a regular expression"),
        (["--template", "@missing.txt"], "Cannot read"),
    ],
)
def test_tune_refuses_before_it_loads_a_model(cli, cases, more, message):
    status = 1 if message == "Cannot read" else 2
    assert message in cli("tune", "-m", "/no/model", *cases, "--template", GOOD, *more, status=status).err


def test_the_file_is_written_although_nobody_reads_the_output(stocked_home, tmp_path):
    path, (reader, writer) = tmp_path / "r.csv", os.pipe()
    os.close(reader)
    status = subprocess.call(
        [*COMPARE, *ONE_TOKEN, "--samples", "64", "-o", path, "Hi"], stdout=writer, stderr=writer
    )
    os.close(writer)
    assert status == 0 and len(list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))) == 64


def test_a_file_that_appears_meanwhile_is_left_alone(cli, tmp_path, monkeypatch):
    path, load = tmp_path / "r.csv", sweeps.with_loaded_model
    monkeypatch.setattr(sweeps, "with_loaded_model", lambda *given: path.write_text("Mine") and load(*given))
    assert "appeared" in cli("compare", *ONE_TOKEN, "-o", path, "The capital of France is", status=2).err
    assert path.read_text() == "Mine" and "Paris" in (tmp_path / "r.new.csv").read_text("utf-8-sig")


def test_the_output_grows_with_the_input(cli, tmp_path):
    def size(lines):
        (path := tmp_path / "p.txt").write_text("\n".join(f"Line {at:02}" for at in range(lines)))
        runs = json.loads(cli("compare", *ONE_TOKEN, "--prompts", path, "--max-batch-size", 0, "--json").out)
        return len(json.dumps(runs)) / lines

    assert size(60) < 1.05 * size(6)


def cells_kept():
    with History() as history:
        entries = [history.read(entry.id, with_runs=False) for entry in history.find()]
    assert len(entries) <= 1
    return {part.id: part for entry in entries for part in entry.parts if part.run}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has none of these signals")
def test_after_any_kill_the_same_command_carries_on(stocked_home, tmp_path):
    kills, draw = [signal.SIGTERM, signal.SIGKILL, signal.SIGHUP] * ROUNDS, random.Random(0)
    lengths = range(10, 10 + 6 * len(kills))
    varied = ["--vary", f"max-length={','.join(map(str, lengths))}", "--max-batch-size", "1"]
    command = [*COMPARE, *MODEL, *varied, "--sampling-topk", "1", "-o", tmp_path / "r.json", "1, 2, 3, 4,"]
    kept = {}
    for kill in kills:
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while len(cells_kept()) <= len(kept) and process.poll() is None:
                time.sleep(0.01)
            time.sleep(draw.uniform(0, 0.03))
            process.send_signal(kill)
        assert process.returncode == (-kill if kill == signal.SIGKILL else 128 + kill)
        now = cells_kept()
        assert now.items() > kept.items() and len(now) < len(lengths)
        kept = now
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert f"Carrying on from {len(kept)} finished cells" in said and cells_kept().items() > kept.items()
    runs = json.loads((tmp_path / "r.json").read_text())
    assert [len(run["outputs"][0]["ids"]) for run in runs] == list(lengths)
    assert len({run["cell"]["seed_used"] for run in runs}) == 1 and (tmp_path / "r.partial.json").exists()

"""`wordlathe translate` loses nothing to kills, closed pipes or files that appear meanwhile."""

import json
import os
import random
import re
import signal
import stat
import subprocess
import sys
import time

import pytest

from real_models import DATA, T5
from wordlathe_app.cli import main, output, translate
from wordlathe_engine.history.store import History
from wordlathe_engine.translation.memory import Memory, MemoryEntry

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, links and modes")
COMMAND = ["translate", "-m", T5, "--compute-type", "int8", "--intra-threads", "1", "--to", "de"]
STRESS = int(os.environ.get("WORDLATHE_STRESS", 1))


def start(*arguments, **streams):
    return subprocess.Popen(
        [sys.executable, "-m", "wordlathe_app", *COMMAND, *map(str, arguments)], **streams
    )


def kept():
    with History() as history:
        parts = [part for entry in history.find() for part in history.read(entry.id).parts]
    return {text: each["text"] for part in parts for text, each in part.details.get("machine", {}).items()}


def test_the_same_command_carries_on_after_each_kind_of_kill(stocked_home, tmp_path, capsys):
    chance, count = random.Random(), 900 * STRESS
    (source := tmp_path / "a.txt").write_text("\n".join(f"We have {n} cats." for n in range(count)))
    arguments, before = [str(source), "-o", str(out := tmp_path / "b.txt")], {}
    for kill in [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP] * STRESS:
        with start(*arguments, stderr=subprocess.DEVNULL) as process:
            awaited = len(before) + 1 if before else 100
            while len(kept()) < awaited and process.poll() is None:
                time.sleep(0.02)
            time.sleep(chance.random() * 0.05)
            process.send_signal(kill)
        now = kept()
        assert process.returncode and len(now) > len(before) and before.items() <= now.items()
        before = now
    assert main([*COMMAND, *arguments]) == 0
    assert f"Carrying on after {len(before):,} of" in capsys.readouterr().err
    lines = out.read_text(encoding="utf-8").split("\n")
    assert len(lines) == count and not any("cats" in line for line in lines)
    assert all(lines[int(re.findall(r"\d+", text)[0])] == done for text, done in before.items())
    with History() as history:
        assert len(history.find()) == 1


def test_closed_pipes_a_link_and_a_mode(stocked_home, tmp_path):
    (real := tmp_path / "real.txt").write_text("Old.")
    real.chmod(0o664)
    (link := tmp_path / "link.txt").symlink_to(real)
    reader, writer = os.pipe()
    os.close(reader)
    process = start(
        DATA / "cases" / "ansi.txt", "--json", "--force", "-o", link, stdout=writer, stderr=writer
    )
    os.close(writer)
    assert process.wait() == 0
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o664
    assert "25°C" in real.read_text(encoding="utf-8") and "½" in real.read_text(encoding="utf-8")


def test_a_closed_pipe_ends_a_command_only_once_its_file_is_written(tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        with pytest.raises(BrokenPipeError):
            output.write("a")
        file = output.OutputFile(tmp_path / "out")
        output.write("b")
        file.write("c")
    assert file.path.read_text() == "c"


def test_a_file_that_appears_is_left_alone_and_the_memory_comes_first(
    stocked_home, tmp_path, monkeypatch, capsys
):
    (source := tmp_path / "a.txt").write_text("The house is old. Thank you.")
    out, adopt = tmp_path / "b.txt", translate.adopt
    Memory("en", "de").add([MemoryEntry("Thank you.", "Merci.")])
    monkeypatch.setattr(
        translate, "adopt", lambda *arguments: out.write_text("Theirs.") and adopt(*arguments)
    )
    assert main([*COMMAND, str(source), "--json", "-o", str(out)]) == 2
    assert [each["origin"] for each in json.loads(capsys.readouterr().out)["sentences"]] == [
        "model",
        "memory",
    ]
    assert (out.read_text(), (tmp_path / "b.new.txt").read_text()) == ("Theirs.", "Das Haus ist alt. Merci.")


def test_a_listed_model_without_the_pair_is_refused_before_it_is_fetched(capsys, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    source = str(DATA / "cases" / "ansi.txt")
    assert main(["translate", "-m", "google/madlad400-3b-mt", "--to", "Asturian", source]) == 2
    errors = capsys.readouterr().err
    assert "Use facebook/m2m100_418M" in errors and "was read as Windows-1252" in errors

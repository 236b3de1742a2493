"""What commands keep in history when things go wrong."""

import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest

from real_models import DATA, SMOL
from wordlathe_app.cli import main
from wordlathe_app.cli.recording import Recorder
from wordlathe_engine.history.records import Document, Part
from wordlathe_engine.history.store import History

WORDLATHE = [sys.executable, "-m", "wordlathe_app"]
ENDLESS = [*WORDLATHE, "generate", "-m", SMOL, "--min-length", "500", "Once upon a time"]
LATIN_1 = os.fsdecode(b"caf\xe9")


@pytest.fixture
def cli(home, capfd):
    shutil.copytree(DATA / "released" / "0.2.0", home)

    def run(*arguments, status=0):
        assert main(["history", *map(str, arguments)]) == status, capfd.readouterr().err
        return capfd.readouterr()

    return run


def only_output():
    with History() as history:
        return history.read_run(history.find()[0].id).outputs[0]


def test_an_entry_deleted_while_it_is_written_stays_deleted_and_sigterm_ends_in_good_order(stocked_home):
    with subprocess.Popen(ENDLESS, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(5)
        with History() as history:
            history.delete(history.find()[0].id)
            process.terminate()
            _, errors = process.communicate()
            assert history.find() == []
    assert process.returncode == 128 + signal.SIGTERM and errors.count(b"has been deleted") == 1


def test_a_terminal_that_closes_keeps_the_text_so_far(stocked_home):
    ours, theirs = pty.openpty()
    with subprocess.Popen(ENDLESS, stdout=theirs, stderr=subprocess.DEVNULL) as process:
        os.close(theirs)
        start = os.read(ours, 100).decode()
        process.send_signal(signal.SIGHUP)
        os.close(ours)
    assert process.returncode == 128 + signal.SIGHUP
    assert only_output().stop_reason == "cancelled" and only_output().text.startswith(start[:1])


def test_the_same_job_carries_on_until_it_is_finished_or_restarted():
    with History() as history:

        def begin(job, **more):
            return Recorder(history, Document("translate"), job, **more)

        (first := begin("a")).save([part := Part("source", "Hello")])
        assert begin("b").earlier is None
        assert (again := begin("a")).earlier.parts == [part] and again.id == first.id
        (afresh := begin("a", restart=True)).save()
        assert afresh.earlier is None and begin("a").id == afresh.id != first.id
        afresh.finish()
        assert begin("a").earlier is None


def test_a_run_without_rows_is_refused(cli):
    assert "cannot be read" in cli("import", DATA / "cases" / "run-without-rows.json", status=2).err
    assert "abc123abc123" not in cli("list").out


def test_a_huge_limit_lists_everything(cli):
    assert cli("list", "--limit", 10**30).out == cli("list").out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_latin_1_names_work_or_are_refused_clearly(cli, tmp_path):
    cli("export", "55017acbda50", "-o", path := tmp_path / f"{LATIN_1}.json")
    cli("rename", cli("import", path).out.strip(), LATIN_1)
    assert "caf\ufffd" in cli("list", LATIN_1).out
    for action in ("show", "delete", "export"):
        assert "no entry" in cli(action, LATIN_1, status=1).err


def test_a_damaged_file_is_left_alone_until_it_is_rescued(cli, home):
    data = bytearray((path := home / "history.sqlite3").read_bytes())
    data[3 * 4096 : 4 * 4096] = bytes(4096)
    path.write_bytes(data)
    assert "wordlathe history rescue" in cli("rename", "55017acbda50", "Mine", status=1).err
    assert path.read_bytes() == data
    assert "9 entries were rescued" in cli("rescue").err
    assert "Name a fruit." in cli("show", "55017acbda50").out

"""A disk that is really full, and one that is really read-only. Mounting them needs Linux and root."""

import os
import subprocess
import sys

import pytest

from real_models import LIBRARY, SMOL, T5

PREPARE = """
wordlathe() { "$PYTHON" -m wordlathe_app "$@"; }
generate() { wordlathe generate -m "$MODEL" --sampling-topk 1 --max-length 1 "The capital of $1 is"; }
mount -t tmpfs -o size=1m none "$WORDLATHE_HOME" || exit
cd "$WORDLATHE_HOME" && ln -s "$LIBRARY" models && generate France >/dev/null 2>&1
fill() { cat /dev/zero >filler 2>/dev/null; }
"""
FAILURES = {"full": "fill", "read-only": "mount -o remount,ro ."}


@pytest.fixture
def on_small_disk(home):
    """Runs shell commands in a data folder of 1 MB, whose history has one entry."""
    if sys.platform != "linux" or subprocess.call("unshare --mount true", shell=True):
        pytest.skip("cannot mount a disk here")
    home.mkdir()
    environment = os.environ | {"PYTHON": sys.executable, "LIBRARY": str(LIBRARY), "MODEL": SMOL}

    def run(commands):
        words = ["unshare", "--mount", "bash", "-c", PREPARE + commands]
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize("failure", FAILURES)
def test_a_model_still_runs_and_history_can_still_be_read(on_small_disk, failure):
    done = on_small_disk(f"{FAILURES[failure]}; generate Italy && wordlathe history list capital")
    assert done.returncode == 0 and "writable and has room" in done.stderr
    written, _heading, entry = done.stdout.splitlines()
    assert written.strip() and "France" in entry


def test_saving_resumes_once_there_is_room(on_small_disk):
    done = on_small_disk("fill; generate Italy; rm filler; generate Spain; wordlathe history list")
    assert "France" in done.stdout and "Spain" in done.stdout


@pytest.mark.parametrize(
    ("command", "result"),
    [
        (f"echo The house is wonderful. | wordlathe translate -m {T5} --to de - -o out.txt", "Das Haus"),
        (f"wordlathe compare -m {SMOL} --sampling-topk 1 --max-length 1 -o out.csv 'It is in'", "Length"),
    ],
)
def test_a_result_that_cannot_be_written_is_printed(on_small_disk, command, result):
    done = on_small_disk(f"fill; {command}")
    assert done.returncode == 1 and "No space left" in done.stderr and result in done.stdout

"""What Windows needs of a child process."""

import os
import sys
from pathlib import Path

import pytest

from engine.child_probe import describe
from wordlathe_engine.child import Child


@pytest.fixture(autouse=True)
def child_finds_the_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


def described():
    child = Child(describe)
    try:
        return *child.receive(30), child.pid
    finally:
        child.kill()


def test_standard_input_is_not_left_on_the_pipe():
    _, reads_nothing, _ = described()
    assert reads_nothing


@pytest.mark.skipif(os.name == "nt", reason="the redirector is a shell script")
def test_the_pid_is_the_interpreters_and_not_a_redirectors(tmp_path, monkeypatch):
    redirector = tmp_path / "python"
    redirector.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    redirector.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(redirector))
    real, _, known = described()
    assert known == real

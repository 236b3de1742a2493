"""start.py on a Python that the libraries have no wheels for."""

import os
import sys
from types import SimpleNamespace

import pytest

import start

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the other Pythons are shell scripts")


@pytest.fixture(params=[(3, 15, 0), (3, 9, 6)])
def other_python(request, tmp_path, monkeypatch):
    def install(name, version):
        script = f'#!/bin/sh\n[ "$1" = -c ] && echo {version} || echo {name} "$@"\n'
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(start, "sys", SimpleNamespace(version_info=request.param, exit=sys.exit))
    monkeypatch.setattr(start, "PYTHON", tmp_path / "in-venv")
    for step in ("install_system_packages", "install_project"):
        monkeypatch.setattr(start, step, lambda *_, **__: pytest.fail("It installs with this Python."))
    install("in-venv", "3.15")
    return install


def test_a_supported_python_takes_over(other_python, capfd):
    other_python("python3.13", "no such version")  # A shim with nothing behind it.
    other_python("python3.12", "3.12")
    assert start.main(["models", "list"]) == 0
    assert capfd.readouterr().out == f"python3.12 {start.ROOT / 'start.py'} models list\n"


def test_without_one_the_needed_versions_are_named(other_python):
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.14, and this is 3\.(15|9)\."):
        start.main([])

"""start.py on a Python other than the project's."""

import os
import sys
from types import SimpleNamespace

import pytest

import start

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the other Pythons are shell scripts")


@pytest.fixture(params=[(3, 15, 0), (3, 9, 6)])
def other_python(request, tmp_path, monkeypatch):
    def install(name, version):
        script = f'#!/bin/sh\ncase "$*" in *"-c "*) echo {version};; *) echo {name} "$@";; esac\n'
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
    other_python("python3.14", "no such version")  # A shim with nothing behind it.
    other_python("py", "3.14")
    assert start.main(["models", "list"]) == 0
    assert capfd.readouterr().out == f"py -3.14 {start.ROOT / 'start.py'} models list\n"


def test_without_one_the_needed_version_is_named(other_python):
    with pytest.raises(SystemExit, match=r"needs Python 3\.14, and this is 3\.(15|9)\."):
        start.main([])

"""Set up Wordlathe from a checkout, then run it. It needs only Python.

python3 start.py             open the window
python3 start.py test [...]  run all the tests, or pytest with these arguments
python3 start.py COMMAND     run a `wordlathe` command, such as `generate`
"""

from __future__ import annotations  # So that an old Python gets as far as finding ours.

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# ONNX Runtime has no wheel for a later one yet.
VERSION = (ROOT / ".python-version").read_text().strip()
# More workers would each load their own copies of the models.
IN_PARALLEL = ["--numprocesses=2", "--dist=loadfile"]

# What Qt's wheel expects of a Linux system, and the Debian package of each.
QT_LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def main(arguments: list[str]) -> int:
    running = "{}.{}".format(*sys.version_info)
    if running != VERSION:
        return run([*find_python(running), str(ROOT / "start.py"), *arguments])
    is_test = arguments[:1] == ["test"]
    if sys.platform == "linux":
        install_system_packages(needs_qt=is_test or not arguments)
    install_project(".[dev]" if is_test else ".")
    command = ["pytest", *(arguments[1:] or IN_PARALLEL)] if is_test else ["wordlathe_app", *arguments]
    return run([str(PYTHON), "-m", *command], ROOT if is_test else None)


def run(command: list[str], folder: Path | None = None) -> int:
    try:
        return subprocess.call(command, cwd=folder)
    except KeyboardInterrupt:
        return 130


def find_python(running: str) -> list[str]:
    for command in ([str(PYTHON)], [f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if is_supported(command):
            return command
    sys.exit(f"Wordlathe needs Python {VERSION}, and this is {running}. Install it too, then run this again.")


def is_supported(python: list[str]) -> bool:
    question = "import sys; print('%d.%d' % sys.version_info[:2])"
    try:
        answer = subprocess.run([*python, "-c", question], capture_output=True, text=True)
    except OSError:
        return False
    return answer.stdout.strip() == VERSION


def install_system_packages(needs_qt: bool) -> None:
    missing = [package for library, package in QT_LIBRARIES.items() if needs_qt and not can_load(library)]
    if importlib.util.find_spec("ensurepip") is None:
        missing.append(f"python3.{sys.version_info.minor}-venv")
    if not missing:
        return
    if shutil.which("apt-get") is None:
        sys.exit(f"Install your system's equivalents of these Debian packages first: {' '.join(missing)}")
    is_root = os.geteuid() == 0
    if not is_root and shutil.which("sudo") is None:
        sys.exit(f"Have an administrator run this first: apt-get install {' '.join(missing)}")
    apt = [*([] if is_root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    step(f"Installing {' '.join(missing)}", *apt, "update")
    step("", *apt, "install", "--yes", "--no-install-recommends", *missing)


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_project(target: str) -> None:
    """Does nothing, and so needs no network, until pyproject.toml changes."""
    stamp = ENVIRONMENT / "installed.txt"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest() + target
    if stamp.exists() and stamp.read_text().startswith(wanted):  # ".[dev]" covers ".".
        return
    if not is_supported([str(PYTHON)]):
        step("Creating .venv", sys.executable, "-m", "venv", "--clear", str(ENVIRONMENT))
    step(
        "Installing Wordlathe and its libraries", str(PYTHON), "-m", "pip", "install", "--quiet", "-e", target
    )
    stamp.write_text(wanted)


def step(announcement: str, *command: str) -> None:
    if announcement:
        print(f"{announcement}…", file=sys.stderr, flush=True)
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"This failed: {' '.join(command)}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

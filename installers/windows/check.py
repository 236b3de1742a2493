"""On Windows: install the package in dist/ silently, smoke-test it, install over it, and uninstall it."""

import os
import subprocess
import sys
import time
from pathlib import Path

from installers.project import DIST, VERSION, run
from installers.smoke import expect
from installers.windows.package import WINDOWED
from wordlathe_engine import paths

_ENTRY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Wordlathe"


def main() -> None:
    """Arguments are passed on to the smoke test."""
    (installer,) = DIST.glob(f"*-{VERSION}-windows-x64-setup.exe")
    folder = Path(os.environ["LOCALAPPDATA"], "Programs", "Wordlathe")
    program = folder / "wordlathe.exe"
    shortcut = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Wordlathe.lnk")
    expect(not folder.exists(), "no Wordlathe of your own, which this would uninstall")
    run(installer, "/S")
    expect(shortcut.is_file() and _is_listed(), "a shortcut, and an entry among the installed apps")
    windowed = folder / f"{WINDOWED}.exe"
    run(sys.executable, "-m", "installers.smoke", *sys.argv[1:], "--windowed", windowed, program)

    (stale := folder / "_internal" / "from an older version.dll").touch()
    with subprocess.Popen([program, "generate", "-m", "unused", "-"], stdin=subprocess.PIPE) as waiting:
        refused = subprocess.run([installer, "/S"], check=False).returncode
        waiting.kill()
    expect(refused and stale.exists(), "setup to leave a running program alone")
    run(installer, "/S")
    expect(program.is_file() and not stale.exists(), "an upgrade to replace every library")

    (data := paths.ensure_home() / "kept by the uninstaller").touch()
    run(folder / "uninstall-wordlathe.exe", "/S")
    deadline = time.monotonic() + 120
    while _is_listed() and time.monotonic() < deadline:  # It carries on from a copy of itself.
        time.sleep(1)
    expect(not (folder.exists() or shortcut.exists() or _is_listed()), "a clean removal")
    expect(data.exists(), "the user's data to be kept")
    data.unlink()
    print("The Windows installer passed.")


def _is_listed() -> bool:
    return subprocess.run(["reg", "query", _ENTRY], capture_output=True, check=False).returncode == 0


if __name__ == "__main__":
    main()

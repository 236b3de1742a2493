"""Start the window as a menu would, time it from outside, and quit it from the keyboard.

It needs an X display with a window manager, and xdotool.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence

from installers.project import output_of
from installers.smoke import expect

_PATIENCE_S = 30


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m installers.linux.launch", description=__doc__)
    parser.add_argument("--times", type=int, default=9)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    shown, usable = zip(*(launch(args.command) for _ in range(args.times)), strict=True)
    print(
        f"  Window shown after {statistics.median(shown):.2f} s, and answering a key after "
        f"{statistics.median(usable):.2f} s (median of {args.times}; slowest {max(usable):.2f} s)."
    )


def launch(command: Sequence[str]) -> tuple[float, float]:
    """The seconds until the window has the keyboard, and until Ctrl+L has opened its model menu."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            pid = str(process.pid)
            _until(lambda: _ask("getactivewindow", "getwindowpid") == [pid], process)
            shown = time.perf_counter() - started
            # Pressed again and again, since a key that comes before Qt has taken the focus is lost.
            _until(lambda: len(_ask("key", "ctrl+l", "search", "--onlyvisible", "--pid", pid)) > 1, process)
            usable = time.perf_counter() - started
            output_of("xdotool", "key", "Escape", "sleep", "0.5", "key", "ctrl+q")
            said = process.communicate(timeout=_PATIENCE_S)[0]
            expect(process.returncode == 0 and not said, "a quiet exit", said.decode(errors="replace"))
        finally:
            process.kill()
    return shown, usable


def _ask(*question: str) -> list[str]:
    return subprocess.run(["xdotool", *question], capture_output=True, text=True, check=False).stdout.split()


def _until(condition: Callable[[], bool], process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if process.poll() is not None:
            expect(False, "the program to stay open", process.communicate()[0].decode(errors="replace"))
        expect(time.monotonic() < deadline, "the window to answer")
        time.sleep(0.01)


if __name__ == "__main__":
    main()

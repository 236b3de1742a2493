"""Where the installed program starts. It stands in for `python -m`, for the app and for its children."""

import os
import sys
from collections.abc import MutableMapping

from wordlathe_engine.child import CHILD_FLAG, serve

SMOKE_FLAG = "--wordlathe-smoke-test"


def main() -> int:
    restore_environment(os.environ)
    arguments = sys.argv[1:]
    if arguments[:1] == [CHILD_FLAG]:
        _keep_libraries_private()
        serve()
    _supply_streams()
    if arguments[:1] == [SMOKE_FLAG]:
        from wordlathe_app.desktop.smoke import run

        return run(*arguments[1:])
    from wordlathe_app import cli

    return cli.main(arguments)


def restore_environment(environment: MutableMapping[str, str]) -> None:
    """Undo what the launcher set, so that a browser or a converter started from here uses its own libraries.

    Our own children pass through the launcher again, and set up afresh once its markers are gone.
    """
    if sys.platform == "linux":
        environment.pop("LD_LIBRARY_PATH", None)
        if original := environment.pop("LD_LIBRARY_PATH_ORIG", ""):
            environment["LD_LIBRARY_PATH"] = original
    for name in [name for name in environment if name.startswith("_PYI_")]:
        del environment[name]
    environment.pop("QT_PLUGIN_PATH", None)  # Plugins built for another Qt can crash this one.


def _keep_libraries_private() -> None:
    """On Windows the launcher's DLL folder is inherited too, and the converter's Python has its own."""
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(vars(sys)["_MEIPASS"])
        ctypes.windll.kernel32.SetDllDirectoryW(None)


def _supply_streams() -> None:
    """A windowed program on Windows starts with none."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115


if __name__ == "__main__":
    sys.exit(main())

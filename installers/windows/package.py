"""The per-user installer."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from installers.project import LICENCES, VERSION, Build, run

# NSIS does not put itself on the PATH.
_MAKENSIS = shutil.which("makensis") or str(
    Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS/makensis.exe")
)
TOOLS = (_MAKENSIS,)
WINDOWED = "wordlathe-window"
_HERE = Path(__file__).parent


def package(build: Build) -> list[Path]:
    shutil.copyfile(build.extras / LICENCES, build.frozen / LICENCES)
    installer = build.output / f"{build.name}-{VERSION}-windows-x64-setup.exe"
    values = {
        "VERSION": VERSION,
        "NUMBERS": ".".join(map(str, version_numbers(VERSION))),
        "FROZEN": build.frozen,
        "ICON": build.extras / "wordlathe.ico",
        "WINDOWED": f"{WINDOWED}.exe",
        "LICENCES": LICENCES,
        "OUTPUT": installer,
        "COMPRESSOR": "zlib" if build.quick else "lzma",
    }
    defines = [f"-D{name}={value}" for name, value in values.items()]
    run(_MAKENSIS, "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, _HERE / "installer.nsi")
    return [installer]


def version_numbers(version: str) -> tuple[int, ...]:
    """Windows wants exactly four."""
    release = re.split(r"[^\d.]", version)[0].strip(".")
    return (*map(int, release.split(".")), 0, 0, 0)[:4]


def program_settings(build: Build) -> dict[str, Any]:
    from PyInstaller.utils.win32 import versioninfo as info

    strings = {
        "FileDescription": "Wordlathe",
        "ProductName": "Wordlathe",
        "FileVersion": VERSION,
        "ProductVersion": VERSION,
    }
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in strings.items()])
    version = info.VSVersionInfo(
        info.FixedFileInfo(version_numbers(VERSION), version_numbers(VERSION)),
        [info.StringFileInfo([table]), info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])],
    )
    manifest = (_HERE / "program.manifest").read_text(encoding="utf-8")
    return {"icon": str(build.extras / "wordlathe.ico"), "version": version, "manifest": manifest}

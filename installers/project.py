"""What every package agrees on."""

import os
import runpy
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = ROOT / "build"
DIST = ROOT / "dist"

_PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = _PYPROJECT["project"]
VERSION: str = runpy.run_path(str(ROOT / _PYPROJECT["tool"]["hatch"]["version"]["path"]))["__version__"]
SUMMARY: str = PROJECT["description"]
LICENCES = "THIRD-PARTY-LICENCES.txt"

# Placeholders on a reserved domain, for the formats that insist on them.
APP_ID = "org.example.Wordlathe"
MAINTAINER = "Wordlathe <wordlathe@example.org>"


@dataclass(frozen=True)
class Build:
    folder: Path = BUILD
    output: Path = DIST
    cuda: bool = False
    quick: bool = False
    """Compress lightly."""

    @property
    def name(self) -> str:
        return "wordlathe-cuda" if self.cuda else "wordlathe"

    @property
    def environment(self) -> Path:
        return self.folder / "env"

    @property
    def frozen(self) -> Path:
        """The one folder that every package is made from."""
        return self.folder / "frozen" / "wordlathe"

    @property
    def extras(self) -> Path:
        """The icons and licences that are made while freezing."""
        return self.folder / "extras"


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    """A failure names only the program, since arguments can hold a password."""
    if status := subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), check=False).returncode:
        raise SystemExit(f"{Path(command[0]).name} failed with status {status}.")


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout.strip()


def fill(template: Path, **values: object) -> str:
    common = {"version": VERSION, "summary": SUMMARY, "app_id": APP_ID, "maintainer": MAINTAINER}
    return Template(template.read_text(encoding="utf-8")).substitute(common, **values)


def program_in(environment: Path, name: str = "python") -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")

"""Build the wheel and this system's packages into dist/, with their checksums."""

import argparse
import hashlib
import shutil
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from installers.project import HERE, ROOT, VERSION, Build, program_in, run

SYSTEMS = {"linux": "linux", "win32": "windows", "darwin": "macos"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m installers.build", description=__doc__)
    parser.add_argument("--cuda", action="store_true", help="add cuBLAS, for NVIDIA GPUs")
    parser.add_argument("--quick", action="store_true", help="compress lightly, for a test")
    parser.add_argument("--wheel-only", action="store_true", help="build nothing but the wheel")
    args = parser.parse_args()
    build = Build(cuda=args.cuda, quick=args.quick)
    packages = [make_wheel(build)] if args.wheel_only else make_all(build)
    write_checksums(packages)
    for package in packages:
        print(f"{package.stat().st_size / 1e6:7.1f} MB  {package}")


def make_all(build: Build) -> list[Path]:
    if sys.platform not in SYSTEMS or (build.cuda and sys.platform == "darwin"):
        raise SystemExit("There is no such package for this system.")
    system = import_module(f"installers.{SYSTEMS[sys.platform]}.package")
    if missing := [tool for tool in system.TOOLS if not shutil.which(tool)]:
        raise SystemExit(f"Install these first: {', '.join(missing)}. See docs/install.md.")
    wheel = make_wheel(build)
    freeze(build, wheel)
    return [wheel, *system.package(build)]


def make_wheel(build: Build) -> Path:
    """Also makes a new environment, so that nothing else on this computer can slip into the packages."""
    run(sys.executable, "-m", "venv", "--clear", build.environment)
    python = program_in(build.environment)
    run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", build.output, ROOT)
    return build.output / f"wordlathe-{VERSION}-py3-none-any.whl"


def freeze(build: Build, wheel: Path) -> None:
    python = program_in(build.environment)
    wanted = f"{wheel}[cuda]" if build.cuda else wheel
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", "-r", HERE / "requirements.txt", wanted)
    run(
        *(python, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "WARN"),
        *("--workpath", build.folder / "work", "--distpath", build.frozen.parent, HERE / "wordlathe.spec"),
        cwd=ROOT,
        env={"PYINSTALLER_CONFIG_DIR": str(build.folder / "cache")},
    )


def write_checksums(packages: Iterable[Path]) -> None:
    """A file for each, so that those from several systems can share a folder."""
    for package in packages:
        with package.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        package.with_name(f"{package.name}.sha256").write_bytes(f"{digest}  {package.name}\n".encode())


if __name__ == "__main__":
    main()

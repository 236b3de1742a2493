"""The .deb and the portable archive."""

import gzip
import os
import platform
import re
import shutil
import sys
import tempfile
import time
from email.utils import formatdate
from pathlib import Path

from installers.project import APP_ID, LICENCES, MAINTAINER, VERSION, Build, fill, output_of, run

TOOLS = ("dpkg-deb", "dpkg-shlibdeps", "patchelf", "strip", "tar", "xz")
LIMIT_MB = 110
_HERE = Path(__file__).parent
_ICON_SIZES = (48, 64, 128, 256)
# Qt loads this only where GTK is installed, and cuBLAS asks for the driver only once there is a GPU.
_OPTIONAL = re.compile(r"libqgtk3|libcublas")


def package(build: Build) -> list[Path]:
    os.umask(0o022)
    packages = [_deb(build), _archive(build)]
    for path in packages:
        if not build.cuda and (size := path.stat().st_size / 1e6) > LIMIT_MB:
            raise SystemExit(f"{path.name} is {size:.1f} MB, over the limit of {LIMIT_MB} MB.")
    return packages


def tidy_libraries(frozen: Path, entries: list[tuple[str, str, str]]) -> None:
    """Python's own libraries come with debugging symbols, and with a search path on the building computer."""
    for name, source, kind in entries:
        if kind in ("BINARY", "EXTENSION") and not Path(source).is_relative_to(sys.prefix):
            run("strip", "--strip-unneeded", frozen / "_internal" / name)
            run("patchelf", "--remove-rpath", frozen / "_internal" / name)


def is_carried(library: str) -> bool:
    """A desktop has the other system libraries, and its drivers and themes need their own versions of them.

    These few are often missing, or go by another name.
    """
    return bool(re.match(r"lib(bz2|xcb-(cursor|icccm|image|keysyms|render-util|util))\.", library))


def owner_of(library: Path) -> str:
    """The Debian package that a system library of this name comes from."""
    return output_of("dpkg-query", "--search", f"*-linux-gnu/{library.name}").partition(":")[0]


def debian_version(version: str) -> str:
    """dpkg must sort a release candidate before its release, as pip does."""
    return re.sub(r"(?<=\d)(a|b|rc)", r"~\1", version).replace(".dev", "~~dev")


def _deb(build: Build) -> Path:
    root = build.folder / "deb"
    shutil.rmtree(root, ignore_errors=True)
    program, share = root / "usr/lib/wordlathe", root / "usr/share"
    _copy_program(build, program)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/wordlathe").symlink_to("../lib/wordlathe/wordlathe")
    now = int(os.environ.get("SOURCE_DATE_EPOCH") or time.time())
    version, architecture = debian_version(VERSION), output_of("dpkg", "--print-architecture")
    changes = f"{build.name} ({version}) stable; urgency=medium\n\n  * Wordlathe {VERSION}.\n\n"
    changes += f" -- {MAINTAINER}  {formatdate(now).replace('-0000', '+0000')}\n"
    metainfo = fill(_HERE / "metainfo.xml", date=time.strftime("%Y-%m-%d", time.gmtime(now)))
    shared: dict[str, str | bytes] = {
        "applications/wordlathe.desktop": fill(_HERE / "wordlathe.desktop"),
        f"metainfo/{APP_ID}.metainfo.xml": metainfo,
        f"doc/{build.name}/copyright": (build.extras / LICENCES).read_bytes(),
        f"doc/{build.name}/changelog.gz": gzip.compress(changes.encode(), mtime=0),
        "icons/hicolor/scalable/apps/wordlathe.svg": (build.extras / "wordlathe.svg").read_bytes(),
    }
    for size in _ICON_SIZES:
        shared[f"icons/hicolor/{size}x{size}/apps/wordlathe.png"] = (
            build.extras / f"{size}.png"
        ).read_bytes()
    for name, content in shared.items():
        _write(share / name, content)
    files = [str(path.relative_to(root)) for path in _files_in(root)]
    control = fill(
        _HERE / "control",
        name=build.name,
        debian_version=version,
        architecture=architecture,
        size=output_of("du", "-sk", "--apparent-size", root).split()[0],
        libraries=_needed_packages(program),
        other="wordlathe" if build.cuda else "wordlathe-cuda",
    )
    _write(root / "DEBIAN/control", control)
    _write(root / "DEBIAN/md5sums", output_of("md5sum", *files, cwd=root) + "\n")
    deb = build.output / f"{build.name}_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{_level(build)}", "--build", root, deb)
    return deb


def _archive(build: Build) -> Path:
    folder = build.folder / "portable" / f"{build.name}-{VERSION}"
    shutil.rmtree(folder.parent, ignore_errors=True)
    _copy_program(build, folder)
    for name in (LICENCES, "wordlathe.svg"):
        _write(folder / name, (build.extras / name).read_bytes())
    archive = build.output / f"{folder.name}-linux-{platform.machine()}.tar.xz"
    run(
        *("tar", "--create", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--file", archive),
        *(f"--use-compress-program=xz -T0 -{_level(build)}", "--directory", folder.parent, folder.name),
    )
    return archive


def _level(build: Build) -> int:
    return 2 if build.quick else 6


def _copy_program(build: Build, target: Path) -> None:
    shutil.copytree(build.frozen, target, symlinks=True, copy_function=os.link)
    run("chmod", "-R", "a-x,u=rwX,go=rX", target)
    (target / "wordlathe").chmod(0o755)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def _needed_packages(program: Path) -> str:
    """Read from the libraries themselves, with the versions that their symbols call for."""
    libraries = [
        path for path in _files_in(program) if ".so" in path.suffixes and not _OPTIONAL.match(path.name)
    ]
    carried = [path for path in libraries if path.parent.name == "_internal" and is_carried(path.name)]
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder, "debian/control"), "")
        # It takes a folder with DEBIAN in it for a package, and looks there first.
        (program.parents[2] / "DEBIAN").mkdir(exist_ok=True)
        answer = output_of(
            *("dpkg-shlibdeps", "-O", "--warnings=0", f"-l{program / '_internal'}", program / "wordlathe"),
            *(f"-x{owner_of(path)}" for path in carried),
            *libraries,
            cwd=Path(folder),
        )
    # Debian lists no symbols for this one, so it would ask for the builder's very version.
    return re.sub(r"(libx11-xcb1) \(.*?\)", r"\1", answer.removeprefix("shlibs:Depends="))


def _write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)

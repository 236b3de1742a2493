"""The licences of exactly what was frozen. A library that has no licence text stops the build."""

import json
import platform
import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path

from installers.linux.package import is_carried, owner_of
from installers.project import HERE, LICENCES, output_of
from wordlathe_app.licences import SHIPPED, Notice, in_order, notice_of

_TEXTS = HERE / "licences"


def write(sources: Iterable[Path], folder: Path) -> None:
    found = collect(sources)
    (folder / SHIPPED).write_text(json.dumps([asdict(notice) for notice in found]))
    rule = "=" * 78
    sections = [f"{rule}\n{notice.title}\n{notice.licence}\n{rule}\n\n{notice.text}\n" for notice in found]
    heading = "Wordlathe includes the following software, each part under its own licence.\n"
    (folder / LICENCES).write_text("\n".join([heading, *sections]), encoding="utf-8")


def collect(sources: Iterable[Path]) -> list[Notice]:
    """`sources` are the files that were frozen."""
    paths = set(sources)
    found = {"Python": _python()}
    for distribution in metadata.distributions():
        is_used = any(Path(str(file.locate())) in paths for file in distribution.files or ())
        if (is_used and distribution.name != "wordlathe") or distribution.name == "pyinstaller":
            notice = notice_of(distribution)
            found[notice.name] = notice
            found |= {crates.name: crates for crates in _rust_crates(distribution)}
    libraries = {stem[0] for path in paths if (stem := re.match("lib[a-z]+", path.name))}
    for supplement in _supplements(set(found) | libraries):
        if known := found.get(supplement.name):
            supplement = replace(known, text=supplement.text)
        found[supplement.name] = supplement
    found |= {notice.name: notice for notice in _debian_packages(paths)}
    if bare := [name for name, notice in found.items() if not notice.text]:
        raise SystemExit(f"No licence text for {', '.join(bare)}. Add it to {_TEXTS / 'supplements.toml'}.")
    return in_order(list(found.values()))


def _python() -> Notice:
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    texts = [file.read_text(encoding="utf-8") for place in places for file in place.glob("LICENSE*.txt")]
    return Notice("Python", platform.python_version(), "PSF-2.0", "\n".join(texts[:1]))


def _supplements(present: set[str]) -> Iterator[Notice]:
    for name, entry in tomllib.loads((_TEXTS / "supplements.toml").read_text(encoding="utf-8")).items():
        if entry.get("inside", name) in present and sys.platform in entry.get("systems", [sys.platform]):
            texts = [(_TEXTS / f"{text}.txt").read_text(encoding="utf-8") for text in entry.get("texts", ())]
            yield Notice(name, "", entry.get("licence", ""), "\n\n".join([entry["note"].strip(), *texts]))


def _rust_crates(distribution: metadata.Distribution) -> Iterator[Notice]:
    """A wheel written in Rust lists what it was compiled from."""
    crates = [
        f"{part['name']} {part['version']}: {licence.get('expression', '')}"
        for file in distribution.files or ()
        if file.name.endswith(".cyclonedx.json")
        for part in json.loads(file.read_binary()).get("components", ())
        for licence in part.get("licenses", ())
    ]
    if crates:
        texts = [(_TEXTS / f"{text}.txt").read_text(encoding="utf-8") for text in ("MIT", "Apache-2.0")]
        yield Notice(
            f"{distribution.name}'s crates", "", "As listed", "\n\n".join(["\n".join(crates), *texts])
        )


def _debian_packages(paths: set[Path]) -> Iterator[Notice]:
    for path in paths:
        if sys.platform == "linux" and is_carried(path.name):
            package = owner_of(path)
            version = output_of("dpkg-query", "--show", "--showformat=${Version}\n", package).split()[0]
            text = Path("/usr/share/doc", package, "copyright").read_text(encoding="utf-8")
            yield Notice(package, version, "As Debian's package states", text)

"""The licences of the libraries that Wordlathe runs on."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from importlib.resources import files

SHIPPED = "licences.json"
"""Written among the resources when the app is frozen. It also covers Python and the native libraries."""

_LICENCE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|ThirdPartyNotices)", re.IGNORECASE)


@dataclass(frozen=True)
class Notice:
    name: str
    version: str
    licence: str
    text: str

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()


def notices() -> list[Notice]:
    shipped = files("wordlathe_resources") / SHIPPED
    if shipped.is_file():
        return [Notice(**fields) for fields in json.loads(shipped.read_bytes())]
    return in_order([notice_of(distribution) for distribution in _all_requirements()])


def in_order(found: list[Notice]) -> list[Notice]:
    return sorted(found, key=lambda notice: notice.name.casefold())


def notice_of(distribution: metadata.Distribution) -> Notice:
    """Its text is empty when the package came without one."""
    texts = [
        file.read_binary().decode(errors="replace").strip("\r\n")
        for file in distribution.files or ()
        if (file.parts[0].endswith(".dist-info") or len(file.parts) == 2)  # Or at the top of its package.
        and (_LICENCE_FILE.match(file.name) or "licenses" in file.parts)
        and file.suffix != ".py"
    ]
    return Notice(distribution.name, distribution.version, _licence_name(distribution), "\n\n\n".join(texts))


def _licence_name(distribution: metadata.Distribution) -> str:
    fields = distribution.metadata
    classifiers = [line for line in fields.get_all("Classifier", []) if line.startswith("License ::")]
    names = [
        *fields.get_all("License-Expression", []),
        *(line for line in fields.get_all("License", []) if len(line) < 60),  # Some hold the whole text.
        *(line.rpartition(":: ")[2] for line in classifiers),
    ]
    return str(names[0]) if names else ""


def direct_requirements(distribution: metadata.Distribution) -> Iterator[metadata.Distribution]:
    for line in distribution.requires or ():
        if "extra ==" not in line:
            with suppress(metadata.PackageNotFoundError):  # It is for another system or another Python.
                yield metadata.distribution(re.split(r"[^\w.-]", line)[0])


def _all_requirements() -> list[metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    unread = list(metadata.distributions(name="wordlathe"))
    while unread:
        for distribution in direct_requirements(unread.pop()):
            if found.setdefault(distribution.name, distribution) is distribution:
                unread.append(distribution)
    return list(found.values())

"""Named sets of generation options: the built-in ones, the user's own, and each model's default."""

import hashlib
import json
import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from wordlathe_engine import paths
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import read_optional_object, read_text, write_atomically
from wordlathe_engine.options.option import Values
from wordlathe_engine.options.table import LOAD_OPTIONS, validate

FORMAT = 1
MAX_FILE_BYTES = 2_000_000
MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Preset:
    name: str
    options: Values
    description: str = ""
    built_in: bool = False


def read_preset(path: Path) -> Preset:
    return _parse(read_text(path, MAX_FILE_BYTES), path)


def write_preset(path: Path, preset: Preset) -> None:
    import tomli_w

    described = {"description": preset.description} if preset.description else {}
    options = {name: value for name, value in preset.options.items() if value is not None}
    write_atomically(path, tomli_w.dumps({"format": FORMAT, "name": preset.name, **described, **options}))


class Presets:
    def __init__(self) -> None:
        self._folder = paths.home() / "presets"
        self._defaults_file = self._folder / "defaults.json"

    def all(self) -> tuple[list[Preset], list[WordlatheError]]:
        """The presets, built-in ones first, and what is wrong with each file that could not be read."""
        shipped = sorted(
            files("wordlathe_resources").joinpath("presets").iterdir(), key=lambda file: file.name
        )
        built_in = [
            _parse(file.read_text(encoding="utf-8"), Path(file.name), built_in=True) for file in shipped
        ]
        own, problems = self._own()
        return built_in + sorted(own.values(), key=lambda preset: preset.name.casefold()), problems

    def find(self, name_or_file: str) -> Preset:
        presets, problems = self.all()
        for preset in presets:
            if _key(preset.name) == _key(name_or_file):
                return preset
        if name_or_file.lower().endswith(".toml"):
            return read_preset(Path(name_or_file))
        names = ", ".join(preset.name for preset in presets)
        raise UsageError(
            " ".join([f"There is no preset called {name_or_file!r}.", *map(str, problems)]),
            f"Choose one of {names}, or give a .toml file.",
        )

    def save(self, preset: Preset) -> None:
        """Replaces the user's preset of the same name."""
        name = preset.name.strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise UsageError(f"A preset's name must have 1 to {MAX_NAME_LENGTH} characters.")
        if any(other.built_in and _key(other.name) == _key(name) for other in self.all()[0]):
            raise UsageError(f"{name} is a built-in preset.", "Choose another name.")
        readable = re.sub(r"\W+", "-", _key(name))[:40]
        fresh = self._folder / f"{readable}-{hashlib.sha256(_key(name).encode()).hexdigest()[:6]}.toml"
        self._make_folder()
        write_preset(self._file_of(name) or fresh, Preset(name, _checked(preset.options), preset.description))

    def add_from_file(self, path: Path) -> Preset:
        """Import under a free name, so that nothing is overwritten."""
        preset = read_preset(path)
        taken = {_key(other.name) for other in self.all()[0]}
        name, number = preset.name, 1
        while _key(name) in taken:
            number += 1
            name = f"{preset.name[: MAX_NAME_LENGTH - 5]} {number}"
        self.save(Preset(name, preset.options, preset.description))
        return self.find(name)

    def delete(self, name: str) -> None:
        if path := self._file_of(name):
            path.unlink()

    def default_for(self, model: str) -> Preset | None:
        name = self._defaults().get(model, "")
        return next((preset for preset in self.all()[0] if preset.name == name), None) if name else None

    def set_default(self, model: str, name: str | None) -> None:
        chosen = {key: value for key, value in (self._defaults() | {model: name}).items() if value}
        self._make_folder()
        write_atomically(self._defaults_file, json.dumps({"format": FORMAT, "models": chosen}, indent=1))

    def _defaults(self) -> dict[str, Any]:
        return dict(read_optional_object(self._defaults_file).get("models", {}))

    def _make_folder(self) -> None:
        paths.ensure_home()
        self._folder.mkdir(exist_ok=True)

    def _file_of(self, name: str) -> Path | None:
        return next(
            (path for path, preset in self._own()[0].items() if _key(preset.name) == _key(name)), None
        )

    def _own(self) -> tuple[dict[Path, Preset], list[WordlatheError]]:
        presets, problems = {}, []
        for path in self._folder.glob("*.toml"):
            try:
                presets[path] = read_preset(path)
            except WordlatheError as error:
                problems.append(error)
        return presets, problems


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.strip().casefold())


def _checked(options: Values) -> dict[str, Any]:
    checked = validate(options)
    for option in LOAD_OPTIONS:
        if option.name in checked:
            raise UsageError(f"{option.name} is a load option, which presets do not hold.")
    return checked


def _parse(text: str, path: Path, built_in: bool = False) -> Preset:
    try:
        table = {key.strip().lower(): value for key, value in tomllib.loads(text).items()}
        version = table.pop("format", FORMAT)
        if version != FORMAT:
            raise UsageError(
                f"format is {version!r}, and this release reads format {FORMAT}.", "Update Wordlathe."
            )
        name, description = str(table.pop("name", path.stem)).strip(), str(table.pop("description", ""))
        return Preset(name, _checked(table), description, built_in)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        quoted = f" That line reads: {text.split(chr(10))[int(line[1]) - 1].strip():.80}" if line else ""
        raise UsageError(f"The preset {path} is not valid TOML: {error}.{quoted}") from None
    except UsageError as error:
        raise UsageError(f"In the preset {path}: {error.cause}", error.next_step) from None

"""Named options with the prompt that goes with them: built-in, the user's own, and each model's default."""

import hashlib
import json
import re
import tomllib
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Literal

from wordlathe_engine import paths, records
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import EncodingChoice, Guess, read_text, write_atomically, write_output
from wordlathe_engine.options.option import Values
from wordlathe_engine.options.table import LOAD_OPTIONS, validate
from wordlathe_engine.text.limits import check_size
from wordlathe_engine.text.prompt_template import fill, name_key, places

FORMAT = 1
MAX_FILE_BYTES = 2_000_000
MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Preset:
    name: str
    options: Values
    description: str = ""
    built_in: bool = False
    system: str = ""
    template: str = ""
    """What the user's text is put into, at its `{name}` places."""
    chat: bool = False
    """The prompt is sent as a chat message. Always so with a system prompt."""
    model: str = ""

    @property
    def is_only_options(self) -> bool:
        return not (self.system or self.template or self.chat or self.model)

    def fill(self, text: str) -> str:
        """The prompt for `text`. A template with several places takes a JSON object of their values."""
        if not self.template:
            return text
        names = places(self.template)
        if len(names) == 1:
            return fill(self.template, {names[0]: text})
        example = json.dumps(dict.fromkeys(names, "…"), ensure_ascii=False)
        try:
            values = records.decode(text, dict[str, str | int | float], "The text")
            return fill(self.template, {name: str(value) for name, value in values.items()})
        except WordlatheError:
            raise UsageError(
                f"The template of the preset {self.name} has {len(names)} places.", f"Write {example}."
            ) from None


@dataclass(frozen=True)
class _Heading:
    """The keys of a preset's file that are not options."""

    name: str | int | float = ""
    description: str | int | float = ""
    system: str = ""
    template: str = ""
    chat: bool = False
    model: str = ""


@dataclass(frozen=True)
class _Defaults:
    format: Literal[1] = 1
    models: dict[str, str] | None = field(default_factory=dict)


def read_preset(path: Path, decoding: EncodingChoice | None = None) -> Preset:
    return _parse(read_text(path, MAX_FILE_BYTES, decoding), path)


def write_preset(path: Path, preset: Preset) -> None:
    write_output(path, as_toml(preset), may_replace=True)


def as_toml(preset: Preset) -> str:
    import tomli_w

    heading = {key: value for key in asdict(_Heading()) if (value := getattr(preset, key))}
    options = {name: value for name, value in preset.options.items() if value is not None}
    table = {"format": FORMAT, **heading, **options}
    # A multi-line string is easier to edit, but drops carriage returns.
    return tomli_w.dumps(table, multiline_strings=r"\r" not in repr(table))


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

    def find(self, name_or_file: str, decoding: EncodingChoice | None = None) -> Preset:
        if decoding and (path := self._file_of(name_or_file)):
            return read_preset(path, decoding)
        presets, problems = self.all()
        for preset in presets:
            if name_key(preset.name) == name_key(name_or_file):
                return preset
        if name_or_file.lower().endswith(".toml"):
            return read_preset(Path(name_or_file), decoding)
        names = ", ".join(preset.name for preset in presets)
        raise UsageError(
            " ".join([f"There is no preset called {name_or_file!r}.", *map(str, problems)]),
            f"Choose one of {names}, or give a .toml file.",
        )

    def check_name(self, name: str) -> str:
        name = name.strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise UsageError(f"A preset's name must have 1 to {MAX_NAME_LENGTH} characters.")
        if any(other.built_in and name_key(other.name) == name_key(name) for other in self.all()[0]):
            raise UsageError(f"{name} is a built-in preset.", "Choose another name.")
        return name

    def save(self, preset: Preset) -> Preset:
        """Replaces the user's preset of the same name."""
        with self._lock():
            return self._save(preset)

    def add(self, preset: Preset) -> Preset:
        """Save it under a free name, so that nothing is overwritten."""
        with self._lock():
            taken = {name_key(other.name) for other in self.all()[0]}
            name, number = preset.name, 1
            while name_key(name) in taken:
                number += 1
                name = f"{preset.name[: MAX_NAME_LENGTH - 5]} {number}"
            return self._save(replace(preset, name=name))

    def delete(self, name: str) -> None:
        if path := self._file_of(name):
            path.unlink(missing_ok=True)

    def default_for(self, model: str) -> Preset | None:
        name = self._defaults().get(model)
        return (
            next((each for each in self.all()[0] if name_key(each.name) == name_key(name)), None)
            if name
            else None
        )

    def set_default(self, model: str, name: str | None) -> None:
        with self._lock():
            chosen = {key: value for key, value in (self._defaults() | {model: name}).items() if value}
            write_atomically(self._defaults_file, json.dumps({"format": FORMAT, "models": chosen}, indent=1))

    def _save(self, preset: Preset) -> Preset:
        name = self.check_name(preset.name)
        checked = _checked(replace(preset, name=name, built_in=False))
        if len(text := as_toml(checked).encode()) > MAX_FILE_BYTES:
            raise UsageError(f"A preset holds at most {MAX_FILE_BYTES / 1e6:g} MB.", "Shorten its texts.")
        readable = re.sub(r"\W+", "-", name_key(name))[:40]
        fresh = self._folder / f"{readable}-{hashlib.sha256(name_key(name).encode()).hexdigest()[:6]}.toml"
        write_atomically(self._file_of(name) or fresh, text)
        return checked

    def _defaults(self) -> dict[str, str]:
        try:
            data = self._defaults_file.read_bytes()
        except FileNotFoundError:
            return {}
        next_step = "Mend the file, or delete it to start with no default presets."
        return records.decode(data, _Defaults, str(self._defaults_file), next_step).models or {}

    def _lock(self) -> AbstractContextManager[object]:
        """Held from reading to writing, so that no process erases what another has just saved."""
        from filelock import FileLock

        paths.ensure_home()
        self._folder.mkdir(exist_ok=True)
        return FileLock(self._folder / ".lock")

    def _file_of(self, name: str) -> Path | None:
        return next(
            (path for path, preset in self._own()[0].items() if name_key(preset.name) == name_key(name)), None
        )

    def _own(self) -> tuple[dict[Path, Preset], list[WordlatheError]]:
        presets, problems = {}, list[WordlatheError]()

        def report(guess: Guess) -> None:
            problems.append(WordlatheError(str(guess), "Save it as UTF-8."))

        for path in self._folder.glob("*.toml"):
            try:
                presets[path] = read_preset(path, EncodingChoice(on_guess=report))
            except WordlatheError as error:
                problems.append(error)
        return presets, problems


def _checked(preset: Preset) -> Preset:
    options = validate(preset.options)
    for option in LOAD_OPTIONS:
        if option.name in options:
            raise UsageError(f"{option.name} is a load option, which presets do not hold.")
    for text in (preset.name, preset.system, preset.template, preset.model):
        check_size(text, "preset's text")
    if preset.template and not places(preset.template):
        raise UsageError("The template has no place for the user's text.", "Add one, such as {text}.")
    return replace(preset, options=options, chat=preset.chat or bool(preset.system))


def _parse(text: str, path: Path, built_in: bool = False) -> Preset:
    try:
        table = {key.strip().lower(): value for key, value in tomllib.loads(text).items()}
        version = table.pop("format", FORMAT)
        if version != FORMAT:
            raise UsageError(
                f"format is {version!r}, and this release reads format {FORMAT}.", "Update Wordlathe."
            )
        given = {key: table.pop(key) for key in asdict(_Heading()) if key in table}
        heading = asdict(records.convert(given, _Heading, "A key"))
        name, description = str(heading.pop("name")).strip(), str(heading.pop("description"))
        return _checked(
            Preset(
                name or path.stem.encode(errors="replace").decode(), table, description, built_in, **heading
            )
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        quoted = f" That line reads: {text.split(chr(10))[int(line[1]) - 1].strip():.80}" if line else ""
        raise UsageError(f"The preset {path} is not valid TOML: {error}.{quoted}") from None
    except WordlatheError as error:
        raise UsageError(f"In the preset {path}: {error.cause}", error.next_step) from None

"""The models on this computer: getting, listing and removing them."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wordlathe_engine import paths
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import hub
from wordlathe_engine.models.convert import Quality
from wordlathe_engine.models.install import Installer, needs_judging, ready_model, require_checkable
from wordlathe_engine.models.library_entry import LibraryEntry, freeable_bytes, sweep_library
from wordlathe_engine.models.manifest import Manifest, Verdict
from wordlathe_engine.models.model import Model, ModelKind, Precision
from wordlathe_engine.models.plan import InstallPlan, make_plan
from wordlathe_engine.models.reference import ARGOS_SUFFIX, HubReference, Reference, parse_reference
from wordlathe_engine.models.sizes import folder_bytes
from wordlathe_engine.models.source import ModelSource, folder_source
from wordlathe_engine.progress import Cancel, Work

_PROVEN = "Using int8, which was measured to be faithful to models of this family and shape."


@dataclass(frozen=True)
class InstalledModel:
    name: str
    revision: str | None
    kind: ModelKind
    precisions: tuple[Precision, ...]
    auto: Precision | None
    """What Auto uses. None until that has been decided."""
    note: str
    context_length: int | None
    parameters: int | None
    """None for a model that came in CTranslate2 format."""
    licence: str | None
    disk_bytes: int
    """Everything the app keeps for this model, behind links too."""
    freeable_bytes: int
    """The part of that which `remove` gives back."""
    original_bytes: int
    """The part which `free_original` gives back."""
    quality: Verdict | None
    is_ready_made: bool
    """It came in CTranslate2 format, so there are no source weights to check it against."""
    has_originals: bool
    """They are on this computer: in the download, the user's cache or the user's folder."""

    @property
    def reason(self) -> str:
        """Which weights Auto uses, and why."""
        if self.is_ready_made:
            return "It came in CTranslate2 format, so its weights are used as they are."
        if self.auto is None:
            return "Auto has yet to choose between int8 and the source weights. It will at the next load."
        return self.note or (self.quality.summary if self.quality else _PROVEN)


@dataclass(frozen=True)
class Unfinished:
    """Disk space held by a model that cannot be used. `prepare` carries on from it and `remove` clears it."""

    name: str
    disk_bytes: int
    is_missing: bool
    """It is the user's own folder or file, which has been moved or is on a disk that is not connected."""


class Library:
    def __init__(self, folder: Path | None = None) -> None:
        self._in_home = folder is None
        self.folder = paths.models_folder() if folder is None else folder.absolute()

    def prepare(
        self,
        reference: str,
        precision: Precision | None = None,
        *,
        cancel: Cancel | None = None,
        fetch: bool = True,
        backend: str | None = None,
    ) -> Work[Model]:
        """The model, fetched and converted if need be. No `precision` means Auto, for `backend` if given."""
        cancel = cancel or Cancel()
        with _disk_errors():
            parsed = parse_reference(reference)
            entry, manifest = self._find(parsed)
            if (
                manifest
                and _is_current(manifest, parsed)
                and (precision or not needs_judging(manifest, backend))
                and (model := ready_model(entry, manifest, precision))
            ):
                return model
            return (
                yield from self._change(
                    parsed, fetch, cancel, lambda installer: installer.install(precision, backend)
                )
            )

    def plan(
        self, reference: str, precision: Precision | None = None, *, cancel: Cancel | None = None
    ) -> Work[InstallPlan]:
        """What `prepare` would take. Refuses what it would refuse as unsupported, and fetches no weights."""
        with _disk_errors():
            parsed = parse_reference(reference)
            entry, manifest = self._find(parsed)
            if manifest and _is_current(manifest, parsed) and ready_model(entry, manifest, precision):
                return make_plan(entry, manifest.source, precision or manifest.auto, installed=True)
            source = yield from self._locate(parsed, True, cancel or Cancel())
            return make_plan(
                LibraryEntry.for_name(self.folder, source.name), source, precision, installed=False
            )

    def check_quality(self, name: str, cancel: Cancel | None = None) -> Work[Quality]:
        """Compare int8 with the source weights, fetching those again if need be. Auto follows the result."""
        cancel = cancel or Cancel()
        with _disk_errors():
            parsed = parse_reference(name)
            if (manifest := self._find(parsed)[1]) is None or not manifest.builds:
                raise _not_installed(parsed.name)
            require_checkable(manifest.source)
            return (yield from self._change(parsed, True, cancel, Installer.check_quality))

    def installed(self) -> list[InstalledModel]:
        with _disk_errors():
            found = (_describe(entry) for entry in LibraryEntry.all_in(self.folder))
            return sorted(filter(None, found), key=lambda model: model.name.casefold())

    def unfinished(self) -> list[Unfinished]:
        found = []
        with _disk_errors():
            for entry in LibraryEntry.all_in(self.folder):
                manifest = entry.read_if_understood()
                if not (manifest and entry.whole_builds(manifest)):
                    name = manifest.source.name if manifest else entry.folder.name
                    is_missing = Path(name).is_absolute() and not Path(name).exists()
                    found.append(Unfinished(name, folder_bytes(entry.folder), is_missing))
        return found

    def remove(self, name: str) -> int:
        """Delete what the app fetched or made for this model, and return the bytes freed."""
        with _disk_errors():
            entry = self._existing(name)
            return _discard(name, entry, entry.folder)

    def left_by_removal(self, name: str) -> str:
        """A sentence on the files that `remove` would leave behind links. Usually empty."""
        with _disk_errors():
            places = ", ".join(map(str, self._existing(name).linked_places()))
        return f"Only the link to {places} is removed; the files there stay." if places else ""

    def free_original(self, name: str) -> int:
        """Delete the download but keep the converted model, and return the bytes freed."""
        with _disk_errors():
            entry = self._existing(name)
            if not ((manifest := entry.read()) and entry.whole_builds(manifest)):
                raise _not_installed(name)
            return _discard(name, entry, entry.download) if entry.download.exists() else 0

    def _entry(self, reference: Reference) -> LibraryEntry:
        entry = LibraryEntry.for_name(self.folder, reference.name)
        if isinstance(reference, HubReference) and not entry.folder.exists():
            for other in LibraryEntry.all_in(self.folder):  # The Hub forwards old names, such as gpt2.
                if (manifest := other.read_if_understood()) and reference.name.lower() in manifest.aliases:
                    return other
        return entry

    def _find(self, reference: Reference) -> tuple[LibraryEntry, Manifest | None]:
        entry = self._entry(reference)
        return entry, entry.read()

    def _existing(self, name: str) -> LibraryEntry:
        for entry in LibraryEntry.all_in(self.folder):
            manifest = entry.read_if_understood()
            if name in (entry.folder.name, manifest and manifest.source.name):
                return entry
        reference = parse_reference(name)
        if not (entry := self._entry(reference)).folder.exists():
            raise _not_installed(reference.name)
        return entry

    def _locate(self, reference: Reference, fetch: bool, cancel: Cancel) -> Work[ModelSource]:
        if not isinstance(reference, HubReference):
            return _local_source(reference.path)
        entry, manifest = self._find(reference)
        if manifest and manifest.builds:  # An installed model stays at its commit.
            if manifest.source.on_disk:
                return manifest.source
            return (yield from hub.look_up(reference, manifest.source, self.folder, fetch, cancel))
        try:
            return (yield from hub.look_up(reference, None, self.folder, fetch, cancel))
        except hub.HubError:
            if manifest and (downloaded := hub.with_downloads(manifest.source, entry.download)).on_disk:
                return downloaded
            raise

    def _change[T](
        self, reference: Reference, fetch: bool, cancel: Cancel, work: Callable[[Installer], Work[T]]
    ) -> Work[T]:
        source = yield from self._locate(reference, fetch, cancel)
        if self._in_home:
            paths.ensure_home()
        sweep_library(self.folder)
        entry = LibraryEntry.for_name(self.folder, source.name)
        with (yield from entry.wait_for_lock(cancel)):
            manifest = entry.read()
            if not (
                manifest and manifest.builds and (source.repository or manifest.source.files == source.files)
            ):
                manifest = Manifest(source, manifest.aliases if manifest else [])
            elif manifest.source.revision != source.revision:  # Installed meanwhile, or under another name.
                source = manifest.source
            if reference.name.lower() not in (source.name.lower(), *manifest.aliases):
                manifest.aliases.append(reference.name.lower())
            return (yield from work(Installer(entry, manifest, source, fetch, cancel)))


def _local_source(path: Path) -> ModelSource:
    if path.is_dir():
        return folder_source(str(path), path)
    if not path.exists():
        raise WordlatheError(
            f"There is no folder or file {path}.",
            "Check the path, or give a Hugging Face id such as owner/name.",
        )
    if path.suffix.lower() not in (ARGOS_SUFFIX, ".zip"):
        raise WordlatheError(
            f"{path} is not a kind of model that Wordlathe reads.",
            "Give a folder in safetensors or CTranslate2 format, or an .argosmodel file.",
        )
    from wordlathe_engine.models.argos import package_source

    return package_source(path)


def _is_current(manifest: Manifest, reference: Reference) -> bool:
    if isinstance(reference, HubReference):
        return True
    try:
        return manifest.source.files == _local_source(reference.path).files
    except WordlatheError:
        if any(Path(file.path).exists() for file in manifest.source.weights) or manifest.source.in_place:
            raise
        return True  # A converted model outlives its original weights.


def _describe(entry: LibraryEntry) -> InstalledModel | None:
    if not ((manifest := entry.read_if_understood()) and (builds := entry.whole_builds(manifest))):
        return None
    source, build = manifest.source, next(iter(builds.values()))
    return InstalledModel(
        source.name,
        source.revision,
        build.kind,
        tuple(sorted(builds)),
        manifest.auto,
        manifest.note,
        build.context_length,
        source.parameters if source.layout == "safetensors" else None,
        source.licence,
        folder_bytes(entry.folder),
        freeable_bytes(entry.folder),
        freeable_bytes(entry.download),
        manifest.quality,
        source.layout != "safetensors",
        source.on_disk,
    )


def _discard(name: str, entry: LibraryEntry, folder: Path) -> int:
    with entry.lock_now(name):
        try:
            return entry.discard(folder)
        except PermissionError as error:
            raise WordlatheError(
                f"The files of {name} are in use or read-only.",
                f"Unload the model, close programs that have {folder} open, and try again.",
            ) from error


def _not_installed(name: str) -> WordlatheError:
    return WordlatheError(f"{name} is not installed.", "See `wordlathe models list`.")


@contextlib.contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WordlatheError(
            f"Cannot use {error.filename or 'the models folder'}: {error.strerror or error}.",
            "Check its permissions and that the disk has room, then try again.",
        ) from error

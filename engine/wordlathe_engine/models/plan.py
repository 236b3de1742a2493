"""What getting a model would take, worked out before any weights are fetched."""

from dataclasses import dataclass

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import hub, sizes
from wordlathe_engine.models.convert import describe
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.model import ModelKind, Precision
from wordlathe_engine.models.source import ModelSource


@dataclass(frozen=True)
class InstallPlan:
    name: str
    revision: str | None
    kind: ModelKind
    family: str | None
    """None for a model that is already in CTranslate2 format."""
    licence: str | None
    download_bytes: int
    """What is left to fetch, after the user's cache and any earlier attempt."""
    disk_bytes: int
    """The most that installing adds to the disk, the download included."""
    memory_bytes: int
    """To run it, or to convert it where that takes more."""
    fits_disk: bool
    fits_memory: bool
    installed: bool

    def facts(self) -> dict[str, str]:
        no_disk = "" if self.fits_disk else ", more than is free"
        no_memory = "" if self.fits_memory else ", more than this computer can spare"
        return {
            "Kind": f"{self.family or 'CTranslate2'} {self.kind}",
            "Licence": self.licence or "not stated",
            "Download": sizes.format_bytes(self.download_bytes) if self.download_bytes else "nothing",
            "Disk": f"up to {sizes.format_bytes(self.disk_bytes)}{no_disk}",
            "Memory": f"about {sizes.format_bytes(self.memory_bytes)}{no_memory}",
        }


def known_precision(source: ModelSource) -> tuple[Precision, str] | None:
    """Auto's choice and the reason to tell the user, where the architecture settles it."""
    architecture = describe(source.config)
    wide = sizes.format_bytes(sizes.memory_needed(source.parameters, "source"))
    if architecture.int8_note:
        if sizes.fits(source.parameters, "source"):
            return "source", architecture.int8_note
        return "int8", (
            f"Using int8 although it may harm this model's answers: its source weights need about {wide} of "
            "memory, more than this computer can spare."
        )
    return ("int8", "") if architecture.int8_proven else None


def foreseen_precision(source: ModelSource) -> tuple[Precision, str] | None:
    """The same, with the memory that is free now. None when a quality check is to decide."""
    if (known := known_precision(source)) or can_check(source):
        return known
    needed = sizes.format_bytes(sizes.memory_needed_for_check(source.parameters))
    return "int8", f"Using int8 unchecked: the quality check needs about {needed} of free memory."


def can_check(source: ModelSource) -> bool:
    return sizes.memory_needed_for_check(source.parameters) <= sizes.available_memory()


def build_bytes(source: ModelSource, precision: Precision) -> int:
    if source.layout != "safetensors":
        # A download becomes the build; only a package, or a copy in the user's cache, may be written again.
        return 0 if source.in_place or not source.on_disk else source.parameters
    weights = sum(file.size for file in source.weights)
    others = sum(file.size for file in source.files) - weights
    # The margins cover scales, and an output layer stored apart from the embeddings.
    return int(1.3 * (source.parameters if precision == "int8" else weights)) + 2 * others


def make_plan(
    entry: LibraryEntry, source: ModelSource, precision: Precision | None, installed: bool
) -> InstallPlan:
    """Refuses an unsupported architecture."""
    kind, family = source.kind, None
    builds: list[Precision] = ["int8"]
    if kind is None:
        architecture = describe(source.config)
        kind, family = architecture.kind, architecture.family
        foreseen = (precision, "") if precision else foreseen_precision(source)
        builds = [foreseen[0]] if foreseen else ["int8", "source"]
    download = 0 if installed else hub.bytes_to_fetch(source, entry.download)
    disk = 0 if installed else download + sum(build_bytes(source, build) for build in builds)
    peak: Precision = "source" if not installed and _converts_in_float32(source) else builds[0]
    return InstallPlan(
        source.name,
        source.revision,
        kind,
        family,
        source.licence,
        download,
        disk,
        sizes.memory_needed(source.parameters, peak),
        disk <= sizes.free_disk(entry.folder),
        sizes.fits(source.parameters, peak),
        installed,
    )


def _converts_in_float32(source: ModelSource) -> bool:
    return source.layout == "safetensors" and describe(source.config).converts_in_float32


def require_memory(source: ModelSource) -> None:
    """Refuses only the hopeless: even on its way to a GPU, a model passes through main memory at int8."""
    is_wide = _converts_in_float32(source)
    if source.parameters * (4 if is_wide else 1) > (memory := sizes.total_memory()):
        needed = sizes.format_bytes(sizes.memory_needed(source.parameters, "source" if is_wide else "int8"))
        raise WordlatheError(
            f"{source.name} needs about {needed} of memory{' to be converted' if is_wide else ''}, "
            f"and this computer has {sizes.format_bytes(memory)}.",
            "Choose a smaller model; `wordlathe models catalogue` shows which fit.",
        )

"""Changing one entry of the library. The caller holds its lock."""

import shutil
from dataclasses import asdict
from importlib.util import find_spec

from wordlathe_engine.child import run_in_child
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models import hub, sizes
from wordlathe_engine.models.builds import adopt_preconverted, convert_checkpoint
from wordlathe_engine.models.convert import RECIPE_VERSION, Quality
from wordlathe_engine.models.judging import compare_quality
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.manifest import Build, Manifest, Verdict
from wordlathe_engine.models.model import Model, Precision
from wordlathe_engine.models.plan import (
    build_bytes,
    can_check,
    foreseen_precision,
    known_precision,
    require_memory,
)
from wordlathe_engine.models.source import ModelSource
from wordlathe_engine.progress import Cancel, Progress, Work

_ONLY_INT8 = (
    "This model exists only in int8, so wider compute types expand those weights and gain no accuracy."
)
_STOCK_INT8 = (
    "This model came in CTranslate2 format, so it is reduced to int8 as it loads, with no quality check."
)
_RISKY_INT8 = "int8 may harm this model's answers; Auto uses the source weights."
_UNCHECKED = "Using int8 unchecked: the quality check needs the original weights, which are no longer here."


def ready_model(entry: LibraryEntry, manifest: Manifest, wanted: Precision | None) -> Model | None:
    """The installed model that answers this request, if there is one."""
    builds, note = usable_builds(entry, manifest), ""
    if not builds:
        return None
    if manifest.source.layout != "safetensors":
        precision = next(iter(builds))
        if wanted and wanted != precision:
            note = _ONLY_INT8 if precision == "int8" else _STOCK_INT8
    elif wanted:
        precision, note = wanted, _RISKY_INT8 if (wanted, manifest.auto) == ("int8", "source") else ""
    elif manifest.auto in builds or manifest.source.on_disk:
        if manifest.auto is None:
            return None
        precision, note = manifest.auto, manifest.note
    elif "source" in builds:  # Auto never goes back to the network for a model that works.
        precision = "source"
    else:
        precision, note = "int8", _UNCHECKED if manifest.auto is None else _lacks_source(manifest)
    if (build := builds.get(precision)) is None:
        return None
    return Model(
        manifest.source.name,
        manifest.source.revision,
        build.kind,
        entry.folder / build.folder,
        precision,
        build.context_length,
        build.cache_bytes_per_token,
        build.float16_safe,
        note,
        build.source_language,
        build.target_language,
        build.target_prefix,
    )


def _lacks_source(manifest: Manifest) -> str:
    return (
        "Using int8 although it may harm this model's answers, since the source weights are not installed. "
        f"Fetch them with `wordlathe models pull --precision source {manifest.source.name}`."
    )


def needs_judging(manifest: Manifest, backend: str | None) -> bool:
    """Whether Auto's verdict on int8 might be another on this back end, and can be had without a download."""
    verdict = manifest.quality
    if not (verdict and backend and verdict.backend != backend and manifest.source.on_disk):
        return False
    is_decoder = any(build.kind == "decoder" for build in manifest.builds.values())
    may_differ = is_decoder and verdict.acceptable == (verdict.backend == "step")
    return may_differ and bool(manifest.other_quality or can_check(manifest.source))


def usable_builds(entry: LibraryEntry, manifest: Manifest) -> dict[Precision, Build]:
    """A build by an older recipe is made again if the originals are at hand; otherwise it serves on."""
    builds = entry.whole_builds(manifest)
    if manifest.source.layout != "safetensors" or not manifest.source.on_disk:
        return builds
    return {precision: build for precision, build in builds.items() if _is_up_to_date(build)}


def _is_up_to_date(build: Build) -> bool:
    return build.recipe is None or build.recipe >= RECIPE_VERSION


class Installer:
    def __init__(
        self, entry: LibraryEntry, manifest: Manifest, source: ModelSource, fetch: bool, cancel: Cancel
    ) -> None:
        """`source` is the manifest's, with the latest word on where its files are."""
        self._entry, self._manifest = entry, manifest
        self._fetch, self._cancel = fetch, cancel
        self._backend = "step" if find_spec("onnxruntime") else "ctranslate2"
        self._verified = source.repository is None  # A kept download may have been damaged since.
        self._source = manifest.source if self._verified else hub.with_downloads(source, entry.download)

    def install(self, wanted: Precision | None, backend: str | None) -> Work[Model]:
        """`backend` is the one that will run it, where that is known."""
        self._backend = backend or self._backend
        if wanted is None and needs_judging(self._manifest, backend):
            yield from self._judge_again()
        if not ready_model(self._entry, self._manifest, wanted):  # Another process may have been quicker.
            require_memory(self._source)
            yield from self._convert(wanted) if self._source.layout == "safetensors" else self._adopt()
        self._entry.write(self._manifest)
        if (model := ready_model(self._entry, self._manifest, wanted)) is None:
            raise WordlatheError(f"{self._source.name} changed while it was being installed.", "Try again.")
        return model

    def check_quality(self) -> Work[Quality]:
        kept = set(self._entry.whole_builds(self._manifest))
        builds = yield from self._build("int8", "source")
        quality = yield from self._compare(builds)
        self._keep(builds, {*kept, self._manifest.auto})
        self._entry.write(self._manifest)
        return quality

    def _judge_again(self) -> Work[None]:
        if self._manifest.other_quality:
            self._follow(self._manifest.other_quality)
            return
        try:
            yield from self.check_quality()
        except Cancelled:
            raise
        except WordlatheError:  # Such as a full disk. The earlier verdict stands, and the model still loads.
            return

    def _adopt(self) -> Work[None]:
        yield from self._gather("int8")
        precision, build = yield from adopt_preconverted(self._entry, self._source, self._cancel)
        self._manifest.builds, self._manifest.auto = {precision: build}, precision
        self._entry.write(self._manifest)
        shutil.rmtree(self._entry.download, ignore_errors=True)  # The build holds the same files.

    def _convert(self, wanted: Precision | None) -> Work[None]:
        manifest = self._manifest
        if not all(map(_is_up_to_date, manifest.builds.values())):
            # What was measured of an older recipe says nothing of this one.
            manifest.auto, manifest.note, manifest.quality, manifest.other_quality = None, "", None, None
        kept = set(self._entry.whole_builds(manifest))
        choose = known_precision if wanted else foreseen_precision
        if manifest.auto is None and (choice := choose(self._source)):
            manifest.auto, manifest.note = choice
        if precision := wanted or manifest.auto:
            self._keep((yield from self._build(precision)), {precision})
            return
        builds = yield from self._build("int8", "source")
        try:
            yield from self._compare(builds)
        except Cancelled:
            raise
        except WordlatheError as error:
            manifest.auto = "source"
            manifest.note = (
                f"Using the source weights, since int8 could not be checked. {error.cause} "
                "Run `wordlathe models check` to try again."
            )
        self._keep(builds, {*kept, manifest.auto})

    def _compare(self, builds: dict[Precision, Build]) -> Work[Quality]:
        yield Progress("Checking quality")
        folders = [self._entry.folder / builds[precision].folder for precision in ("int8", "source")]
        quality = yield from run_in_child(compare_quality, *folders, self._backend, cancel=self._cancel)
        self._follow(Verdict(quality.acceptable, quality.summary, asdict(quality), self._backend))
        return quality

    def _follow(self, verdict: Verdict) -> None:
        manifest = self._manifest
        if manifest.quality and manifest.quality.backend != verdict.backend:
            manifest.other_quality = manifest.quality
        manifest.quality = verdict
        if verdict.acceptable:
            manifest.auto, manifest.note = "int8", ""
        else:
            manifest.auto, manifest.note = "source", f"Using the source weights. {verdict.summary}"

    def _keep(self, builds: dict[Precision, Build], precisions: set[Precision | None]) -> None:
        self._manifest.builds = usable_builds(self._entry, self._manifest) | {
            precision: build for precision, build in builds.items() if precision in precisions
        }

    def _build(self, *precisions: Precision) -> Work[dict[Precision, Build]]:
        whole = self._entry.whole_builds(self._manifest)
        builds = {key: whole[key] for key in precisions if key in whole and _is_up_to_date(whole[key])}
        if missing := [precision for precision in precisions if precision not in builds]:
            yield from self._gather(*missing)
        for precision in missing:
            builds[precision] = yield from convert_checkpoint(
                self._entry, self._source, precision, self._cancel
            )
        return builds

    def _gather(self, *precisions: Precision) -> Work[None]:
        """Have every original file on disk, after making sure of room for them and for the builds."""
        entry, source = self._entry, self._source
        if not source.on_disk and not self._fetch:
            raise hub.not_here(source.name)
        if source.repository:
            hub.drop_other_downloads(source, entry.download)
        needed = hub.bytes_to_fetch(source, entry.download) + sum(
            build_bytes(source, key) for key in precisions
        )
        sizes.require_disk(source.name, needed, entry.folder.parent)
        if not self._manifest.builds:  # So that an interrupted install can be seen, resumed and removed.
            entry.write(self._manifest)
        if not self._verified:
            self._source = yield from hub.download(source, entry.download, self._fetch, self._cancel)
            self._manifest.source, self._verified = self._source, True


def require_checkable(source: ModelSource) -> None:
    if source.layout != "safetensors":
        raise WordlatheError(
            f"{source.name} came in CTranslate2 format, so there are no source weights to compare it with.",
            "Install the original model and check that.",
        )
    if not can_check(source):
        needed = sizes.format_bytes(sizes.memory_needed_for_check(source.parameters))
        raise WordlatheError(
            f"Checking {source.name} needs about {needed} of memory, and "
            f"{sizes.format_bytes(sizes.available_memory())} is free.",
            "Unload the model, close other programs and try again.",
        )

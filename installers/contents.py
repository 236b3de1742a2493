"""What goes into the frozen folder, and what stays out."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePath

from installers.linux.package import is_carried
from wordlathe_app.licences import direct_requirements

Entry = tuple[str, str, str]
"""PyInstaller's: the path in the folder, the path it is copied from (or a link's target), and its kind."""

OWN_PACKAGES = ("wordlathe_app", "wordlathe_engine", "wordlathe_resources")
# The engine's data are the stubs from which its packages read their public names.
PACKAGES_WITH_DATA = (
    "wordlathe_engine",
    "wordlathe_resources",
    "ziamath",
    "ziafont",
    "latex2mathml",
    "sacremoses",
)
IMPORTED_BY_NAME = [
    *("uvicorn.loops.asyncio", "uvicorn.protocols.http.h11_impl", "uvicorn.lifespan.off"),
    *("anyio._backends._asyncio", "socksio", "ziamath.fonts", "ziafont.fonts"),
]
UNUSED_MODULES = [
    *("torch", "transformers", "ctranslate2.converters"),
    *("hf_xet", "fsspec", "huggingface_hub.cli"),  # Models are streamed over plain HTTP.
    *("tkinter", "readline", "curses", "dbm", "setuptools", "pkg_resources", "_distutils_hack"),
    *("PySide6.QtNetwork", "PySide6.QtDBus", "PySide6.QtOpenGL"),
    *("lxml.objectify", "lxml.isoschematron", "numpy.f2py"),
    *("onnxruntime.transformers", "onnxruntime.quantization", "onnxruntime.tools", "llguidance.cli"),
]
# These would import Qt and multiprocessing into every command and child. Qt finds its plugins without help.
UNUSED_HOOKS = ("pyi_rth_pyside6", "pyi_rth_multiprocessing")

_NEWER_IN_PYTHON = re.compile(r"lib(ssl|crypto|expat|mpdec)\.so")
_QT_LIBRARY = re.compile(r"(?:^|/)(?:libQt6|Qt6|Qt)([A-Za-z0-9]+)(?:\.so\.6|\.dll|\.framework|$)")
_QT_LIBRARIES = {"Core", "Gui", "Widgets", "Svg", "DBus", "XcbQpa", "WaylandClient"}
_QT_PLUGIN = re.compile(r"PySide6/(?:Qt/)?plugins/.*/(?:lib)?([^/.]+)\.")
_QT_PLUGINS = {
    *("qxcb", "qwayland", "qwindows", "qcocoa", "qoffscreen"),
    *("xdg-shell", "adwaita", "bradient"),  # Wayland's windows and their frames.
    *("qgtk3", "qxdgdesktopportal"),  # The desktop's file dialogs and dark mode.
    *("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    *("qsvg", "qsvgicon", "qico"),
}
# Qt's own translations, software OpenGL, a cuDNN stub that text models never call, and a second copy of ONNX
# Runtime, which is for programs in C.
_UNUSED_FILE = re.compile(
    r"PySide6/(Qt/)?translations/|opengl32sw\.dll|cudnn64_\d+\.dll|(^|/)(libonnxruntime\.|onnxruntime\.dll)"
)


def choose(entries: list[Entry]) -> list[Entry]:
    files = [entry for entry in entries if entry[2] != "SYMLINK"]
    kept = []
    for entry in files:
        if own := _pythons_own(entry):
            kept.append(own)
        elif _is_wanted(entry):
            kept.append(entry)
    dropped = {PurePath(name) for name, _, _ in files} - {PurePath(name) for name, _, _ in kept}
    links = [entry for entry in entries if entry[2] == "SYMLINK" and _is_wanted(entry)]
    return kept + [link for link in links if PurePath(link[0]).parent / link[1] not in dropped]


def cublas() -> list[Entry]:
    """Empty without the `cuda` extra. The runner looks for these where the wheel has them."""
    return [
        (str(file), str(file.locate()), "BINARY")
        for distribution in metadata.distributions(name="nvidia-cublas-cu12")
        for file in distribution.files or ()
        if re.fullmatch(r"libcublas(Lt)?\.so\.\d+|cublas(Lt)?64_\d+\.dll", file.name)
    ]


def versions() -> list[Entry]:
    """For `wordlathe doctor`. The rest of a .dist-info folder is of no use."""
    return [
        (str(file), str(file.locate()), "DATA")
        for distribution in direct_requirements(metadata.distribution("wordlathe"))
        for file in distribution.files or ()
        if file.match("*.dist-info/METADATA")
    ]


def refuse_missing_imports(warnings: str) -> None:
    """Catches a library that the code imports when first needed but that pyproject.toml does not list."""
    if missing := list(_missing_imports(warnings)):
        raise SystemExit(f"Wordlathe imports modules that the build lacks: {', '.join(missing)}.")


def _missing_imports(warnings: str) -> Iterable[str]:
    for module, importers in re.findall(r"module named '?([\w.]+)'? - imported by (.*)", warnings):
        is_ours = any(importer.startswith(OWN_PACKAGES) for importer in importers.split())
        # A dotted name is usually a class or function that a package provides lazily.
        if is_ours and (module in UNUSED_MODULES or not ("." in module or module in sys.stdlib_module_names)):
            yield module


def _is_wanted(entry: Entry) -> bool:
    name, source = PurePath(entry[0]).as_posix(), Path(entry[1])
    if plugin := _QT_PLUGIN.match(name):
        return plugin[1] in _QT_PLUGINS
    if library := _QT_LIBRARY.search(name):
        return library[1] in _QT_LIBRARIES
    if entry[2] == "BINARY" and _is_from_system(source):
        return name.startswith("libpython") or is_carried(name)
    return not _UNUSED_FILE.search(name)


def _pythons_own(entry: Entry) -> Entry | None:
    """Some builds of Python, such as conda's, bring these in versions that a desktop does not have yet.

    PyInstaller may have come upon the system's copy first, through Qt.
    """
    name, _, kind = entry
    own = Path(sys.base_prefix, "lib", name)
    return (name, str(own), kind) if _NEWER_IN_PYTHON.match(name) and own.exists() else None


def _is_from_system(source: Path) -> bool:
    homes = (Path(sys.prefix), Path(sys.base_prefix) / "lib" / f"python3.{sys.version_info.minor}")
    return sys.platform == "linux" and source.is_absolute() and not any(map(source.is_relative_to, homes))

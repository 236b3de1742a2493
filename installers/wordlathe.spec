# PyInstaller runs this in the environment that `python -m installers.build` makes.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from installers import contents, icons, notices
from installers.project import LICENCES, ROOT, Build
from wordlathe_app.licences import SHIPPED

build = Build()
icons.write_all(build.extras)

analysis = Analysis(
    [str(ROOT / "app/wordlathe_app/frozen.py")],
    # Pages, commands and much of the engine are imported by name.
    hiddenimports=[
        module
        for package in contents.OWN_PACKAGES
        for module in collect_submodules(package, lambda name: not name.endswith("__main__"), on_error="raise")
    ]
    + contents.IMPORTED_BY_NAME,
    datas=[file for package in contents.PACKAGES_WITH_DATA for file in collect_data_files(package)],
    excludes=contents.UNUSED_MODULES,
    # python-docx finds its templates through paths such as parts/../templates, so its folders must exist.
    module_collection_mode={"docx": "pyz+py"},
)
contents.refuse_missing_imports(Path(workpath, "warn-wordlathe.txt").read_text(encoding="utf-8"))
scripts = [entry for entry in analysis.scripts if entry[0] not in contents.UNUSED_HOOKS]
files = contents.choose([*analysis.binaries, *analysis.datas]) + contents.cublas() + contents.versions()
notices.write([Path(source) for _, source, _ in (*analysis.pure, *files) if source], build.extras)
files.append((f"wordlathe_resources/{SHIPPED}", str(build.extras / SHIPPED), "DATA"))
files.append((LICENCES, str(build.extras / LICENCES), "DATA"))
archive = PYZ(analysis.pure)


def program(name, **settings):
    # UTF-8 mode, or a session with no locale could not open a folder whose name is not ASCII.
    options = [("X utf8", None, "OPTION")]
    return EXE(archive, scripts, options, name=name, exclude_binaries=True, upx=False, **settings)


if sys.platform == "win32":
    from installers.windows.package import WINDOWED, program_settings

    programs = [
        program("wordlathe", console=True, **program_settings(build)),
        program(WINDOWED, console=False, **program_settings(build)),
    ]
elif sys.platform == "darwin":
    from installers.macos.package import bundle_settings, program_settings

    programs = [program("wordlathe", console=False, **program_settings())]
else:
    from installers.linux.package import tidy_libraries

    programs = [program("wordlathe")]

folder = COLLECT(*programs, files, name="wordlathe", upx=False)
if sys.platform == "darwin":
    BUNDLE(folder, **bundle_settings(build))
elif sys.platform == "linux":
    tidy_libraries(build.frozen, files)

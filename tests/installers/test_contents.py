import sys
from importlib import metadata

import pytest

from installers import contents, notices
from installers.project import PROJECT


def kept(entries):
    return [name for name, _, _ in contents.choose(entries)]


@pytest.mark.parametrize(
    ("wanted", "unwanted"),
    [
        ("PySide6/Qt/lib/libQt6Gui.so.6", "PySide6/Qt/lib/libQt6Quick.so.6"),
        ("PySide6/Qt6Svg.dll", "PySide6/Qt6Network.dll"),
        (
            "PySide6/Qt/lib/QtCore.framework/Versions/A/QtCore",
            "PySide6/Qt/lib/QtQml.framework/Versions/A/QtQml",
        ),
        ("PySide6/Qt/plugins/platforms/libqwayland.so", "PySide6/Qt/plugins/platforms/libqvnc.so"),
        ("PySide6/plugins/platforms/qwindows.dll", "PySide6/plugins/imageformats/qpdf.dll"),
        ("PySide6/Qt/plugins/platforms/libqcocoa.dylib", "PySide6/Qt/translations/qt_de.qm"),
        ("PySide6/QtWidgets.pyd", "PySide6/opengl32sw.dll"),
    ],
)
def test_only_the_parts_of_qt_in_use_are_kept(wanted, unwanted):
    assert kept([(name, f"{sys.prefix}/{name}", "BINARY") for name in (wanted, unwanted)]) == [wanted]


@pytest.mark.skipif(sys.platform != "linux", reason="about Linux's libraries")
def test_the_desktops_own_libraries_are_left_to_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    names = ["libstdc++.so.6", "libGL.so.1", "libssl.so.3", "libxcb-cursor.so.0", "libpython3.14.so.1.0"]
    assert kept([(name, f"/usr/lib/{name}", "BINARY") for name in names]) == names[-2:]


@pytest.mark.skipif(sys.platform != "linux", reason="about Linux's libraries")
def test_what_a_python_brought_for_its_own_modules_goes_along_with_its_licence(tmp_path, monkeypatch):
    names = ["libstdc++.so.6", "libssl.so.3", "libmpdec.so.4"]
    (lib := tmp_path / "lib").mkdir()
    for name in names:
        (lib / name).touch()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "base_prefix", str(tmp_path))
        chosen = contents.choose([(name, f"/usr/lib/{name}", "BINARY") for name in names])
    assert chosen == [(name, str(lib / name), "BINARY") for name in names[1:]]
    found = {notice.name for notice in notices.collect(lib / name for name in names[1:])}
    assert {"OpenSSL", "mpdecimal", "Expat"} & found == {"OpenSSL", "mpdecimal"}


def test_no_link_is_left_dangling():
    entries = [("PySide6/opengl32sw.dll", "", "DATA"), ("link", "PySide6/opengl32sw.dll", "SYMLINK")]
    assert kept(entries) == []


@pytest.mark.parametrize(
    "line",
    [
        "missing module named odfpy - imported by other (optional), wordlathe_engine.documents (delayed)",
        "excluded module named PySide6.QtNetwork - imported by wordlathe_app.desktop.window (top-level)",
    ],
)
def test_an_import_that_the_build_lacks_stops_it(line):
    with pytest.raises(SystemExit, match=line.split()[3]):
        contents.refuse_missing_imports(line)
    contents.refuse_missing_imports(line.replace("wordlathe_", "a_library_"))


def files_of(*names):
    return [file.locate() for name in names for file in metadata.distribution(name).files]


def test_notices_cover_what_is_frozen_and_what_is_compiled_into_it():
    found = {notice.name: notice for notice in notices.collect(files_of("ctranslate2", "PySide6_Essentials"))}
    assert (
        "OpenNMT" in found["ctranslate2"].text and "Permission is hereby granted" in found["ctranslate2"].text
    )
    assert "LESSER GENERAL PUBLIC LICENSE" in found["PySide6_Essentials"].text
    assert "PYTHON SOFTWARE FOUNDATION" in found["Python"].text
    assert any("spdlog" in name for name in found)
    assert not {"pytest", "sentencepiece"} & set(found)


def test_every_dependency_has_a_licence_text():
    names = [
        distribution.name for distribution in contents.direct_requirements(metadata.distribution("wordlathe"))
    ]
    assert len(names) > len(PROJECT["dependencies"]) / 2
    assert set(names) <= {notice.name for notice in notices.collect(files_of(*names)) if notice.text}


def test_a_library_with_no_licence_text_stops_the_build(tmp_path, monkeypatch):
    (info := tmp_path / "bare-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: bare\nVersion: 1\n")
    (info / "RECORD").write_text("bare.py,,\n")
    (tmp_path / "bare.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SystemExit, match="No licence text for bare"):
        notices.collect([tmp_path / "bare.py"])

"""Each system's packaging, around a stand-in program. installers/linux/check.sh tries the real one."""

import os
import plistlib
import re
import shutil
import struct
import subprocess
import sys
import tarfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from PySide6.QtGui import QImageReader

import wordlathe_engine.version
from installers.build import write_checksums
from installers.linux import package as linux
from installers.macos import package as macos
from installers.project import PROJECT, ROOT, VERSION, output_of
from installers.windows import package as windows

WORKFLOW = ROOT / ".github/workflows/release.yml"


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {', '.join(tools)}")


def test_packages_take_the_engines_version():
    assert wordlathe_engine.version.__version__ == VERSION


@needs("dpkg")
def test_dpkg_sorts_versions_as_pip_does():
    versions = map(linux.debian_version, ["1.2.0.dev1", "1.2.0a1", "1.2.0b2", "1.2.0rc1", "1.2.0", "1.10"])
    for older, newer in pairwise(versions):
        assert subprocess.run(["dpkg", "--compare-versions", older, "lt", newer]).returncode == 0


@pytest.mark.parametrize("version", ["1.2", "1.2.0", "1.2.0rc3", "1.2.0.dev4"])
def test_windows_gets_four_numbers(version):
    assert windows.version_numbers(version) == (1, 2, 0, 0)


@needs("sha256sum")
def test_checksums_catch_a_damaged_download(tmp_path):
    (package := tmp_path / "a.deb").write_bytes(b"whole")
    write_checksums([package])
    assert output_of("sha256sum", "--check", "a.deb.sha256", cwd=tmp_path).startswith("a.deb")
    package.write_bytes(b"part")
    with pytest.raises(subprocess.CalledProcessError):
        output_of("sha256sum", "--check", "a.deb.sha256", cwd=tmp_path)


@pytest.mark.parametrize(("suffix", "smallest", "largest"), [("ico", 16, 256), ("icns", 32, 1024)])
def test_icons_hold_every_size(build, qapp, suffix, smallest, largest):
    reader, images = QImageReader(str(build.extras / f"wordlathe.{suffix}")), []
    for index in range(reader.imageCount()):
        reader.jumpToImage(index)
        images.append(reader.read())
    widths = sorted(image.width() for image in images)
    assert (widths[0], widths[-1]) == (smallest, largest)
    assert all(image.pixelColor(image.rect().center()).alpha() == 255 for image in images)


@needs("dpkg-deb", "dpkg-shlibdeps", "xz")
class TestLinux:
    @pytest.fixture(autouse=True)
    def program(self, build):
        shutil.copy(shutil.which("true"), build.frozen / "wordlathe")
        (build.frozen / "_internal/private").touch(mode=0o600)

    def test_the_deb_has_what_a_desktop_needs(self, build):
        deb, _ = linux.package(build)
        listing = output_of("dpkg-deb", "--contents", deb)
        for part in ("bin/wordlathe -> ", "wordlathe.desktop", "metainfo.xml", "256x256/", "/copyright"):
            assert part in listing
        assert all(line[7] == "r" and "root/root" in line for line in listing.splitlines())
        assert output_of("dpkg-deb", "--field", deb, "Version") == linux.debian_version(VERSION)
        assert "libc6 (>=" in output_of("dpkg-deb", "--field", deb, "Depends")

    def test_the_archive_unpacks_into_one_folder(self, build):
        with tarfile.open(linux.package(build)[1]) as archive:
            assert {name.partition("/")[0] for name in archive.getnames()} == {f"wordlathe-{VERSION}"}
            assert archive.getmember(f"wordlathe-{VERSION}/wordlathe").mode == 0o755

    def test_only_the_cuda_flavour_may_pass_the_size_limit(self, build, monkeypatch):
        monkeypatch.setattr(linux, "LIMIT_MB", 0)
        with pytest.raises(SystemExit, match="over the limit"):
            linux.package(build)
        deb, _ = linux.package(replace(build, cuda=True))
        assert output_of("dpkg-deb", "--show", "--showformat=${Package} ${Replaces}", deb).split() == [
            "wordlathe-cuda",
            "wordlathe",
        ]


@needs("makensis")
def test_the_windows_installer_compiles_and_asks_for_no_rights(build):
    (build.frozen / "wordlathe.exe").write_bytes(b"program")
    (installer,) = windows.package(build)
    content = installer.read_bytes()
    assert content[struct.unpack_from("<I", content, 0x3C)[0] :].startswith(b"PE\0\0")
    assert b'level="asInvoker"' in content


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
class TestMacos:
    """Apple's tools are replaced by scripts that note how they were called."""

    @pytest.fixture
    def calls(self, tmp_path, monkeypatch):
        log = tmp_path / "calls"
        for tool in macos.TOOLS:
            answer = '{\\"id\\": 7, \\"status\\": \\"$VERDICT\\"}'
            (tmp_path / tool).write_text(f'#!/bin/sh\necho "{tool} $1" >>"{log}"\necho "{answer}"\n')
            (tmp_path / tool).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("VERDICT", "Accepted")
        monkeypatch.setenv(macos.IDENTITY, "Developer ID Application")
        monkeypatch.setenv(macos.NOTARY_PROFILE, "profile")
        return lambda: [call for call in log.read_text().splitlines() if not call.startswith("ditto")]

    def test_with_credentials_the_app_and_the_image_are_notarised(self, build, calls):
        macos.package(build)
        notarise = ["xcrun notarytool", "xcrun stapler"]
        assert calls() == ["codesign --verify", *notarise, "hdiutil create", "codesign --sign", *notarise]
        assert plistlib.loads(Path(macos.program_settings()["entitlements_file"]).read_bytes())

    def test_without_them_there_is_still_an_image(self, build, calls, monkeypatch):
        for name in (macos.IDENTITY, macos.NOTARY_PROFILE):
            monkeypatch.setenv(name, "")  # As a workflow passes a secret that is not set.
        macos.package(build)
        assert calls() == ["codesign --verify", "hdiutil create"]
        assert macos.program_settings() == {}

    def test_a_refusal_stops_the_build(self, build, calls, monkeypatch):
        monkeypatch.setenv("VERDICT", "Invalid")
        with pytest.raises(SystemExit, match="notarytool log 7"):
            macos.package(build)
        assert "hdiutil create" not in calls()


def test_one_python_is_required_used_and_built_with():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"] == f">={version}"
    assert [line.split()[-1] for line in PROJECT["classifiers"] if "Python :: 3." in line] == [version]
    assert f"image: python:{version}-" in WORKFLOW.read_text()


def test_the_workflows_jobs_have_their_own_names():
    jobs = re.findall(r"^  (\w+):$", WORKFLOW.read_text().partition("\njobs:")[2], re.MULTILINE)
    assert sorted(jobs) == ["linux", "macos", "release", "tests", "wheel", "windows"]

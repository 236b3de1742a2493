"""The .app in a disk image, signed and notarised when the environment holds credentials."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

from installers.project import APP_ID, LICENCES, VERSION, Build, run

TOOLS = ("codesign", "ditto", "hdiutil", "xcrun")
IDENTITY = "MACOS_SIGNING_IDENTITY"
NOTARY_PROFILE = "MACOS_NOTARY_PROFILE"
_APP = "Wordlathe.app"


def package(build: Build) -> list[Path]:
    identity, profile = os.environ.get(IDENTITY), os.environ.get(NOTARY_PROFILE)
    if profile and not identity:
        raise SystemExit(f"Apple notarises only signed apps. Set {IDENTITY} too.")
    stage = build.folder / "dmg"
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    run("ditto", build.frozen.with_name(_APP), stage / _APP)
    run("codesign", "--verify", "--deep", "--strict", stage / _APP)
    if profile:  # The app gets a ticket of its own, so that it opens offline once it has left the image.
        upload = build.folder / "notarise.zip"
        run("ditto", "-c", "-k", "--keepParent", stage / _APP, upload)
        _notarise(upload, profile, staple=stage / _APP)
    (stage / "Applications").symlink_to("/Applications")
    shutil.copyfile(build.extras / LICENCES, stage / LICENCES)
    image = build.output / f"{build.name}-{VERSION}-macos-{platform.machine()}.dmg"
    compression = "UDZO" if build.quick else "ULMO"
    run(
        "hdiutil",
        "create",
        "-ov",
        "-volname",
        "Wordlathe",
        "-format",
        compression,
        "-srcfolder",
        stage,
        image,
    )
    if identity:
        run("codesign", "--sign", identity, "--timestamp", image)
    if profile:
        _notarise(image, profile, staple=image)
    return [image]


def program_settings() -> dict[str, Any]:
    """PyInstaller signs every library and the bundle: with the hardened runtime, or else ad hoc."""
    if identity := os.environ.get(IDENTITY):
        entitlements = Path(__file__).with_name("entitlements.plist")
        return {"codesign_identity": identity, "entitlements_file": str(entitlements)}
    return {}


def bundle_settings(build: Build) -> dict[str, Any]:
    return {
        "name": _APP,
        "icon": str(build.extras / "wordlathe.icns"),
        "bundle_identifier": APP_ID,
        "version": VERSION,
        "info_plist": {
            "CFBundleVersion": VERSION,
            "LSApplicationCategoryType": "public.app-category.productivity",
            "LSMinimumSystemVersion": "14.0",  # Qt's.
            "NSHighResolutionCapable": True,
            "NSPrincipalClass": "NSApplication",
        },
    }


def _notarise(upload: Path, profile: str, staple: Path) -> None:
    """notarytool can succeed in delivering a refusal, so its answer is read."""
    command = ["xcrun", "notarytool", "submit", str(upload), "--keychain-profile", profile, "--wait"]
    answer = json.loads(subprocess.check_output([*command, "--output-format", "json"]))
    if answer["status"] != "Accepted":
        raise SystemExit(f"Apple refused {upload.name}. `xcrun notarytool log {answer['id']}` says why.")
    run("xcrun", "stapler", "staple", staple)

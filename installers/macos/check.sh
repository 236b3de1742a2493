#!/usr/bin/env bash
# On macOS: drag the app out of the disk image in dist/, as a user would, and smoke-test it.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
app="$work/程序 é/Wordlathe.app"
hdiutil attach -quiet -nobrowse -readonly -mountpoint "$work/image" dist/*.dmg
ditto "$work/image/Wordlathe.app" "$app"
hdiutil detach -quiet -force "$work/image"

codesign --verify --deep --strict "$app"
if [ -n "${MACOS_NOTARY_PROFILE-}" ]; then
  spctl --assess --type execute "$app"
fi
build/env/bin/python -m installers.smoke "$app/Contents/MacOS/wordlathe"

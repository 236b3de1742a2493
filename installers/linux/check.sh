#!/usr/bin/env bash
# As root on Debian or Ubuntu: build the Linux packages, lint them, and smoke-test them as an ordinary user
# in a minimal Debian 12 that has no Python.
#
#   check.sh [--quick] [--cuda]   build with these flags first
#   check.sh --built              check what is in dist/
set -euo pipefail
cd "$(dirname "$0")/../.."
export DEBIAN_FRONTEND=noninteractive
umask 022

tools=(appstream binutils desktop-file-utils dpkg-dev mmdebstrap debian-archive-keyring openbox patchelf
  xauth xdotool xvfb xz-utils
  # What Qt links to, so that the build can name the package of each library.
  libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libwayland-client0 libwayland-cursor0 libx11-xcb1
  libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 libxcb-shape0 libxcb-sync1 libxcb-xfixes0
  libxkbcommon-x11-0)
step() { echo "[${SECONDS} s] $*"; }
fail() { echo "$*" >&2; exit 1; }
quietly() { local log; log=$("$@" 2>&1) || fail "$log"; }

if [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "${tools[@]}" 2>&1 | sort -u)" != installed ]; then
  step "Installing tools"
  quietly apt-get update
  quietly apt-get install --yes --no-install-recommends "${tools[@]}"
fi

work=$(mktemp -d /tmp/wordlathe-check.XXXXXX)
chmod 755 "$work"
root=$work/root
shared=$work/shared
mkdir "$shared"
# shellcheck disable=SC2046  # One word for each job.
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf --one-file-system "$work"' EXIT

# Its mounts are in a namespace of their own, so none can outlive it.
unshare --mount mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io bookworm "$root" &
bootstrap=$!
name=wordlathe
[[ " $* " != *" --cuda "* ]] || name=wordlathe-cuda
if [ "${1-}" != --built ]; then
  step "Building"
  "${PYTHON:-python3}" -m installers.build "$@"
fi
wait "$bootstrap"
python=$PWD/build/env/bin/python
version=$("$python" -c "from installers.project import VERSION; print(VERSION)")
(cd dist && sha256sum --quiet --check "$name"[-_]"$version"[-_]*.sha256)
cp dist/"${name}_$version"_*.deb "$shared/package.deb"

step "Installing the .deb"
as_root=("$PWD/installers/linux/enter.sh" "$root" "$shared" root)
as_user=("$PWD/installers/linux/enter.sh" "$root" "$shared" tester)
"${as_root[@]}" useradd --create-home tester
quietly "${as_root[@]}" apt-get update
quietly "${as_root[@]}" apt-get install --yes --no-install-recommends "$shared/package.deb"
! compgen -G "$root/usr/bin/python*" || fail "The package brought in Python."
[ -z "$("${as_root[@]}" dpkg --verify "$name")" ] || fail "The installed files differ from the package's list."
desktop-file-validate "$root/usr/share/applications/wordlathe.desktop"
quietly appstreamcli validate --no-net "$root"/usr/share/metainfo/*.Wordlathe.metainfo.xml
[ -z "${SSL_CERT_FILE-}" ] || install -D --mode=644 "$SSL_CERT_FILE" "$root$SSL_CERT_FILE"

Xvfb -displayfd 3 -screen 0 1280x720x24 -nolisten tcp -noreset 3>"$work/display" 2>/dev/null &
timeout 60 sh -c "until [ -s '$work/display' ]; do sleep 0.1; done"
DISPLAY=:$(cat "$work/display")
export DISPLAY
unset WAYLAND_DISPLAY
openbox >/dev/null 2>&1 &

step "Testing the .deb"
"$python" -m installers.smoke --folder "$shared/deb" "${as_user[@]}" wordlathe
"$python" -m installers.linux.launch --times 1 "${as_user[@]}" wordlathe
mkdir -p build/screenshots
cp "$shared"/deb/*/*.png build/screenshots

step "Removing the .deb"
data=$root/home/tester/.local/share/wordlathe
before=$(find "$data" -type f -exec sha256sum {} +)
quietly "${as_root[@]}" apt-get purge --yes "$name"
[ -z "$(find "$root/usr" "$root/etc" -iname '*wordlathe*')" ] || fail "The package left files behind."
if [ -z "$before" ] || ! sha256sum --quiet --check <<<"$before"; then fail "The user's data was not kept."; fi

step "Testing the portable archive"
mkdir "$shared/程序 é"
tar --extract --file dist/"$name-$version"-linux-*.tar.xz --directory "$shared/程序 é" --strip-components=1
"$python" -m installers.smoke --window-only --folder "$shared/portable" "${as_user[@]}" "$shared/程序 é/wordlathe"
step "The Linux packages passed."

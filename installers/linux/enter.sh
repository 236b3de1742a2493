#!/usr/bin/env bash
# enter.sh ROOT SHARED USER COMMAND...
# Runs COMMAND as USER inside ROOT, where the folder SHARED has the same path as outside.
set -euo pipefail
root=$1 shared=$2 user=$3
if [ -z "${HAS_OWN_MOUNTS-}" ]; then
  HAS_OWN_MOUNTS=1 exec unshare --mount "$0" "$@"
fi
shift 3
mkdir -p "$root$shared" "$root/tmp/.X11-unix"
mount -t proc proc "$root/proc"
mount --bind "$shared" "$root$shared"
[ ! -d /tmp/.X11-unix ] || mount --bind /tmp/.X11-unix "$root/tmp/.X11-unix"

IFS=: read -r _ _ uid gid _ home _ < <(grep "^$user:" "$root/etc/passwd")
settings=("HOME=$home" PATH=/usr/sbin:/usr/bin LANG=C.UTF-8)
for name in DISPLAY DEBIAN_FRONTEND XDG_CACHE_HOME SSL_CERT_FILE HF_ENDPOINT https_proxy "${!WORDLATHE_@}" \
  "${!HF_HUB_@}"; do
  [ -z "${!name-}" ] || settings+=("$name=${!name}")
done
exec chroot --userspec="$uid:$gid" "$root" env --ignore-environment "${settings[@]}" "$@"

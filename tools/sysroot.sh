#!/bin/sh
# usage: sysroot.sh ARCH DIR PACKAGE...
# Unpacks Debian 12's PACKAGEs for ARCH (arm64, armhf, ...), with all that they depend on, into the
# new folder DIR. Nothing is installed on the host, and none of the packages' scripts is run.
# DEBIAN_MIRROR takes the place of mmdebstrap's default mirror.
set -eu
arch=$1 target=$2
shift 2

if ! command -v mmdebstrap >/dev/null; then
	echo "sysroot: mmdebstrap is not installed" >&2
	exit 1
fi

if [ -e "$target" ]; then
	echo "sysroot: '$target' exists already" >&2
	exit 1
fi

# Without root, chrootless mode needs no user namespace and leaves files that the user can delete.
mode=root
[ "$(id -u)" = 0 ] || mode=chrootless

# An interrupted download must not pass for a whole one.
draft=$target.draft
rm -rf "$draft"
mkdir -p "$draft"
echo "sysroot: fetching $* for $arch"
if ! mmdebstrap --mode="$mode" --variant=extract --skip=check/qemu --architectures="$arch" \
	--aptopt='Acquire::Retries "3"' --include="$*" bookworm "$draft" \
	${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$draft.log" 2>&1 </dev/null; then
	cat "$draft.log" >&2
	exit 1
fi
(cd "$draft" && rm -rf dev usr/share/doc usr/share/man usr/share/locale)
rm "$draft.log"
mv -T "$draft" "$target"

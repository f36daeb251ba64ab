#!/bin/sh
# usage: deps.sh GROUP...
# Installs those Debian packages of each group that are missing. A group is the packages listed in
# tools/packages/GROUP.txt and tools/packages/GROUP-*.txt.
set -eu
lists=$(dirname "$0")/packages

packages=
for group; do
	for list in "$lists/$group.txt" "$lists/$group"-*.txt; do
		[ ! -f "$list" ] || packages="$packages $(sed 's/#.*//' "$list" | tr '\n' ' ')"
	done
done

if ! command -v apt-get >/dev/null; then
	echo "deps: no apt-get here; install your distribution's equivalents of:$packages" >&2
	exit 1
fi

set --
for package in $packages; do
	status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) || status=
	[ "$status" = installed ] || set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

echo "deps: installing $*"
as_root apt-get -qq update
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
	--no-install-recommends "$@"

#!/bin/sh
# usage: deb.sh TREE VERSION OUT_DIR
# Makes a Debian package of TREE, into which ftally has been installed with PREFIX=/usr.
# DEBFULLNAME and DEBEMAIL name its maintainer.
set -eu
umask 022
tree=$(realpath "$1") version=$2
architecture=$(dpkg --print-architecture)
package=$3/ftally_${version}_$architecture.deb

strip --remove-section=.comment --remove-section=.note "$tree"/usr/bin/*
gzip -9n "$tree"/usr/share/man/man1/*.1

cat >"$tree/usr/share/doc/ftally/copyright" <<END
ftally is free software under the GNU General Public License, version 2 or later:
see /usr/share/common-licenses/GPL-2.
END
# The report's page has that library's code in it.
if "$tree/usr/bin/ftally" --version | grep -q '^with dygraphs'; then
	printf '\nThe program includes dygraphs, whose terms follow.\n\n'
	cat /usr/share/doc/libjs-dygraphs/copyright 2>/dev/null || echo "MIT licence"
fi >>"$tree/usr/share/doc/ftally/copyright"
# That library is only ever linked statically.
if "$tree/usr/bin/ftally" --version | grep -q '^with libiberty'; then
	printf '\nThe program includes the demanglers of libiberty, whose terms follow.\n\n'
	cat /usr/share/doc/libiberty-dev/copyright 2>/dev/null || echo "GNU GPL and LGPL, version 2 or later"
fi >>"$tree/usr/share/doc/ftally/copyright"

# dpkg-shlibdeps runs only where there seems to be a source package.
mkdir "$tree/debian" "$tree/DEBIAN"
: >"$tree/debian/control"
depends=$(cd "$tree" && dpkg-shlibdeps --warnings=0 -O "$tree"/usr/bin/*)
rm -r "$tree/debian"

cat >"$tree/DEBIAN/control" <<END
Package: ftally
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The ftally project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: trace-cmd, bash-completion
Section: devel
Priority: optional
Description: numbers and causes from Linux kernel traces
 ftally reads ftrace, perf, Perfetto and LTTng recordings offline. It writes
 tables per interval of lock waits, task states, deadlines, interrupts, I/O, CPU
 frequencies or any tracepoint, and explains why the worst stalls took so long.
 It also compares runs for CI. ftally-record makes the recordings.
END
(cd "$tree" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$tree" "$package" >/dev/null
echo "$package"

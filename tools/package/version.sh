#!/bin/sh
# usage: version.sh VERSION
# Prints VERSION, and the commit if the current folder is the top of a git checkout. A tarball that
# is unpacked inside another project's checkout, as Buildroot does it, must not take that one's commit.
set -eu

if [ -e .git ] && commit=$(git rev-parse --short=12 HEAD 2>/dev/null); then
	# Without that option, `sudo make install` would leave an index that belongs to root.
	changes=$(git --no-optional-locks status --porcelain --untracked-files=no)
	echo "$1 (commit $commit${changes:+, modified})"
else
	echo "$1"
fi

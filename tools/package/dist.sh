#!/bin/sh
# usage: dist.sh NAME OUT_DIR
# Packs the sources into OUT_DIR/NAME.tar.gz. The same sources give the same bytes.
set -eu
tarball=$2/$1.tar.gz

if [ -e .git ]; then
	git ls-files -z >"$tarball.list"
	date=$(git log -1 --format=%ct)
else
	find .ci .clang-* .eslintrc.yml .flake8 .gitignore CHANGELOG.md LICENSE Makefile \
		README.md mypy.ini analyzer docs formats tests tools util \
		-name __pycache__ -prune -o ! -type d -print0 >"$tarball.list"
	date=$(date -r Makefile +%s)
fi

LC_ALL=C sort -z -o "$tarball.list" "$tarball.list"
tar --create --file "$tarball.draft" --use-compress-program 'gzip -9n' --format=gnu \
	--transform "s|^|$1/|S" --owner=0 --group=0 --numeric-owner --mode=u+w,go=u,go-w \
	--mtime="@${SOURCE_DATE_EPOCH:-$date}" --null --files-from "$tarball.list"
rm "$tarball.list"
mv "$tarball.draft" "$tarball"
echo "$tarball"

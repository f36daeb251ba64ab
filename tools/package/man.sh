#!/bin/sh
# usage: man.sh OUT_DIR VERSION FTALLY [FTALLY_RECORD]
# Writes a man page for each program and each of ftally's commands. All that --help says is taken
# from it, and the NAME.scd beside this script adds the rest.
set -eu
here=$(dirname "$0") out=$1 version=$2 ftally=$3 recorder=${4:-}

# usage: page NAME SUMMARY ENDING HELP
page() {
	body=$(printf '%s\n' "$4" | awk -f "$here/help-to-scdoc.awk")
	{
		printf '%s(1) "ftally %s"\n\n# NAME\n\n%s - %s\n\n' "$1" "$version" "$1" "$2"
		printf '%s\n\n%s\n' "$body" "$3"
	} | scdoc >"$out/$1.1"
}

overview=$("$ftally" --help)
# A command's line is its name, two or more spaces, and its summary.
commands=$(printf '%s\n' "$overview" | sed -n 's/^  \([a-z][a-z]*\)   */\1 /p')
pages=
while read -r command summary; do
	help=$("$ftally" "$command" --help)
	page "ftally-$command" "$summary" "$(printf '# SEE ALSO\n\n*ftally*(1)')" "$help"
	pages="$pages*ftally-$command*(1), "
done <<END
$commands
END

page ftally "numbers and causes from Linux kernel traces" \
	"$(sed "s/@PAGES@/$pages/" "$here/ftally.scd")" "$overview"
if [ -n "$recorder" ]; then
	help=$("$recorder" --help)
	page ftally-record "record the kernel events that ftally needs" \
		"$(cat "$here/ftally-record.scd")" "$help"
fi

#!/bin/sh
# usage: demo.sh BUILD
# Shows three tables, one stall and one regression of recordings from the tests, and writes a report under BUILD.
set -eu
build=$1
trace=tests/fixtures/arm64/mixed.dat

run() {
	printf '\n$ ftally %s\n' "$*"
	"$build/ftally" "$@"
}

run locks "$trace" --interval 500ms --wide --format table
run rt "$trace" --total --where class=rt --by prio,comm --values runtime,runs,runtime_max --format table
run freq "$trace" --total --where cpu=0 --format table
run explain tests/fixtures/realtime/planted.dat --of periodic --worst 1 --from 30.4 --to 30.6
run explain tests/fixtures/regress/base --vs tests/fixtures/regress/lock
run report "$trace" --interval 20ms -o "$build/demo"
ls "$build/demo"
printf '\nOpen %s/demo/report.html in a browser, or report.xlsx in a spreadsheet.\n' "$build"

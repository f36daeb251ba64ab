#!/bin/sh
# Records the kernel events that ftally's tables need, as a gzipped text trace. It needs nothing
# but a POSIX shell and BusyBox's commands, and leaves tracefs as it found it.
# With FTALLY_TRACEFS set, only that folder is used and nothing is mounted.
set -u

# The redirections below would fail on a standard descriptor that is closed, as after 2>&-.
true 9>&2 || exec 2>/dev/null
true 2>/dev/null 9<&0 || exec </dev/null

# Begin of what 'make generate' writes, from the tables' own declarations.
TABLES='locks rt freq wakeups io spans counts contention'

# What a table is made from. An event that ends in ! is missing from many kernels.
events_of() {
	case $1 in
	locks) echo btrfs:btrfs_tree_lock btrfs:btrfs_tree_read_lock \
		btrfs:btrfs_try_tree_read_lock btrfs:btrfs_try_tree_write_lock! \
		btrfs:btrfs_tree_read_lock_atomic! btrfs:btrfs_tree_unlock \
		btrfs:btrfs_tree_read_unlock btrfs:btrfs_tree_read_unlock_blocking! ;;
	rt) echo sched:sched_switch sched:sched_pi_setprio ;;
	freq) echo power:cpu_frequency power:cpu_idle cpuhp:cpuhp_enter \
		cpuhp:cpuhp_multi_enter cpuhp:cpuhp_exit ;;
	wakeups) echo sched:sched_switch sched:sched_pi_setprio sched:sched_waking \
		sched:sched_wakeup ;;
	io) echo block:block_rq_issue block:block_rq_requeue block:block_rq_complete ;;
	contention) echo lock:contention_begin lock:contention_end ;;
	esac
}

# What refines it, such as task names and frequencies.
helpers_of() {
	case $1 in
	locks) echo power:suspend_resume sched:sched_process_exit sched:sched_switch \
		sched:sched_process_fork sched:sched_wakeup_new task:task_rename ;;
	rt) echo power:cpu_frequency cpuhp:cpuhp_enter cpuhp:cpuhp_multi_enter \
		cpuhp:cpuhp_exit cobalt_core:cobalt_switch_context evl:evl_switch_context \
		cobalt_core:cobalt_schedule evl:evl_schedule power:suspend_resume \
		sched:sched_process_exit sched:sched_process_fork sched:sched_wakeup_new ;;
	wakeups) echo power:suspend_resume sched:sched_process_exit \
		sched:sched_process_fork sched:sched_wakeup_new ;;
	io) echo power:suspend_resume sched:sched_process_fork task:task_rename ;;
	spans) echo power:suspend_resume sched:sched_process_exit sched:sched_switch \
		sched:sched_process_fork sched:sched_wakeup_new task:task_rename ;;
	counts) echo sched:sched_process_fork task:task_rename ;;
	contention) echo power:suspend_resume sched:sched_process_exit sched:sched_switch \
		sched:sched_process_fork sched:sched_wakeup_new task:task_rename ;;
	esac
}
# End of what it writes.

usage() {
	cat <<END
Usage: capture.sh [OPTIONS] [-d DURATION | -- COMMAND...]

Records the kernel events that ftally's tables need, until the time
is up, COMMAND ends or Ctrl-C is pressed.

Options:
  -o, --output FILE           the file to write, or - for standard output (default: trace.txt.gz)
      --for TABLE,...         record what these tables need (default: all)
  -e, --event SYSTEM[:EVENT]  record this too; without --for, only this
  -d, --duration DURATION     stop after this long, such as 10s
  -b, --buffer KIB            the kernel's buffer for each CPU (default: 4096)
      --list                  print the events that would be recorded, and record nothing

Tables: $TABLES
END
}

say() {
	printf 'capture.sh: %s\n' "$*" >&2
}

fail() {
	say "$*"
	exit 2
}

# usage: among WORD LIST
among() {
	case " $2 " in *" $1 "*) return 0 ;; esac
	return 1
}

add_tables() {
	[ -n "$1" ] || fail "--for needs a table"
	case $1 in *[!a-z,\ ]*) fail "unknown table '$1'; choose from $TABLES all" ;; esac
	for table in $(echo "$1" | tr , ' '); do
		among "$table" "$TABLES all" || fail "unknown table '$table'; choose from $TABLES all"
		[ "$table" != all ] || table=$TABLES
		tables="$tables $table"
	done
}

add_extra() {
	case $1 in
	'' | *[!A-Za-z0-9_:/-]* | [:/]* | *[:/] | *[:/]*[:/]*)
		fail "'$1' is neither SYSTEM:EVENT nor SYSTEM" ;;
	esac
	extras="$extras $(echo "$1" | tr / :)"
}

set_duration() {
	case $1 in
	*ms) number=${1%ms} scale=0.001 ;;
	*min) number=${1%min} scale=60 ;;
	*s) number=${1%s} scale=1 ;;
	*) number= ;;
	esac
	case $number in
	*[!0-9.]* | *.*.*) ;;
	*[1-9]*)
		seconds=$(LC_ALL=C awk "BEGIN { printf \"%.3f\", $number * $scale }")
		# Not every sleep takes fractions.
		seconds=${seconds%.000}
		return
		;;
	esac
	fail "'$1' is no duration; write a number and ms, s or min, such as 10s"
}

set_option() {
	case $1 in
	-o | --output) output=$2 ;;
	--for) add_tables "$2" ;;
	-e | --event) add_extra "$2" ;;
	-d | --duration) set_duration "$2" ;;
	-b | --buffer)
		case $2 in '' | 0* | *[!0-9]* | ????????*) fail "'$2' is no number of KiB" ;; esac
		buffer=$2
		;;
	*) fail "unknown option '$1'; see --help" ;;
	esac
}

list_events() {
	{
		for table in $tables; do
			events_of "$table"
			helpers_of "$table"
		done
		for event in $extras; do
			case $event in *:*) echo "$event" ;; *) echo "$event:*" ;; esac
		done
	} | tr -d ! | tr ' ' '\n' | sort -u
}

find_tracefs() {
	top=${FTALLY_TRACEFS:-$(awk '$3 == "tracefs" { print $2; exit }' /proc/mounts)}
	if [ -z "$top" ] && [ -d /sys/kernel/debug/tracing/events ]; then
		top=/sys/kernel/debug/tracing
	elif [ -z "$top" ]; then
		top=/sys/kernel/tracing
		mount -t tracefs nodev "$top" ||
			fail "cannot mount tracefs: that takes root, and a kernel with CONFIG_FTRACE"
		mounted=$top
	fi
	[ -w "$top/instances" ] || fail "cannot use '$top' as tracefs; recording takes root"
}

count_entries() {
	entries=0
	for stats in "$1"/per_cpu/cpu*/stats; do
		read -r _ number <"$stats" && entries=$((entries + number))
	done
}

# Sets $obstacle to what keeps us from the top-level buffer, and removes dead recorders' instances.
inspect_top_level() {
	obstacle=
	for other in "$top"/instances/ftally-[0-9]*; do
		pid=${other##*/ftally-}
		if [ ! -d "/proc/${pid%-spans}" ] && rmdir "$other" 2>/dev/null; then
			say "note: removed the instance '${other##*/}' of a recorder that was killed"
		elif [ "$pid" != "${pid%-spans}" ]; then
			obstacle="another recorder is using it"
		fi
	done
	if [ -n "$(cat "$top/set_event")" ] || [ "$(cat "$top/current_tracer")" != nop ]; then
		obstacle="it has a tracer or events on"
	fi
}

# Programs write their markers to the top-level buffer, and a shell cannot merge two texts by time.
# So for spans everything is recorded there, if nobody else is using it.
choose_buffer() {
	inspect_top_level
	if among spans "$tables"; then
		count_entries "$top"
		if [ -n "$by_default" ] && [ -z "$obstacle" ] && [ "$entries" != 0 ]; then
			obstacle="it holds older records, which --for all or --for spans would discard"
		fi
		if [ -z "$obstacle" ]; then
			[ "$entries" = 0 ] || say "note: discarding the older records in the top-level buffer"
			ring=$top useful=1
			return
		fi
		[ -n "$by_default" ] || fail "'spans' needs the top-level buffer, but $obstacle"
		say "note: skipping 'spans', which needs the top-level buffer: $obstacle"
	fi
	mkdir "$top/instances/ftally-$$" || fail "cannot create an instance"
	ring=$top/instances/ftally-$$
}

# usage: put FILE VALUE. At the top level the old value is noted: the choice in "local [mono] boot",
# and from "7 (expanded: 1408)" the size that the kernel gives a buffer at its first use.
put() {
	[ -f "$ring/$1" ] || return 1
	read -r old <"$ring/$1"
	case $old in
	*\[*) old=${old#*\[} && old=${old%%\]*} ;;
	*expanded*) old=${old##* } && old=${old%\)} ;;
	"$2") return 0 ;;
	esac
	case $1=$old in
	buffer_size_kb=X) # The CPUs' sizes differ.
		old=$(cd "$ring" && grep '' per_cpu/cpu*/buffer_size_kb /dev/null | tr : =) ;;
	*=X) old=$1=0 ;; # This is a system of which we have enabled a part.
	*) old=$1=${old%\*} ;;
	esac
	[ "$ring" != "$top" ] || undo="$old $undo"
	echo "$2" >"$ring/$1" || fail "cannot write '$2' to '$ring/$1'"
}

set_up_buffer() {
	[ "$ring" != "$top" ] || undo="tracing_on=$(cat "$top/tracing_on")"
	echo 0 >"$ring/tracing_on" || fail "cannot switch '$ring' off"
	if grep -qw mono "$ring/trace_clock"; then put trace_clock mono; else put trace_clock local; fi
	put buffer_size_kb "$buffer"
	# The text must have its usual form, and losses must be marked where they happen.
	for option in overwrite markers context-info irq-info record-cmd; do
		put "options/$option" 1
	done
	for option in raw hex bin fields latency-format printk-msg-only sym-offset sym-addr \
		stacktrace userstacktrace; do
		put "options/$option" 0
	done
	# An instance inherits these two from the top level, and has no files for them.
	if [ "$ring" != "$top" ]; then
		for option in record-cmd noprintk-msg-only; do echo "$option" >"$ring/trace_options"; done
	fi
	: >"$ring/trace"
}

switch_on() {
	put "events/${1%:*}/${1#*:}/enable" 1
}

enable_events() {
	for table in $tables; do
		lacking=
		for event in $(events_of "$table"); do
			if switch_on "${event%!}"; then
				useful=1
			elif [ "$event" = "${event%!}" ]; then
				lacking="$lacking $event"
			fi
		done
		for event in $(helpers_of "$table"); do switch_on "$event"; done
		[ -z "$lacking" ] || say "note: for '$table', this kernel lacks$lacking"
	done
	for event in $extras; do
		case $event in
		*:*) switch_on "$event" ;;
		*) put "events/$event/enable" 1 ;;
		esac || fail "this kernel has no event $event; '$top/available_events' lists those it has"
		useful=1
	done
	[ -n "$useful" ] ||
		fail "nothing to record for these tables; the events of a module appear when it is" \
			"loaded, and -e adds others"
}

mark_frequencies() {
	[ -n "$marks_frequencies" ] || return 0
	for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
		# An offline CPU still shows the frequency of its siblings.
		online=1
		[ ! -f "$cpu/online" ] || read -r online <"$cpu/online"
		[ "$online" = 1 ] || continue
		read -r khz <"$cpu/cpufreq/scaling_cur_freq" || continue
		case $khz in '' | 0 | *[!0-9]*) continue ;; esac
		echo "cpu_frequency_devlib: state=$khz cpu_id=${cpu##*cpu}" >>"$ring/trace_marker"
	done 2>/dev/null
}

# Copies trace_pipe, which is open as 3, until the buffer is switched off. A reader that waits for
# records would be woken by those of its own sleep, without end. So it takes only what is surely
# there: 4 KiB of text never hold as many as 80 records.
pump() {
	read -r marked _ </proc/uptime
	while read -r on <"$ring/tracing_on" && [ "$on" = 1 ] && [ -d "/proc/$$" ]; do
		read -r now _ </proc/uptime
		[ "${now%.*}" = "${marked%.*}" ] || mark_frequencies
		marked=$now
		count_entries "$ring"
		if [ "$entries" -lt 1000 ]; then
			sleep 0.2 2>/dev/null || sleep 1
		else
			dd bs=4096 count=$((entries > 10240 ? 128 : entries / 80)) <&3 2>/dev/null || return
		fi
	done
	# BusyBox's cat would splice, and that waits for more even when the buffer is off.
	[ -d "/proc/$$" ] && dd bs=4096 <&3 2>/dev/null
}

# To standard output. It outlives the signals that end a recording, and reports a failure by one.
write_text() {
	trap '' INT QUIT TERM HUP
	if ! { printf '%s\n' "$header" && pump || kill -USR1 $$; } | gzip -1; then
		kill -USR1 $$
		return 1
	fi
}

# Sets $waited to the exit status of the process $1, whatever signals come meanwhile.
await() {
	while interrupted=; wait "$1"; waited=$?; [ -n "$interrupted" ] && [ -d "/proc/$1" ]; do :; done
}

on_signal() {
	interrupted=1 stopping=1
	# A shell starts background commands deaf to SIGINT.
	[ -z "$child" ] || kill -TERM "$child" 2>/dev/null
}

report() {
	for stats in "$ring"/per_cpu/cpu*/stats; do cat "$stats"; done | awk -v buffer="$buffer" '
		/^(overrun|commit overrun|dropped events):/ { lost += $NF; if ($NF > most) most = $NF }
		/^read events:/ { records += $NF }
		END {
			printf "capture.sh: wrote %.0f records\n", records
			for (size = 1; size < 2 * buffer + most / 8; size *= 2)
				;
			if (lost)
				printf "capture.sh: warning: lost %.0f events; --buffer %.0f should hold them\n", lost, size
		}' >&2
}

clean_up() {
	[ -z "$ring" ] || echo 0 >"$ring/tracing_on"
	exec 3<&-
	for setting in $undo; do echo "${setting#*=}" >"$top/${setting%%=*}"; done
	[ -z "$ring" ] || [ "$ring" = "$top" ] || rmdir "$ring"
	[ -z "$mounted" ] || umount "$mounted"
	[ -z "$draft" ] || rm -f "$draft"
	ring='' undo='' mounted='' draft=''
}

# As 4. A regular file is replaced whole or not at all.
open_output() {
	if [ "$output" = - ]; then
		[ ! -t 1 ] || fail "the recording is binary, and a terminal would garble it; redirect it"
		{ command exec 4>&1 >&2; } || fail "cannot write standard output"
		return
	fi
	case $output in
	/dev/* | /proc/*) ;;
	*) [ ! -L "$output" ] || output=$(readlink -f "$output") ;;
	esac
	if [ ! -L "$output" ] && { [ -f "$output" ] || [ ! -e "$output" ]; }; then
		draft=$output.part$$
	fi
	{ command exec 4>"${draft:-$output}"; } || fail "cannot write '$output'"
}

# Leaves the command, if there is one, in $child, or its exit status in $status.
record() {
	header=$(cat "$ring/trace")
	{ command exec 3<"$ring/trace_pipe"; } || fail "cannot open '$ring/trace_pipe'"
	[ $# != 0 ] || [ -n "$seconds" ] || say "recording until interrupted (Ctrl-C)"
	echo 1 >"$ring/tracing_on"
	mark_frequencies
	echo "capture.sh: start" >>"$ring/trace_marker"
	write_text >&4 &
	writer=$!
	exec 3<&- 4>&-

	if [ $# != 0 ]; then
		{ "$@" <&5 5<&- & } 5<&0
	else
		sleep "${seconds:-2000000000}" &
	fi
	child=$!
	[ -z "$stopping" ] || kill -TERM "$child"
	[ -n "$stopping$broken" ] || wait "$child" 2>/dev/null
	status=$?
	[ -n "$stopping$broken" ] || child=

	echo "capture.sh: end" >>"$ring/trace_marker"
	mark_frequencies
	echo 0 >"$ring/tracing_on"
	await "$writer"
	[ "$waited" = 0 ] || broken=1
}

output=trace.txt.gz buffer=4096 tables='' extras='' seconds='' by_default='' list=''
ring='' undo='' mounted='' draft='' useful='' marks_frequencies=''
child='' stopping='' broken=''

while [ $# != 0 ]; do
	case $1 in
	--)
		shift
		[ $# != 0 ] || fail "no command follows --"
		[ -z "$seconds" ] || fail "give either --duration or a command"
		break
		;;
	-h | --help) usage && exit ;;
	--list) list=1 ;;
	--*=*) set_option "${1%%=*}" "${1#*=}" ;;
	-[oedb]?*) set_option "${1%"${1#??}"}" "${1#??}" ;;
	-[oedb] | --output | --for | --event | --duration | --buffer)
		[ $# -gt 1 ] || fail "$1 needs a value"
		set_option "$1" "$2"
		shift
		;;
	-*) fail "unknown option '$1'; see --help" ;;
	*) fail "unexpected '$1': a command to run goes after --, and the file after -o" ;;
	esac
	shift
done
[ -n "$tables$extras" ] || tables=$TABLES by_default=1
[ -z "$list" ] || { list_events && exit; }
if [ $# != 0 ] && ! command -v "$1" >/dev/null; then
	say "cannot run '$1': not found"
	exit 127
fi
! list_events | grep -q power:cpu_frequency || marks_frequencies=1

trap clean_up EXIT
trap on_signal INT QUIT TERM HUP
trap 'interrupted=1 broken=1' USR1
trap : PIPE
open_output
find_tracefs
choose_buffer
set_up_buffer
enable_events
record "$@"

if [ -z "$broken" ] && { [ -z "$draft" ] || mv -f "$draft" "$output"; }; then
	report
else
	say "cannot write the recording to '$output'"
	broken=1
fi
clean_up
if [ -n "$child" ]; then
	# A failure of ours is no reason to end the user's workload.
	[ $# != 0 ] || kill -TERM "$child" 2>/dev/null
	await "$child" 2>/dev/null
	status=$waited
fi
[ $# = 0 ] || [ "$status" = 0 ] || exit "$status"
[ -z "$broken" ] || exit 2

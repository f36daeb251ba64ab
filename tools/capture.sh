#!/bin/sh
# Records the kernel events that ftally's tables need, as a gzipped text trace. It needs nothing
# but a POSIX shell and BusyBox's commands, and leaves tracefs as it found it.
# With FTALLY_TRACEFS set, only that folder is used and nothing is mounted.
set -u

# The redirections below would fail on a standard descriptor that is closed, as after 2>&-.
true 9>&2 || exec 2>/dev/null
true 2>/dev/null 9<&0 || exec </dev/null

# Begin of what 'make generate' writes, from the tables' own declarations.
TABLES='locks rt freq wakeups io levels spans counts contention states irq periodic'
EXPLAIN_TABLES=states,irq,periodic,io
# Those that use the markers which programs write.
MARKER_TABLES='levels spans states'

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
	levels) echo thermal:thermal_temperature thermal:cdev_update \
		devfreq:devfreq_frequency devfreq:devfreq_monitor! clk:clk_set_rate \
		power:clock_set_rate! power:gpu_frequency! kgsl:gpu_frequency! \
		kgsl:kgsl_pwrlevel! i915:intel_gpu_freq_change! \
		drm_msm_gpu:msm_gpu_freq_change! ;;
	contention) echo lock:contention_begin lock:contention_end ;;
	states) echo sched:sched_switch sched:sched_pi_setprio sched:sched_waking \
		sched:sched_wakeup ;;
	irq) echo irq:irq_handler_entry irq:irq_handler_exit irq:softirq_entry \
		irq:softirq_exit ipi:ipi_entry! ipi:ipi_exit! irq_vectors:local_timer_entry! \
		irq_vectors:local_timer_exit! irq_vectors:reschedule_entry! \
		irq_vectors:reschedule_exit! irq_vectors:call_function_entry! \
		irq_vectors:call_function_exit! irq_vectors:call_function_single_entry! \
		irq_vectors:call_function_single_exit! irq_vectors:irq_work_entry! \
		irq_vectors:irq_work_exit! irq_vectors:x86_platform_ipi_entry! \
		irq_vectors:x86_platform_ipi_exit! irq_vectors:spurious_apic_entry! \
		irq_vectors:spurious_apic_exit! irq_vectors:error_apic_entry! \
		irq_vectors:error_apic_exit! irq_vectors:thermal_apic_entry! \
		irq_vectors:thermal_apic_exit! irq_vectors:threshold_apic_entry! \
		irq_vectors:threshold_apic_exit! irq_vectors:deferred_error_apic_entry! \
		irq_vectors:deferred_error_apic_exit! ;;
	periodic) echo sched:sched_switch sched:sched_pi_setprio sched:sched_waking \
		sched:sched_wakeup timer:hrtimer_start timer:hrtimer_cancel \
		timer:hrtimer_expire_entry timer:hrtimer_expire_exit ;;
	esac
}

# What refines it, such as task names and frequencies.
helpers_of() {
	case $1 in
	locks) echo btrfs:btrfs_cow_block power:suspend_resume sched:sched_process_exit \
		sched:sched_process_fork task:task_rename ;;
	rt) echo power:cpu_frequency cpuhp:cpuhp_enter cpuhp:cpuhp_multi_enter \
		cpuhp:cpuhp_exit cobalt_core:cobalt_switch_context evl:evl_switch_context \
		power:suspend_resume sched:sched_process_exit sched:sched_process_fork ;;
	freq) echo power:suspend_resume ;;
	wakeups) echo cobalt_core:cobalt_switch_context evl:evl_switch_context \
		power:suspend_resume sched:sched_process_exit sched:sched_process_fork \
		sched:sched_wakeup_new ;;
	io) echo power:suspend_resume sched:sched_process_fork task:task_rename ;;
	levels) echo power:suspend_resume ;;
	spans) echo power:suspend_resume sched:sched_process_exit sched:sched_process_fork \
		task:task_rename ;;
	counts) echo sched:sched_process_fork task:task_rename ;;
	contention) echo power:suspend_resume sched:sched_process_exit \
		sched:sched_process_fork task:task_rename ;;
	states) echo cobalt_core:cobalt_switch_context evl:evl_switch_context \
		power:suspend_resume sched:sched_process_exit sched:sched_process_fork \
		sched:sched_wakeup_new irq:irq_handler_entry irq:irq_handler_exit \
		irq:softirq_entry irq:softirq_exit ipi:ipi_entry ipi:ipi_exit \
		irq_vectors:local_timer_entry irq_vectors:local_timer_exit \
		irq_vectors:reschedule_entry irq_vectors:reschedule_exit \
		irq_vectors:call_function_entry irq_vectors:call_function_exit \
		irq_vectors:call_function_single_entry \
		irq_vectors:call_function_single_exit irq_vectors:irq_work_entry \
		irq_vectors:irq_work_exit irq_vectors:x86_platform_ipi_entry \
		irq_vectors:x86_platform_ipi_exit irq_vectors:spurious_apic_entry \
		irq_vectors:spurious_apic_exit irq_vectors:error_apic_entry \
		irq_vectors:error_apic_exit irq_vectors:thermal_apic_entry \
		irq_vectors:thermal_apic_exit irq_vectors:threshold_apic_entry \
		irq_vectors:threshold_apic_exit irq_vectors:deferred_error_apic_entry \
		irq_vectors:deferred_error_apic_exit ;;
	irq) echo sched:sched_switch power:suspend_resume ;;
	periodic) echo cobalt_core:cobalt_switch_context evl:evl_switch_context \
		power:suspend_resume sched:sched_process_exit sched:sched_process_fork \
		sched:sched_wakeup_new timer:hrtimer_start_expired ;;
	esac
}

# The function whose calls are recorded along with it, as for --probe.
probes_of() {
	case $1 in
	locks) echo commit=btrfs_commit_transaction ;;
	esac
}
# End of what it writes.

# A probed function's result, as an int and as the whole register. These fields also tell a
# recorder's probes from the user's own.
# shellcheck disable=SC2016
END_FIELDS='ret=$retval:s32 retval=$retval'

NEWLINE='
'

usage() {
	cat <<END
Usage: capture.sh [OPTIONS] [-d DURATION | -- COMMAND...]

Records the kernel events that ftally's tables need, until the time
is up, COMMAND ends or Ctrl-C is pressed.

Options:
  -o, --output FILE           the file to write, or - for standard output (default: trace.txt.gz)
      --for TABLE,...         record what these tables need, or explain (default: all)
  -e, --event SYSTEM[:EVENT]  record this too; without --for, only this
      --stack SYSTEM[:EVENT]  like --event, and with the kernel's stack at each record
      --probe [NAME=]FUNCTION record each call of a kernel function as a span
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
	case $1 in *[!a-z,\ ]*) fail "unknown table '$1'; choose from $TABLES explain all" ;; esac
	for word in $(echo "$1" | tr , ' '); do
		case $word in
		all) word=$TABLES ;;
		explain) word=$(echo "$EXPLAIN_TABLES" | tr , ' ') ;;
		*) among "$word" "$TABLES" || fail "unknown table '$word'; choose from $TABLES explain all" ;;
		esac
		for table in $word; do among "$table" "$tables" || tables="$tables $table"; done
	done
}

# Leaves the event in $event too.
add_extra() {
	case $1 in
	'' | *[!A-Za-z0-9_:/-]* | [:/]* | *[:/] | *[:/]*[:/]*)
		fail "'$1' is neither SYSTEM:EVENT nor SYSTEM" ;;
	esac
	event=$(echo "$1" | tr / :)
	extras="$extras $event"
}

# $probes holds NAME=FUNCTION for each. An event's name cannot have a suffix such as .isra.0.
add_probe() {
	function=${1#*=} name=${1%%=*}
	if [ "$name" = "$1" ]; then name=${function#*:} && name=${name%%.*}; fi
	case $name/$function in
	/* | [0-9]* | *[.:]*/* | */*/* | */ | */[0-9:]* | *: | *:*:* | *[!A-Za-z0-9_.:/]*)
		fail "'$1' is neither FUNCTION nor NAME=FUNCTION" ;;
	esac
	[ ${#name} -le 57 ] || fail "'$name' is too long for an event's name; write NAME=FUNCTION"
	probes="$probes $name=$function"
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
	--stack) add_extra "$2" && stacks="$stacks $event" ;;
	--probe) add_probe "$2" ;;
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
		for probe in $probes $(for table in $tables; do probes_of "$table"; done); do
			echo "ftally:${probe%%=*}_begin ftally:${probe%%=*}_end"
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

# Adds a line to kprobe_events. Truncating that file would remove everybody's probes.
tell_kprobes() {
	echo "$1" 2>/dev/null >>"$top/kprobe_events"
}

# usage: define_probe NAME FUNCTION. On failure it sets $cause. Kprobe events belong to no instance,
# so recorders that run at the same time share them.
define_probe() {
	cause="this kernel lacks CONFIG_KPROBE_EVENTS"
	[ -f "$top/kprobe_events" ] || return 1
	cause="the events ftally:$1_* are on another function already; choose another name with NAME=FUNCTION"
	if grep -E ":ftally/$1_(begin|end) " "$top/kprobe_events" | cut -d ' ' -f 2 | grep -qvxF "$2"; then
		return 1
	fi
	cause="the kernel allows no probe there, or /proc/kallsyms has no such function; it may be"
	cause="$cause inlined, have a suffix such as .isra.0, or be in a module that is not loaded"
	defined="$defined $1"
	# A function that sleeps needs room for more calls at once than the kernel's default, which
	# could not be set before Linux 4.12.
	grep -q ":ftally/$1_end " "$top/kprobe_events" ||
		tell_kprobes "r1024:ftally/$1_end $2 $END_FIELDS" ||
		tell_kprobes "r:ftally/$1_end $2 $END_FIELDS" || return 1
	grep -q ":ftally/$1_begin " "$top/kprobe_events" || tell_kprobes "p:ftally/$1_begin $2"
}

# usage: remove_probes [NAME]. The user's own stay, and the kernel keeps those that are enabled.
remove_probes() {
	ours=$(grep -sF " $END_FIELDS" "$top/kprobe_events" | sed -n 's|^r[0-9]*:ftally/\([^ ]*\)_end .*|\1|p')
	for name in $ours; do
		[ "$name" != "${1:-$name}" ] ||
			{ tell_kprobes "-:ftally/${name}_end" && tell_kprobes "-:ftally/${name}_begin"; }
	done
}

# How many calls or returns of our probes the kernel could not record, since they were defined.
count_missed() {
	[ -z "$defined" ] || awk -v names="$defined " '
		{ name = $1 }
		sub(/_(begin|end)$/, "", name) && index(names, " " name " ") { missed += $3 }
		END { print missed + 0 }' "$top/kprobe_profile" 2>/dev/null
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
			remove_probes
		elif [ "$pid" != "${pid%-spans}" ]; then
			obstacle="another recorder is using it"
		fi
	done
	# set_event also lists the events that have a trigger. Those of functions are in their filter.
	if [ -n "$(cat "$top/set_event")" ] || [ "$(cat "$top/current_tracer")" != nop ] ||
		grep -qsE ':(traceo|snapshot|stacktrace)' "$top/set_ftrace_filter"; then
		obstacle="it has a tracer or events on"
	fi
}

# Programs write their markers to the top-level buffer, and a shell cannot merge two texts by time.
# So for markers everything is recorded there, if nobody else is using it.
choose_buffer() {
	inspect_top_level
	loser='' insists=''
	for table in $MARKER_TABLES; do
		! among "$table" "$tables" || loser="the programs' markers"
	done
	if among spans "$tables"; then
		loser="'spans'"
		[ -n "$by_default" ] || insists=1
	fi
	if [ -n "$loser" ]; then
		if [ -z "$obstacle" ]; then
			ring=$top
			if among spans "$tables" || among levels "$tables"; then useful=1; fi
			return
		fi
		[ -z "$insists" ] || fail "'spans' needs the top-level buffer, but $obstacle"
		say "note: skipping $loser, for lack of the top-level buffer: $obstacle"
		skips_markers=1
	fi
	mkdir "$top/instances/ftally-$$" || fail "cannot create an instance"
	ring=$top/instances/ftally-$$
}

# usage: remember FILE VALUE. At the top level, clean_up will write that back, the latest first.
remember() {
	[ "$ring" != "$top" ] || undo=$1=$2$NEWLINE$undo
}

# usage: read_setting FILE. Sets $old to what has to be written back: the choice in
# "local [mono] boot", and from "7 (expanded: 1408)" the size that a buffer gets at its first use.
read_setting() {
	[ -f "$ring/$1" ] || return 1
	read -r old <"$ring/$1"
	case $old in
	*\[*) old=${old#*\[} && old=${old%%\]*} ;;
	*expanded*) old=${old##* } && old=${old%\)} ;;
	esac
	old=${old%\*}
}

# usage: change FILE OLD NEW
change() {
	remember "$1" "$2"
	echo "$3" >"$ring/$1" || fail "cannot write '$3' to '$ring/$1'"
}

# usage: put FILE VALUE
put() {
	read_setting "$1" || return 1
	[ "$old" = "$2" ] || change "$1" "$old" "$2"
}

# usage: lift FILE VALUE. Takes away a filter, a list of tasks or a mask that somebody has left.
lift() {
	[ "$ring" = "$top" ] && [ -f "$ring/$1" ] || return 0
	# The shell's read takes a byte at a time, and some of these files give only the first.
	old=$(tr '\n' ' ' <"$ring/$1") && old=${old% }
	# A filter that the kernel refused is shown with its error, and is not in force.
	case $old in '' | none | "$2" | *parse_error:*) ;; *) change "$1" "$old" "$2" ;; esac
}

# Prints a mask of all CPUs, such as f,ffffffff. The kernel refuses one with bits to spare.
all_cpus() {
	count=0 mask=''
	for cpu in "$ring"/per_cpu/cpu*; do
		[ "${cpu##*cpu}" -lt "$count" ] || count=$((${cpu##*cpu} + 1))
	done
	digits=0
	while [ "$count" -gt 4 ]; do
		mask=f$mask count=$((count - 4)) digits=$((digits + 1))
		[ $((digits % 8)) != 0 ] || mask=,$mask
	done
	printf '%x%s' $(((1 << count) - 1)) "$mask"
}

# usage: save_older trace|snapshot. Not beside the recording, where the gate would take it for a run.
save_older() {
	if saved=$(mktemp "${TMPDIR:-/tmp}/ftally-older-$1-XXXXXX") && cat "$top/$1" >"$saved"; then
		say "note: the older records of '$top/$1' cannot stay there, and are saved in '$saved'"
	else
		rm -f "$saved"
		fail "cannot save the older records of '$top/$1' in '${TMPDIR:-/tmp}' (see TMPDIR)"
	fi
}

# usage: swap COUNT. Swaps the top-level buffer with the snapshot buffer.
# It has worked if the buffer then holds COUNT records: the kernel may ignore the write.
swap() {
	echo 1 2>/dev/null >"$top/snapshot"
	count_entries "$top"
	[ "$entries" = "$1" ]
}

# Empties the top-level buffer, and keeps the older records. If possible they wait in the snapshot
# buffer, and $aside counts them. $in_snapshot is set while any records of the user's are there.
make_room() {
	count_entries "$top"
	older=$entries can_keep=''
	# The kernel empties the snapshot too when the clock changes, or a probe that was on is removed.
	read_setting trace_clock
	if among "$old" "local global perf mono mono_raw boot tai" && [ -z "$probes" ]; then can_keep=1; fi
	case $(head -n 8 "$top/snapshot" 2>/dev/null) in
	'' | *'# * Snapshot is allocated *'*) ;;
	*'# * Snapshot is freed *'*)
		if [ "$older" != 0 ] && [ -n "$can_keep" ]; then
			# Do not empty 'trace' now: the kernel would hide all older records from then on.
			swap 0 && aside=$older in_snapshot=1 && return
			echo 0 >"$top/snapshot"
		fi
		;;
	*) if [ -n "$can_keep" ]; then in_snapshot=1; else save_older snapshot; fi ;;
	esac
	[ "$older" = 0 ] || save_older trace
	: >"$top/trace"
}

put_older_back() {
	if swap "$aside"; then
		echo 0 >"$top/snapshot"
	else
		say "warning: cannot put the older records back; '$top/snapshot' has them"
	fi
}

# usage: resize FILE. A buffer that shrinks loses records.
resize() {
	read_setting "$1" || return 0
	if [ -z "$in_snapshot" ] || [ "$old" -lt "$buffer" ]; then change "$1" "$old" "$buffer"; fi
}

set_up_buffer() {
	read_setting tracing_on
	change tracing_on "$old" 0
	if [ "$ring" = "$top" ]; then
		lift set_event_pid ''
		lift set_event_notrace_pid ''
		# Before the swap: older kernels apply the mask only to the buffer that is in place.
		lift tracing_cpumask "$(all_cpus)"
		make_room
	fi
	if [ -n "$in_snapshot" ]; then
		read_setting trace_clock
		[ "$old" = mono ] || say "note: recording on the clock '$old', as a change to 'mono' would" \
			"discard the older records of the top level"
	elif grep -qw mono "$ring/trace_clock"; then
		put trace_clock mono
	else
		put trace_clock local
	fi
	# The size reads as X when the CPUs' sizes differ.
	if read_setting buffer_size_kb && [ "$old" = X ]; then
		for file in "$ring"/per_cpu/cpu*/buffer_size_kb; do resize "${file#"$ring"/}"; done
	else
		resize buffer_size_kb
	fi
	# The text must have its usual form, and losses must be marked where they happen.
	for option in overwrite markers context-info irq-info record-cmd record-tgid; do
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
}

# usage: enable_folder events/SYSTEM/EVENT
enable_folder() {
	lift "$1/filter" 0
	put "$1/enable" 1
}

switch_on() {
	enable_folder "events/${1%:*}/${1#*:}"
}

# usage: switch_on_probe NAME=FUNCTION
switch_on_probe() {
	define_probe "${1%%=*}" "${1#*=}" && switch_on "ftally:${1%%=*}_begin" && switch_on "ftally:${1%%=*}_end"
}

# Prints the folders of the events that SYSTEM:EVENT, SYSTEM or else EVENT stands for.
folders_of() {
	(
		cd "$ring" || exit
		case $1 in
		*:*) set -- "events/${1%:*}/${1#*:}/enable" ;;
		*) if [ -d "events/$1" ]; then set -- "events/$1"/*/enable; else set -- events/*/"$1"/enable; fi ;;
		esac
		for file; do [ ! -f "$file" ] || echo "${file%/enable}"; done
	)
}

enable_extras() {
	for event in $extras; do
		folders=$(folders_of "$event")
		[ -n "$folders" ] ||
			fail "this kernel has no event $event; '$top/available_events' lists those it has"
		for folder in $folders; do enable_folder "$folder"; done
		useful=1
	done
	for folder in $(for event in $stacks; do folders_of "$event"; done | sort -u); do
		echo stacktrace >>"$ring/$folder/trigger" || fail "cannot ask for the stack of ${folder##*/}"
		[ "$ring" != "$top" ] || triggers="$triggers $folder/trigger"
	done
}

enable_events() {
	for probe in $probes; do
		switch_on_probe "$probe" || fail "cannot probe '${probe#*=}': $cause"
		useful=1
	done
	for table in $tables; do
		lacking='' has_events=''
		for event in $(events_of "$table"); do
			if switch_on "${event%!}"; then
				useful=1 has_events=1
			elif [ "$event" = "${event%!}" ]; then
				lacking="$lacking $event"
			fi
		done
		for event in $(helpers_of "$table"); do switch_on "$event"; done
		[ -z "$lacking" ] || say "note: for '$table', this kernel lacks$lacking"
		for probe in ${has_events:+$(probes_of "$table")}; do
			cause="removing the probe would discard the older records of the top level"
			{ [ -z "$in_snapshot" ] && switch_on_probe "$probe"; } ||
				say "note: cannot probe '${probe#*=}': $cause"
		done
	done
	enable_extras
	missed_before=$(count_missed)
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

# Prints the energy model as `grep -r . /sys/kernel/debug/energy_model` does, if the board has one.
energy_model() {
	debugfs=${FTALLY_DEBUGFS:-/sys/kernel/debug} mounted_debugfs=
	if [ -z "${FTALLY_DEBUGFS:-}${FTALLY_TRACEFS:-}" ] && ! grep -q " $debugfs " /proc/mounts; then
		mount -t debugfs nodev "$debugfs" && mounted_debugfs=1
	fi
	(cd "$debugfs" && grep -r . energy_model) | sed 's|^|/sys/kernel/debug/|'
	[ -z "$mounted_debugfs" ] || umount "$debugfs"
}

# The kernel's header, and then as comments what it does not say about the recording.
describe() {
	cat "$ring/trace"
	echo "# os release : $(uname -r)"
	echo "# arch : $(uname -m)"
	echo "# trace_clock : $(sed 's/.*\[\(.*\)\].*/\1/' "$ring/trace_clock")"
	sed 's/^/# enabled event : /' "$ring/set_event"
	[ -z "$skips_markers" ] || echo "# skipped : markers"
	energy_model 2>/dev/null | sed 's/^/# /'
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
	missed=$(count_missed)
	[ "$missed" = "$missed_before" ] ||
		say "warning: the probes missed $((missed - missed_before)) calls or returns"
}

clean_up() {
	[ -z "$ring" ] || echo 0 >"$ring/tracing_on"
	exec 3<&-
	for trigger in $triggers; do echo '!stacktrace' >>"$top/$trigger"; done
	[ -z "$aside" ] || put_older_back
	while [ -n "$undo" ]; do
		setting=${undo%%"$NEWLINE"*} undo=${undo#*"$NEWLINE"}
		printf '%s\n' "${setting#*=}" >"$top/${setting%%=*}"
	done
	[ -z "$ring" ] || [ "$ring" = "$top" ] || rmdir "$ring"
	for probe in $defined; do remove_probes "$probe"; done
	[ -z "$mounted" ] || umount "$mounted"
	[ -z "$draft" ] || rm -f "$draft"
	ring='' aside='' triggers='' defined='' mounted='' draft=''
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
		drafts=$(dirname -- "$output")/.ftally-capture-$(uname -n)
		# A capture.sh that was killed could not remove its own.
		for left in "$drafts"-[0-9]*; do [ -d "/proc/${left##*-}" ] || rm -f -- "$left"; done
		draft=$drafts-$$
	fi
	{ command exec 4>"${draft:-$output}"; } || fail "cannot write '$output'"
}

# Leaves the command, if there is one, in $child, or its exit status in $status.
record() {
	header=$(describe)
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

output=trace.txt.gz buffer=4096 tables='' extras='' stacks='' probes='' seconds='' by_default='' list=''
ring='' undo='' triggers='' defined='' mounted='' draft='' useful='' marks_frequencies=''
skips_markers='' aside='' in_snapshot='' child='' stopping='' broken=''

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
	-[oedb] | --output | --for | --event | --stack | --probe | --duration | --buffer)
		[ $# -gt 1 ] || fail "$1 needs a value"
		set_option "$1" "$2"
		shift
		;;
	-*) fail "unknown option '$1'; see --help" ;;
	*) fail "unexpected '$1': a command to run goes after --, and the file after -o" ;;
	esac
	shift
done
[ -n "$tables$extras$probes" ] || tables=$TABLES by_default=1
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

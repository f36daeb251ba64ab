#!/bin/sh
# Runs in the guest, and only there: puts both recorders through each case. The cases of each
# leave their files in its own folder, and test_guest.py judges them.
[ $PPID = 1 ] && [ -f /scene.sh ] || exit 1
# shellcheck source=tests/device/cases.sh
. /bin/cases.sh

governor() {
	for policy in /sys/devices/system/cpu/cpufreq/policy*; do
		echo "$1" >"$policy/scaling_governor"
	done
}

# usage: piped READER OPTION...
piped() {
	reader=$1
	shift
	{
		"$recorder" -o - "$@"
		echo $? >/tmp/status
	} | $reader
	return "$(cat /tmp/status)"
}

# usage: on_small_disk SIZE OPTION... Over an older file, which it then copies out.
on_small_disk() {
	mkdir -p /small && mount -t tmpfs -o "size=$1" tmpfs /small
	shift
	echo older >/small/trace
	"$recorder" -o /small/trace "$@"
	status=$?
	ls -A /small >"$name.files"
	cp /small/trace "$name.trace"
	umount /small
	return $status
}

# usage: flood COUNT SIZE. Markers that do not compress.
cat >/bin/flood <<'END'
#!/bin/sh
head -c $(($1 * $2)) /dev/urandom | base64 | tr -d '\n' |
	dd bs="$2" count="$1" iflag=fullblock of=/sys/kernel/tracing/trace_marker 2>/dev/null
exit 0
END
chmod +x /bin/flood

analyze() {
	for table in $(ftally --help | sed -n '/^Tables:/,/^$/s/^  \([a-z]*\)  .*/\1/p'); do
		ftally "$table" workload.trace >"$table.csv" 2>/dev/null
	done
	ftally metrics workload.trace >metrics.csv 2>/dev/null
}

unmounted_cases() {
	record unmounted --for rt -d 200ms
	run elsewhere env FTALLY_TRACEFS=/tmp "$recorder" -o elsewhere.trace -d 200ms
}

ending_cases() {
	record status --for rt -- sh -c "exit \$(cat)" </tmp/seven
	record missing --for rt -- no-such-program
	run sigint signalled INT -o sigint.trace --for rt
	run sigterm signalled TERM -o sigterm.trace --for rt -- sleep 600
	run killed signalled KILL -o /tmp/killed.trace --for rt --probe do_unlinkat
	sleep 2
	run after-kill "$recorder" -o /tmp/after-kill.trace --for rt -d 200ms
	find /tmp -name '.ftally*' -o -name 'killed*' >after-kill.files
}

output_cases() {
	run stdout piped cat --for rt -- echo chatter >stdout.trace
	run closed-pipe piped true --for rt -d 200ms
	run full on_small_disk 2m --for spans -b 512 -- sh -c \
		"for i in \$(seq 50); do flood 200 800; sleep 0.2; done"
	# The recorder is held up meanwhile, or it might see the disk filling and stop in time.
	run overfull on_small_disk 2m --for spans -- sh -c \
		"kill -STOP \$PPID; cat /dev/zero >/small/other 2>&1; kill -CONT \$PPID; flood 2000 800; sleep 3"
}

top_level_cases() {
	: >$T/trace
	echo boot >$T/trace_clock
	echo 0 >$T/tracing_on
	echo 1 >$T/options/hex
	echo 0 >$T/options/overwrite
	for option in stacktrace printk-msg-only norecord-cmd; do echo $option >$T/trace_options; done
	echo 100 >$T/per_cpu/cpu1/buffer_size_kb
	record inherited --for rt -- sleep 0.1
	record settings --for spans -e task -- sh -c "echo 'B|1|odd' >$T/trace_marker; echo E >$T/trace_marker"
	echo local >$T/trace_clock
	echo 1 >$T/tracing_on
	echo 0 >$T/options/hex
	echo 1 >$T/options/overwrite
	for option in nostacktrace noprintk-msg-only record-cmd; do echo $option >$T/trace_options; done
	echo 1408 >$T/buffer_size_kb

	echo 1 >$T/events/task/task_newtask/enable
	echo "somebody else's" >$T/trace_marker
	record busy --for spans -d 200ms
	record busy-default -d 200ms
	echo 0 >$T/events/task/task_newtask/enable
	grep -c "somebody else's" $T/trace >busy.kept
	: >$T/trace
}

cat >/bin/nap <<'END'
#!/bin/sh
echo 'B|1|nap' >/sys/kernel/tracing/trace_marker
sleep 0.1
echo E >/sys/kernel/tracing/trace_marker
END
chmod +x /bin/nap

# usage: records_in FILE. Without the tasks' names, of which the kernel keeps only the latest.
records_in() {
	sed -n '/^#/!s/^[^[]*-\([0-9]* \)/\1/p' "$T/$1"
}

# usage: record_over_older CASE OPTION... Also leaves the user's records, as they were and as they are.
record_over_older() {
	{ records_in trace && records_in snapshot; } >"$1.older-before"
	record "$@" -- nap
	{ records_in trace && records_in snapshot; } >"$1.older-after"
	for saved in /tmp/ftally-older-*; do [ ! -f "$saved" ] || mv "$saved" "$1.saved"; done
}

write_older() {
	for text in 'B|1|older' E; do echo "$text" >$T/trace_marker; done
}

older_records_cases() {
	write_older
	record_over_older older
	record_over_older older-asked --for spans -b 64

	# A small buffer that has wrapped, which has to grow and to shrink again.
	echo 16 >$T/buffer_size_kb
	echo 32 >$T/per_cpu/cpu1/buffer_size_kb
	taskset 1 flood 600 64
	echo 1 >$T/tracing_cpumask
	echo 0 >$T/tracing_on
	record_over_older older-wrapped --for spans,rt
	echo 1 >$T/tracing_on
	echo "$all_cpus" >$T/tracing_cpumask
	echo 1408 >$T/buffer_size_kb

	: >$T/trace
	write_older
	echo 1 >$T/snapshot
	record_over_older snapshot
	write_older
	record_over_older snapshot-and-older --for spans
	echo 0 >$T/snapshot

	echo counter >$T/trace_clock
	write_older
	record_over_older older-by-counter --for spans
	echo local >$T/trace_clock
}

# What another user has left at the top level must not keep anything out of a recording.
leftover_cases() {
	echo 1 2 >$T/set_event_pid
	echo $$ >$T/set_event_notrace_pid
	echo 1 >$T/tracing_cpumask
	echo 'prev_comm == "no such" && next_pid > 7' >$T/events/sched/sched_switch/filter
	printf '%s\n' 'comm ~ "\\x*"' >$T/events/sched/sched_process_exit/filter
	record leftovers --for rt,spans -- taskset 2 nap
	: >$T/set_event_pid
	: >$T/set_event_notrace_pid
	echo "$all_cpus" >$T/tracing_cpumask
	for event in switch process_exit; do echo 0 >$T/events/sched/sched_$event/filter; done

	echo traceoff >$T/events/ftrace/print/trigger
	record marker-trigger --for states -- sh -c "sleep 0.1"
	echo '!traceoff' >>$T/events/ftrace/print/trigger
	echo do_nanosleep:traceoff >$T/set_ftrace_filter
	run function-trigger sh -c "$recorder -o function-trigger.trace --for states -- sleep 0.1; echo 1 >$T/tracing_on"
	echo '!do_nanosleep:traceoff' >>$T/set_ftrace_filter
}

# `unlinks` prints its process and thread id, and removes 3 files and fails on a 4th in that thread.
probe_cases() {
	record stacks --for locks --stack btrfs:btrfs_tree_lock --probe do_unlinkat -- \
		sh -c 'unlinks /mnt && sync' >stacks.ids
	# With spans, capture.sh sets its triggers at the top level, where they have to be taken back.
	record stacks-at-top --for spans --stack btrfs_tree_lock --probe remove=do_unlinkat -- \
		unlinks /mnt >stacks-at-top.ids
	: >$T/trace
	record unknown-function --probe do_unlinkat --probe no_such_function -d 200ms
	record shared-probe --probe do_unlinkat -- \
		sh -c "$recorder -o inner.trace --probe do_unlinkat -- unlinks /mnt && unlinks /mnt" >/dev/null

	echo 'p:ftally/own_begin do_unlinkat' >>$T/kprobe_events
	echo 'r:ftally/own_end do_unlinkat' >>$T/kprobe_events
	record own-probe --probe own=do_unlinkat -- unlinks /mnt >/dev/null
	record taken-name --probe own=do_rmdir -d 200ms
	: >$T/kprobe_events
}

# The recorder is held up for as long as the burst lasts. Then again, with the size that it advises.
loss_cases() {
	burst="kill -STOP \$PPID; flood 4000 64; kill -CONT \$PPID"
	record losses --for spans -b 16 -- sh -c "$burst"
	record advised --for spans -b "$(sed -n 's/.*--buffer \([0-9]*\).*/\1/p' losses.err)" -- \
		sh -c "$burst"
}

all_cases() {
	governor schedutil
	run workload /bin/time -f 'peak: %M KiB' "$recorder" -o workload.trace --for all -- workload /mnt
	analyze
	governor performance
	run performance /bin/time -f 'peak: %M KiB' "$recorder" -o performance.trace --for freq -d 3s
	record sample --for rt,spans -e power:cpu_idle -- sh -c \
		"echo 'B|1|nap' >$T/trace_marker; sleep 0.1; echo E >$T/trace_marker"
	run closed sh -c "exec $recorder -o closed.trace --for rt -- true <&- >&- 2>&-"
	echo 0 >/sys/devices/system/cpu/cpu1/online
	record offline --for freq -d 200ms
	echo 1 >/sys/devices/system/cpu/cpu1/online
	record unknown-event -e sched:no_such_event -d 200ms
	probe_cases
	ending_cases
	output_cases
	top_level_cases
	older_records_cases
	leftover_cases
	loss_cases
}

uname -srm
nproc >cpus
echo 7 >/tmp/seven
mount -t debugfs nodev /sys/kernel/debug
grep -r . /sys/kernel/debug/energy_model >energy_model
umount /sys/kernel/debug
for recorder in ftally-record capture.sh; do
	(mkdir $recorder && cd $recorder && unmounted_cases)
done
mount -t tracefs nodev $T
all_cpus=$(cat $T/tracing_cpumask)
# The size from before the buffer's first use is one that cannot be written back.
echo 1408 >$T/buffer_size_kb
for recorder in ftally-record capture.sh; do
	(cd $recorder && all_cases)
done
# As over ssh.
cd capture.sh && run sent sh -s -- -o - --for rt -d 200ms </bin/capture.sh >sent.trace

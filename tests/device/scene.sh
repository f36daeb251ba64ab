#!/bin/sh
# Runs in the guest, and only there: puts both recorders through each case. A case leaves
# RECORDER/CASE.status, .err, .before and .after (the state of tracefs), and most a .trace.
# test_guest.py judges them.
T=/sys/kernel/tracing
[ $PPID = 1 ] && [ -f /scene.sh ] || exit 1

governor() {
	for policy in /sys/devices/system/cpu/cpufreq/policy*; do
		echo "$1" >"$policy/scaling_governor"
	done
}

tracefs_state() {
	grep tracefs /proc/mounts || return 0
	ls $T/instances
	(cd $T && grep '' tracing_on trace_clock buffer_size_kb current_tracer set_event \
		tracing_cpumask saved_cmdlines_size trace_options)
}

# usage: run CASE COMMAND...
run() {
	name=$1
	shift
	echo "$recorder: $name" >/dev/console
	tracefs_state >"$name.before"
	"$@" 2>"$name.err"
	echo $? >"$name.status"
	tracefs_state >"$name.after"
}

# usage: record CASE OPTION...
record() {
	name=$1
	shift
	run "$name" "$recorder" -o "$name.trace" "$@"
}

# usage: signalled SIGNAL OPTION... The recorder is in the foreground, where a shell hears SIGINT.
signalled() {
	signal=$1
	shift
	rm -f /tmp/pid
	(
		until grep -qs 1 $T/instances/ftally-*/events/sched/sched_switch/enable &&
			grep -qs 1 $T/instances/ftally-*/tracing_on; do sleep 0.2; done
		sleep 1
		kill "-$signal" "$(cat /tmp/pid)"
	) &
	sh -c 'echo $$ >/tmp/pid && exec "$@"' - "$recorder" "$@"
	status=$?
	wait
	return $status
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
	for table in locks rt freq wakeups io spans counts contention; do
		ftally $table workload.trace >"$table.csv" 2>/dev/null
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
	run killed signalled KILL -o /tmp/killed.trace --for rt
	sleep 2
	record after-kill --for rt -d 200ms
}

output_cases() {
	run stdout piped cat --for rt -- echo chatter >stdout.trace
	run closed-pipe piped true --for rt -d 200ms
	run full on_small_disk 2m --for spans -b 512 -- sh -c \
		"for i in \$(seq 50); do flood 200 800; sleep 0.2; done"
	run overfull on_small_disk 2m --for spans -- sh -c \
		"cat /dev/zero >/small/other 2>&1; flood 2000 800; sleep 3"
}

top_level_cases() {
	: >$T/trace
	echo boot >$T/trace_clock
	echo 0 >$T/tracing_on
	echo 1 >$T/options/hex
	echo 0 >$T/options/overwrite
	record settings --for spans -e task -- sh -c "echo 'B|1|odd' >$T/trace_marker; echo E >$T/trace_marker"
	echo local >$T/trace_clock
	echo 1 >$T/tracing_on
	echo 0 >$T/options/hex
	echo 1 >$T/options/overwrite

	echo 1 >$T/events/task/task_newtask/enable
	echo "somebody else's" >$T/trace_marker
	record busy --for spans -d 200ms
	record busy-default -d 200ms
	echo 0 >$T/events/task/task_newtask/enable
	grep -c "somebody else's" $T/trace >busy.kept
	: >$T/trace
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
	record performance --for freq -d 3s
	record sample --for rt,spans -e power:cpu_idle -- sh -c \
		"echo 'B|1|nap' >$T/trace_marker; sleep 0.1; echo E >$T/trace_marker"
	echo 0 >/sys/devices/system/cpu/cpu1/online
	record offline --for freq -d 200ms
	echo 1 >/sys/devices/system/cpu/cpu1/online
	record unknown-event -e sched:no_such_event -d 200ms
	ending_cases
	output_cases
	top_level_cases
	loss_cases
}

uname -srm
nproc >cpus
echo 7 >/tmp/seven
for recorder in ftally-record capture.sh; do
	(mkdir $recorder && cd $recorder && unmounted_cases)
done
mount -t tracefs nodev $T
# The size from before the buffer's first use is one that cannot be written back.
echo 1408 >$T/buffer_size_kb
for recorder in ftally-record capture.sh; do
	(cd $recorder && all_cases)
done
# As over ssh.
cd capture.sh && run sent sh -s -- -o - --for rt -d 200ms </bin/capture.sh >sent.trace

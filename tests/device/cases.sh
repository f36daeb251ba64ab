# shellcheck shell=sh disable=SC2154
# What the scenes share. They set `recorder`. A case leaves CASE.status, .err, .before and .after
# (the state of tracefs), and most a .trace.
T=/sys/kernel/tracing

tracefs_state() {
	grep tracefs /proc/mounts || return 0
	grep debugfs /proc/mounts
	ls $T/instances
	(cd $T && grep '' tracing_on trace_clock buffer_size_kb current_tracer set_event \
		tracing_cpumask saved_cmdlines_size trace_options kprobe_events per_cpu/cpu*/buffer_size_kb \
		events/btrfs/btrfs_tree_lock/trigger set_event_pid set_event_notrace_pid set_ftrace_filter \
		events/sched/sched_switch/filter events/sched/sched_process_exit/filter \
		events/ftrace/print/trigger &&
		grep -s '' buffer_subbuf_size_kb; grep 'Snapshot is' snapshot)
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

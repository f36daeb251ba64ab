#!/bin/sh
# Runs in the guest, and only there: records cost_load with each --for, and leaves in `table` the
# records and the share of the instructions that each recorder took.
[ $PPID = 1 ] && [ -f /scene.sh ] || exit 1
mount -t tracefs nodev /sys/kernel/tracing

# usage: share RECORDER OPTION...
share() {
	recorder=$1
	shift
	count=$("$recorder" -o /tmp/trace "$@" -- cost_load /mnt "$seconds" "${warm_up:-0}" 2>/tmp/messages)
	cat /tmp/messages >>messages
	awk "BEGIN { printf \"%.1f%%\", 100 * (1 - $count / $unrecorded) }"
}

row() {
	binary=$(share ftally-record "$@")
	records=$(sed -n 's/.*wrote \([0-9]*\) record.*/\1/p' /tmp/messages)
	echo "| $* | $records | $binary | $(share capture.sh "$@") |" | tee -a table
}

seconds=1
cost_load /mnt $seconds 0 >/dev/null
unrecorded=$(cost_load /mnt $seconds 0)
echo "Without a recorder, the counts of two runs are $unrecorded and $(cost_load /mnt $seconds 0)." | tee table
echo "| Options | Records | ftally-record | capture.sh |" >>table
# The table `counts` has no events of its own.
for table in all explain $(capture.sh --help | sed -n 's/^Tables: //p'); do
	[ "$table" = counts ] || row --for "$table"
done
row --for locks --stack btrfs_tree_lock --stack btrfs_tree_read_lock
row --for states --stack sched_switch

# A flight recorder is measured once its past is full, and for as long as its rarest search takes to come.
seconds=30
warm_up=7
unrecorded=$(cost_load /mnt $seconds 0)
flight_row() {
	echo "| $* | $(share ftally-record "$@") |" | tee -a table
}
echo "| Options, for $seconds s | ftally-record |" >>table
flight_row --last 5s
flight_row --stop-on 'periodic --deadline 50ms'
flight_row --stop-on 'states --where state=preempted --longer-than 100ms'
flight_row --stop-on 'wakeups --longer-than 50ms'

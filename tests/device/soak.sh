#!/bin/sh
# Runs in the guest, and only there: the flight recorder waits for ten minutes, while processes come
# and go. `resident` gets its memory in KiB every ten seconds, and test_flight.py judges that.
[ $PPID = 1 ] && [ -f /scene.sh ] || exit 1
mount -t tracefs nodev /sys/kernel/tracing
rare_stall calm 1 4000 &
ftally-record -o soak.trace -d 10min --stop-on 'periodic --where comm=servo' --stop-on marker:never \
	--stop-on 'spans --longer-than 500ms' 2>soak.err &
recorder=$!
for sample in $(seq 59); do
	for round in $(seq 20); do
		echo "B|1|step $sample.$round" >/sys/kernel/tracing/trace_marker
		dd if=/dev/zero of=/mnt/file bs=4096 count=1 conv=fsync 2>/dev/null
		echo E >/sys/kernel/tracing/trace_marker
		sleep 0.48
	done
	sed -n 's/^VmRSS:[^0-9]*\([0-9]*\).*/\1/p' /proc/$recorder/status >>resident
done
wait $recorder
echo $? >soak.status

#!/bin/sh
# Runs in the guest, and only there: lets ftally-record wait for each kind of trigger.
# test_flight.py judges what it leaves.
[ $PPID = 1 ] && [ -f /scene.sh ] || exit 1
# shellcheck source=tests/device/cases.sh
. /bin/cases.sh
recorder=ftally-record
servo='periodic --where comm=servo'

mount -t tracefs nodev $T
echo 1408 >$T/buffer_size_kb
# The thread is in its cgroup from long before the past that is kept.
mkdir -p /sys/fs/cgroup
grep -q cgroup2 /proc/mounts || mount -t cgroup2 nodev /sys/fs/cgroup
mkdir /sys/fs/cgroup/control
echo $$ >/sys/fs/cgroup/control/cgroup.procs
for policy in /sys/devices/system/cpu/cpufreq/policy*; do echo performance >"$policy/scaling_governor"; done

record deadline --stop-on "$servo" -- rare_stall preempt 55 500
record hang --stop-on "$servo" -- rare_stall hang 20 500
record span --last 2s --stop-on marker:never --stop-on 'spans --where name=job --longer-than 500ms' -- \
	rare_stall preempt 20 500
record state --last 2s --stop-on 'states --where state=preempted --where cgroup=/control --where comm=servo --longer-than 500ms' -- \
	rare_stall preempt 20 500
record marker --last 2s --stop-on 'marker:is late' -- rare_stall marker 20 500
record tracing-off --last 2s --stop-on tracing-off -- rare_stall tracing-off 20 500
record captures --last 2s --captures 2 --for explain --stop-on "$servo" -- rare_stall preempt 40 500
record calm --last 2s --stop-on "$servo" -- rare_stall calm 1 30
record misspelt --stop-on 'periodic --where comm=sevro' -- rare_stall preempt 5 10
record small --last 1min --max-size 64K -- sh -c "for i in \$(seq 100); do sync; sleep 0.05; done"
run interrupted signalled INT -o interrupted.trace --stop-on marker:never
# What is in the folder, and which files are open, while it waits.
mkdir quiet
run quiet $recorder -o quiet/trace --stop-on "$servo" -- \
	sh -c "rare_stall calm 1 10; ls -A quiet >quiet.files; ls -l /proc/\$PPID/fd >quiet.open"

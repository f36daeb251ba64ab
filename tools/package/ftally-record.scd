# NOTES

The events are recorded in a tracefs instance of the recorder's own, and written as a trace.dat of
version 7. For *spans* the top-level buffer is recorded too, unless it is in use, and its older records are kept. All
settings are put back at the end, and probes are removed.

Each thread's process and cgroup, and the board's energy model, are stored in the file. So are the
kernel's symbols, where stacks, probes or the events' fields need them.

*--for code* records what *--for explain* does, and adds stacks at switches, system calls, page
faults, reclaim, compaction, work items and timeouts. It is heavy, and no part of *all*.

With *--stop-on* or *--last*, only the recent past is kept, in memory, and nothing is written until
the end. A stop is marked in the file and explained on standard error, and COMMAND then gets SIGTERM.

SIGINT, SIGTERM and SIGHUP end the recording, which is then written as usual, and are passed on to
COMMAND. With *-o -*, what COMMAND prints goes to standard error.

# EXIT STATUS

1 after a stop. Without one, COMMAND's, if that is not 0; 128 and the signal's number if a signal ended it; 126 or 127 if it
could not be started. Otherwise:

*0*
	The file was written. Lost events are warned about.

*2*
	Bad usage, or no file could be made. An older file is kept.

*3*
	The disk was nearly full, so the recording ended early; or a trigger may have missed a stall. The file is whole.

# ENVIRONMENT

*FTALLY_TRACEFS*
	Where tracefs is mounted. With it, no other place is tried and nothing is mounted.

*FTALLY_DEBUGFS*
	Where debugfs is mounted, which has the energy model.

*FTALLY_CGROUPFS*
	Where the root of cgroup v2 is mounted.

*TMPDIR*
	Where the data waits with *-o -*.

# SEE ALSO

*ftally*(1), *trace-cmd-report*(1), *trace-cmd.dat.v7*(5)

/*
 * What readers hand to analyses: the same struct whichever file format it came from. An event owns
 * nothing; all its text is interned in the recording's pool of names, and NULL where unknown.
 */
#ifndef FORMATS_EVENTS_EVENT_H
#define FORMATS_EVENTS_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#define CPUS_MAX 8192
/* The end of a gap that lasts as long as the recording. */
#define UNTIL_THE_END INT64_MAX
#define PID_UNKNOWN (-1)
/* Only on EVENT_RECORD, EVENT_FORK and EVENT_RENAME: a perf sample may name no CPU. */
#define CPU_UNKNOWN UINT16_MAX

/* The comment names the member of struct event. One record may give several events. */
enum event_type {
	EVENT_GAP, /* gap */
	EVENT_RECORD, /* record: every record of any kind, after its other events */
	EVENT_PROBE, /* probe: a record that the request names */
	EVENT_MARKER, /* marker: a marker that contains text which the request looks for */
	EVENT_SWITCH, /* sched_switch */
	EVENT_SETPRIO, /* setprio */
	EVENT_WAKING, /* task: the one that is woken */
	EVENT_WAKEUP, /* task */
	EVENT_FORK, /* fork */
	EVENT_RENAME, /* task: the new name */
	EVENT_FREQUENCY, /* power: kHz */
	EVENT_FREQUENCY_MARKER, /* power: kHz */
	EVENT_IDLE, /* power: the idle state's index, or IDLE_EXIT */
	EVENT_HOTPLUG_ENTER, /* hotplug */
	EVENT_HOTPLUG_EXIT, /* hotplug */
	EVENT_TREE_LOCK, /* tree_lock */
	EVENT_TREE_UNLOCK, /* tree_lock */
	EVENT_BLOCK_ISSUE, /* block */
	EVENT_BLOCK_REQUEUE, /* block */
	EVENT_BLOCK_COMPLETE, /* block */
	EVENT_CONTENTION_BEGIN, /* contention */
	EVENT_CONTENTION_END, /* contention */
	EVENT_SPAN_MARKER, /* span */
	EVENT_FUNCTION_ENTRY, /* function */
	EVENT_FUNCTION_EXIT, /* function */
	EVENT_TYPES
};

typedef uint32_t event_mask;
#define EVENT_BIT(type) ((event_mask)1 << EVENT_##type)
#define ALL_EVENTS (((event_mask)1 << EVENT_TYPES) - 1)

#define IDLE_EXIT UINT32_MAX
/* For tree_lock.wait: a try or atomic variant; and a wait that began before tracing did. */
#define WAIT_NONE (-1)
#define WAIT_UNKNOWN (-2)

enum block_op {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_FLUSH,
	BLOCK_DISCARD,
	BLOCK_ZEROES,
	BLOCK_ZONE,
	BLOCK_OTHER,
};

struct event {
	int64_t time; /* ns on the trace clock, from 0 to TIME_MAX */
	const char *comm; /* the task's name, where the file gives one beside each record */
	int32_t pid; /* the thread that logged it */
	uint16_t cpu; /* that logged it; below CPUS_MAX, like every CPU number here */
	uint8_t type;
	union {
		/* Delivered at its start. */
		struct {
			int64_t end;
			event_mask
				concerns; /* what its instance holds; ALL_EVENTS if it is alone */
		} gap;
		struct {
			const char *name; /* without its system: "sched_switch" */
			int64_t period; /* of a perf sample; else -1 */
		} record;
		struct {
			unsigned int index; /* into the request's probes */
			uint64_t value; /* its field: a number, or an interned name's address */
		} probe;
		struct {
			unsigned int found; /* bit N: it contains the request's needles[N] */
		} marker;
		struct {
			const char *prev_comm, *next_comm;
			int32_t prev_pid, next_pid;
			int32_t prev_prio, next_prio; /* the kernel's: -1 to 139 */
			bool prev_runnable; /* R or R+ */
		} sched_switch;
		struct {
			int32_t pid, old_prio, new_prio;
		} setprio;
		struct {
			const char *comm;
			int32_t pid;
		} task;
		struct {
			const char *child_comm;
			int32_t parent_pid, child_pid;
		} fork;
		struct {
			uint32_t cpu, state; /* cpu is cpu_id: the subject */
		} power;
		struct {
			uint32_t cpu;
			int32_t step; /* idx */
			int32_t target; /* on entry: the state to reach; on exit: the state reached
					 */
		} hotplug;
		struct {
			const char *fs; /* the UUID as the kernel prints it; NULL if garbled */
			uint64_t block, owner;
			int64_t wait; /* see tree_lock_wait() */
			bool write;
		} tree_lock;
		struct {
			const char *comm; /* on issue */
			uint64_t sector;
			uint32_t dev; /* major << 20 | minor */
			uint32_t sectors, bytes; /* nr_sector; and bytes on issue, as logged */
			enum block_op op;
		} block;
		struct {
			const char *symbol; /* on begin, if the address is in a data symbol */
			uint64_t address;
			uint32_t flags; /* on begin: the kernel's LCB_F_ bits */
		} contention;
		struct {
			const char *name; /* may be NULL for 'E' */
			int64_t cookie; /* for 'S' and 'F' */
			int32_t process; /* the pid that the marker states */
			char phase; /* 'B', 'E', 'S' or 'F' */
		} span;
		struct {
			const char *name; /* the symbol, else the address as "0x..." */
			int64_t duration; /* on exit; -1 if not logged */
			int32_t depth;
		} function;
	};
};

#endif

/* A trace stores each kernel event under a number, and does not say which. This does. */
#ifndef FORMATS_INPUT_PERFETTO_CATALOG_H
#define FORMATS_INPUT_PERFETTO_CATALOG_H

#include <stdint.h>

/* The numbers that the reader itself looks into. */
enum {
	FTRACE_SCHED_SWITCH = 4,
	FTRACE_SCHED_WAKING = 20,
	FTRACE_TASK_RENAME = 236,
	FTRACE_GENERIC = 327, /* an event that Perfetto does not know, with its fields' names */
	FTRACE_SCHED_PI_SETPRIO = 353,
	FTRACE_KPROBE = 542,
	FTRACE_NUMBERS = 1024, /* all that are known lie below */
	FTRACE_FIRST_DESCRIBED = 65536, /* from here on, bundles describe them */
};

/*
 * An event is described by a line such as "sched:sched_waking comm:c pid:i - success:i?". Its
 * fields come in the order of their numbers, from 1. A "-" stands for a number that is not used,
 * and a "?" follows a number that only some kernels have. These letters give the types.
 */
enum proto_type {
	PROTO_INT32 = 'i',
	PROTO_UINT32 = 'u',
	PROTO_INT64 = 'l',
	PROTO_UINT64 = 'q',
	PROTO_TEXT = 's',
	PROTO_COMM = 'c',
	PROTO_DEVICE = 'd', /* as user space's makedev() packs it */
	PROTO_FUNCTION = 'f', /* an index into the writer's symbols */
	PROTO_POINTER = 'p', /* see pointers.h; no line has this letter */
	PROTO_TASK_STATE = 't',
	PROTO_ARGUMENTS = 'a', /* a system call's six, as a field that is repeated */
};

/* The line for the event with NUMBER, for the caller to free; NULL if it is not known. */
char *catalog_describe(uint32_t number);
/* The number of the first event called NAME, or 0. */
uint32_t catalog_number(const char *name);

#endif

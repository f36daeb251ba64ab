/*
 * What readers hand to analyses: the same struct whichever file format it came from. An event owns
 * nothing; all its text is interned in the recording's pool of names, and NULL where unknown.
 */
#ifndef FORMATS_EVENTS_EVENT_H
#define FORMATS_EVENTS_EVENT_H

#include "formats/events/type_set.h"

#define CPUS_MAX 8192
/* The end of a gap that lasts as long as the recording. */
#define UNTIL_THE_END INT64_MAX
#define PID_UNKNOWN (-1)
/* A perf sample may name no CPU. Only records, samples, forks, renames and cgroups lack one. */
#define CPU_UNKNOWN UINT16_MAX
/* The room for a tracepoint's fields, which makes an event one cache line. */
#define EVENT_FIELDS_SIZE 40

/*
 * The events that readers make themselves have these types, and each has a member in struct event.
 * The kernel's tracepoints follow them in the recording's list. One record may give several events.
 */
enum {
	EVENT_GAP, /* gap */
	EVENT_RECORD, /* record: every record of any kind, after its other events */
	EVENT_MARKER, /* marker: a marker that contains text which the request looks for */
	EVENT_SPAN_MARKER, /* span */
	EVENT_COUNTER_MARKER, /* counter */
	EVENT_FREQUENCY_MARKER, /* frequency: a sample, not a change */
	EVENT_STACK, /* stack: that of the events which follow, up to the next of these */
	EVENT_CPU_SAMPLE, /* stack: where a profiler found the CPU; it precedes its EVENT_RECORD */
	EVENT_RECORD_END, /* record_end: after all events of a record; EVENT_STACK is made from it
			   */
	READER_EVENTS
};

/* What the CPU was running when it logged an event. Each can be interrupted by the later ones. */
enum event_context {
	CONTEXT_UNKNOWN, /* The recording does not tell. */
	CONTEXT_TASK,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ, /* or an NMI */
};

/* From a record's common_flags. */
static inline enum event_context context_of_flags(uint8_t flags)
{
	enum {
		HARDIRQ = 0x08,
		SOFTIRQ = 0x10,
		NMI = 0x40
	};
	/* A table needs no branch, and the contexts follow one another at random. */
	static const uint8_t contexts[] = {
		[0] = CONTEXT_TASK,
		[SOFTIRQ] = CONTEXT_SOFTIRQ,
		[HARDIRQ] = CONTEXT_HARDIRQ,
		[HARDIRQ | SOFTIRQ] = CONTEXT_HARDIRQ,
		[NMI... NMI | HARDIRQ | SOFTIRQ] = CONTEXT_HARDIRQ,
	};

	return contexts[flags & (HARDIRQ | SOFTIRQ | NMI)];
}

/* Where a thread was. Each text is NULL if the record does not tell. See stack.h. */
struct stack_trace {
	const char *frames; /* the kernel's */
	/* The rest is filled in only for a request that `wants_symbols`. */
	const char *user_frames;
	const char *sampled; /* the frame of a sample's own address, which needs no call graph */
	bool is_sampled_in_user;
	bool is_cpu_sample;
};

/* What a reader knows of a record's stack trace. */
struct record_end {
	union {
		struct stack_trace own; /* for STACK_OWN */
		struct {
			const char *name; /* of its event */
			const char *frames;
			uintptr_t instance; /* any number that tells the buffers of one CPU apart */
		};
	};
	enum stack_place {
		STACK_OWN, /* No other record has its stack. */
		STACK_MAY_FOLLOW, /* A later record of its buffer may hold its stack. */
		STACK_OF_EARLIER, /* `frames` is the stack of an earlier record. */
	} place;
};

struct event {
	int64_t time; /* ns on the trace clock, from 0 to TIME_MAX */
	const char *comm; /* the task's name, where the file gives one beside each record */
	int32_t pid; /* the thread that logged it */
	uint16_t cpu; /* that logged it; below CPUS_MAX, like every CPU number here */
	uint8_t type;
	uint8_t context; /* an enum event_context */
	union {
		/* A tracepoint's fields, as its declaration lays them out. See EVENT_FIELDS(). */
		unsigned char fields[EVENT_FIELDS_SIZE] __attribute__((aligned(8)));
		/* Delivered at its start. */
		struct {
			int64_t end;
			struct type_set concerns; /* what its instance holds; all if it is alone */
		} gap;
		struct {
			const char *name; /* without its system: "sched_switch" */
			int64_t period; /* of a perf sample; else -1 */
		} record;
		struct {
			unsigned int found; /* bit N: it contains the request's needles[N] */
		} marker;
		struct {
			const char *name; /* NULL or empty for an 'E' that gives none */
			/* With the process and the cookie, this pairs an 'S' with its 'F'. */
			const char *key;
			int64_t cookie; /* for 'S' and 'F' */
			int32_t process; /* the pid that the marker states */
			char phase; /* 'B', 'E', 'S' or 'F' */
		} span;
		struct {
			const char *name;
			int64_t value;
			int32_t process; /* the pid that the marker states */
		} counter;
		struct {
			uint32_t cpu, khz;
		} frequency;
		struct stack_trace stack;
		struct record_end record_end;
		/* In place of `record`, while formats/input looks for copies of records. */
		struct {
			const char *name;
			uint64_t instance __attribute__((aligned(8))); /* any number for it */
			uint64_t digest; /* of its event, task and fields */
			uint64_t area; /* with `offset`, where it lies */
			uint32_t offset;
			uint8_t worth; /* The copy that tells most is kept. */
		} surveyed;
	};
};

/* EVENT's fields as the struct that its tracepoint declares: EVENT_FIELDS(wakeup, event)->pid. */
#define EVENT_FIELDS(tag, event) ((const struct tag *)(const void *)(event)->fields)
/* The same for a reader that fills them in. */
#define EVENT_FIELDS_TO_SET(tag, event) ((struct tag *)(void *)(event)->fields)

#endif

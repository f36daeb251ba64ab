/* What a sleeping thread was waiting for, or why the recording cannot tell. */
#ifndef ANALYZER_MACHINE_SLEEP_REASON_H
#define ANALYZER_MACHINE_SLEEP_REASON_H

#include "analyzer/machine/priority.h"

/* Why the cause of some time is unknown. */
enum blind_spot {
	BLIND_NOWHERE,
	BLIND_GAP,
	BLIND_SUSPEND,
	BLIND_NO_SWITCHES,
	BLIND_SWITCH_MISSING,
	BLIND_UNRECORDED_CPU,
	BLIND_NO_WAKING,
	BLIND_NEVER_WOKEN,
	BLIND_NEVER_RAN,
	BLIND_MOVED,
	BLIND_WAKER_UNSURE,
	BLIND_NO_CONTEXT,
	BLIND_UNNAMED_INTERRUPT,
	BLIND_NO_TIMER_EVENTS,
	BLIND_TIMER_UNDATED,
	BLIND_KERNEL_INTERRUPT,
	BLIND_HALF_A_HANDLER,
	BLIND_TOO_DEEP,
	BLIND_NOT_EXPORTED,
	BLIND_SPOTS
};

struct sleep_reason {
	enum {
		SLEPT_FOR_UNKNOWN,
		SLEPT_FOR_TASK,
		SLEPT_FOR_TIMER,
		SLEPT_FOR_DEVICE,
		NOT_YET_BORN,
		SLEEPS_FOR_OWNER, /* It was never woken, and has lent its priority to that of a
				     lock. */
	} kind;
	enum blind_spot blind_spot; /* for the whole of an unknown sleep, and else from `due` on */
	/* The waker or the parent; or the thread that delivered the wakeup, and 0 if none did. */
	int32_t pid;
	uint16_t cpu; /* that logged the waking */
	int64_t due; /* when the timer was due or the interrupt came */
	const char *device; /* also the one that had set a waker to work, if that is a kworker */
	/* The task that had the CPU, for loopback input or BLIND_NO_CONTEXT; else its pid is 0. */
	struct sched_task sender;
};

static inline bool is_network_input(const char *interrupt)
{
	return interrupt && !strcmp(interrupt, "NET_RX");
}

#endif

/* A table's keys: what its rows are grouped and filtered by. */
#ifndef ANALYZER_DECLARE_KEYS_H
#define ANALYZER_DECLARE_KEYS_H

#include "formats/events/event.h"
#include "formats/events/field_value.h"
#include "util/map.h"

/* The keys that a table shows at once, and all that an analysis may have. */
#define KEYS_MAX MAP_KEY_WORDS_MAX
#define ALL_KEYS_MAX 32

/* A key's value: an unsigned number, or the address of a name that is the only one of its text. */
typedef uint64_t key_value;
typedef uint32_t key_mask;
#define KEY_UNKNOWN VALUE_UNKNOWN
#define KEY_BIT(index) ((key_mask)1 << (index))

static inline key_value key_text(const char *name)
{
	return name ? (uintptr_t)name : KEY_UNKNOWN;
}

static inline key_value key_pid(int32_t pid)
{
	return pid < 0 ? KEY_UNKNOWN : (key_value)pid;
}

/* No kernel gives out higher pids, which bounds whatever is kept for each task. */
static inline bool pid_is_possible(int32_t pid)
{
	return pid >= 0 && pid <= 1 << 22;
}

/* Tells tasks apart: every CPU has an idle task of its own, and all have pid 0. */
static inline uint64_t task_identity(const struct event *event)
{
	return event->pid ? (uint32_t)event->pid : 1ULL << 32 | event->cpu;
}

enum key_type {
	KEY_NUMBER,
	KEY_TEXT,
	KEY_FIELD, /* a field_value: a signed or unsigned number, or text */
};

enum stack_need {
	NEEDS_KERNEL_STACK = 1,
	NEEDS_SYMBOLS = 2, /* also the frames in user space, and the addresses of samples */
};

struct subscription;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits their declarations */
struct key {
	const char *name;
	enum key_type type;
	const char *help;
	const char *const *choices; /* may be NULL: all the names that it takes, then NULL */
	/* May be NULL. The name that some numbers go by, and NULL for the others. */
	const char *(*label)(key_value number);
	/* May be NULL. The part of the machine that gives it, which makes its job live. */
	const struct subscription *part;
	/* It takes more events or another pass, so a worst list shows it only if --by names it. */
	bool is_costly;
	enum stack_need stack_need; /* 0 unless it comes from a stack. See machine/stacks.h. */
	bool has_frames; /* Its text is a stack's frames, with semicolons between them. */
};

#endif

/*
 * The spans that have begun and not yet ended, and the stretches that they give the table `spans`
 * when they end. span_events.c says which events begin and end them.
 */
#ifndef ANALYZER_SPANS_OPEN_SPANS_H
#define ANALYZER_SPANS_OPEN_SPANS_H

#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/exit_marks.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/spans/marker_ends.h"

/* The table's keys and measures. */
enum {
	SPAN_NAME,
	SPAN_SOURCE,
	SPAN_CPU,
	SPAN_PID,
	SPAN_COMM,
	SPAN_TGID,
	SPAN_CGROUP,
	SPAN_KEYS
};
enum {
	SPAN_WHOLE,
	SPAN_SELF
};

/* The first two are also lanes, and each pair has a lane from PAIR on. */
enum {
	FROM_MARKER,
	FROM_FUNCTION,
	FROM_PAIR,
	FROM_ASYNC
};
#define PROBE_LANE (FROM_PAIR + PAIRS_MAX)
extern const char *const span_sources[];

/* An S|F span. Like a pair that is matched by a field, it may end on any task, so it nests nowhere.
 */
struct async_span {
	int64_t start;
	uint64_t exits_mark;
	int32_t process; /* as its marker states */
	key_value keys[SPAN_KEYS];
};

/* What sets a span apart from one of its name around it. */
struct repeat {
	key_value cpu, comm, length_class;
};

struct open_spans {
	const struct context *context;
	/* May be NULL. FRAME has begun at TIME if IS_BEGIN, and else is about to end then. */
	void (*on_change)(struct open_spans *spans, struct frame *frame, int64_t time,
			  bool is_begin);
	/* May be NULL. The span that PID began at START, and that may end anywhere, has ended. */
	void (*on_far_end)(struct open_spans *spans, int32_t pid, int64_t start,
			   const struct event *end);
	bool ignores_pairs;

	struct nesting nesting;
	struct marker_ends marker_ends;
	struct map async;
	struct map repeat_tags; /* from a struct repeat to its place in `repeats`, counted from 1 */
	VECTOR(struct repeat) repeats;
	struct gaps gaps;
	struct suspends suspends;
	struct exit_marks exits;
	/* The latest thread to exit, or 0 once its open spans have been dropped. */
	int32_t exited_pid;
	int64_t exited_at;
	struct pair_events pairs;
	struct open_begins begins;
	struct field_keys fields;
	size_t key_count; /* with those of fields */
	uint64_t pairs_begun;
	uint64_t across_gap, across_suspend, unended, unbegun, selfless, recursed;
};

/* STATE is a struct open_spans. */
void open_spans_init(void *state, const struct context *context);
/* Warns of the spans that were left out. */
void open_spans_finish(void *state);
void open_spans_deinit(void *state);

/* Fails the pass if too many are open. */
bool spans_are_full(struct open_spans *spans);
/* Only pairs have fields, so FROM is NULL for other spans. */
void spans_set_field_keys(const struct open_spans *spans, key_value *keys, const key_value *from);
/* If the time from START to END makes no span, returns the count of those left out like it. */
uint64_t *spans_interruption(struct open_spans *spans, int64_t start, int64_t end);

/* The rest are for spans that nest on a task. LANE, NAME and VARIANT are as in nesting_push(). */
struct frame *spans_begin(struct open_spans *spans, const struct event *event, unsigned int lane,
			  const char *name, uint64_t variant);
/*
 * The span that EVENT ends in a pair's LANE. If there is none, EVENT is counted as an end with no
 * begin.
 */
struct frame *spans_top_to_end(struct open_spans *spans, const struct event *event,
			       unsigned int lane);
void spans_end(struct open_spans *spans, struct frame *frame, int64_t time);
/* Leaves out FRAME, which is over by NOW with no end to show for it, and counts it in COUNTER. */
void spans_drop(struct open_spans *spans, struct frame *frame, int64_t now, uint64_t *counter);
void spans_on_exit(void *spans, const struct slice *exit);
/* Leaves out the spans of the latest thread to exit. */
void spans_drop_exited(struct open_spans *spans);

#endif

/* What --stop-on waits for, and how it is found in a recording. */
#ifndef TOOLS_RECORD_TRIGGER_H
#define TOOLS_RECORD_TRIGGER_H

#include "analyzer/cli/stall_choice.h"
#include "analyzer/gate/definition.h"

struct trigger {
	const char *text; /* as it was typed */
	enum {
		ON_STALL,
		ON_MARKER,
		ON_TRACING_OFF
	} kind;
	const char *marker;
	struct definition words;
	struct stall_choice choice;
	struct query *query;

	/* What the searches have learned. */
	int64_t searched_until, searched_whole_at;
	bool sees_loops;
	bool has_late_exit; /* A loop ended with a cycle that was a little too long. */
	int64_t lead_in; /* how far back a search has to reach to see a whole stall */
	uint64_t seen; /* stalls of any length */
	int64_t longest, longest_deadline;
};

struct triggers {
	struct trigger **at;
	size_t count, capacity;
};

/* The first time that a trigger was due. */
struct hit {
	struct trigger *trigger; /* NULL if there is none */
	int64_t time;
	int64_t start; /* of the stall */
	bool is_unfinished;
};

struct error *trigger_parse(const char *text, struct trigger **ret) MUST_CHECK;
void trigger_destroy(struct trigger *trigger);
DEFINE_SCOPED(trigger)

/* A stall that is longer than this is due; 0 for a deadline. */
static inline int64_t trigger_threshold(const struct trigger *trigger)
{
	return trigger->choice.text.has_longer_than ? trigger->choice.text.longer_than : 0;
}

/* Its table needs a few cycles of a thread to know it for a loop. */
static inline bool trigger_watches_loops(const struct trigger *trigger)
{
	return trigger->kind == ON_STALL && trigger->choice.table->stall->deadline;
}

bool trigger_has_condition(const struct trigger *trigger, const char *key);
/* Leaves *HIT alone if TRACE has nothing that is due. */
struct error *trigger_search(struct trigger *trigger, struct trace *trace,
			     struct hit *hit) MUST_CHECK;
/* Appends the sentences that `explain` has for the stall of HIT, each on a line. */
struct error *hit_explain(const struct hit *hit, struct trace *trace, struct text *text) MUST_CHECK;

#endif

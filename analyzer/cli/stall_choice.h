/* The options that choose stalls, which `explain`, `export` and the recorder's --stop-on share. */
#ifndef ANALYZER_CLI_STALL_CHOICE_H
#define ANALYZER_CLI_STALL_CHOICE_H

#include "analyzer/cli/command.h"
#include "analyzer/explain/stall.h"

/* Starts zeroed; declare it SCOPED(stall_choice). It must not move after stall_choice_init(). */
struct stall_choice {
	struct settings settings;
	const struct analysis *table; /* NULL for all that have stalls */
	struct query_text text;
	struct conditions_typed where;
	bool assumes_wakers;
	VECTOR(struct query *) queries;
};

void stall_choice_init(struct stall_choice *choice);
void stall_choice_scope_end(struct stall_choice *choice);

/* --of and --worst, then those that `narrowing_flags` points to. Their target is the choice. */
extern const struct flag stall_choice_flags[], *const narrowing_flags;
/* Adds the options of the tables that have stalls. */
void flag_groups_add_stall_tables(struct flag_groups *groups, struct settings *settings);
/* Free `at`. */
struct text tables_with_stalls(void);
/* Call it after the options. A table that has no stalls is refused unless IS_FOR_VS. */
struct error *stall_choice_settle(struct stall_choice *choice, bool is_for_vs) MUST_CHECK;

static inline bool looks_for_standouts(const struct stall_choice *choice)
{
	return !choice->table && !choice->text.has_longer_than;
}

/* Fills in `queries`. */
struct error *stall_choice_plan(struct stall_choice *choice) MUST_CHECK;
/*
 * The first answers in RESULTS, which has a timeline, are those to these queries. *IS_CALM is set
 * if nothing stands out, and STALLS then gets the longest of each kind.
 */
struct error *stalls_choose(const struct stall_choice *choice, const char *trace,
			    struct results *results, struct stalls *stalls,
			    bool *is_calm) MUST_CHECK;

#endif

/* Finds the stalls to explain: they are the worst stretches of the tables that declare any. */
#ifndef ANALYZER_EXPLAIN_SELECTION_H
#define ANALYZER_EXPLAIN_SELECTION_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/view.h"
#include "analyzer/tally/worst.h"

/*
 * The query that lists the stalls of TABLE. CHOICE gives `worst`, `where`, `longer_than` and
 * `settings`; the rest of it is not looked at.
 */
struct error *stall_query_create(const struct analysis *table, const struct query_text *choice,
				 struct query **ret) MUST_CHECK;
/* The same for just the rows of a report's LIST, where no conditions means all stretches. */
struct error *listed_query_create(const struct analysis *table, const struct query_text *list,
				  struct query **ret) MUST_CHECK;
/* The query that lists all among which the first one chooses, whatever their length. */
struct error *candidate_query_create(const struct analysis *table, const struct query_text *choice,
				     struct query **ret) MUST_CHECK;
/* The same for a table with deadlines, with just the responses that it counts. */
struct error *response_query_create(const struct analysis *table, struct query **ret) MUST_CHECK;
/* Sets *RET to the stall that ENTRY of such a list stands for, with its deadline if it has one. */
void listed_candidate(const struct analysis *table, const struct worst_entry *entry,
		      struct stall *ret);
/* The query that lists the stalls of TABLE which may stand out. SETTINGS may be NULL. */
struct error *standout_query_create(const struct analysis *table, struct settings *settings,
				    struct query **ret) MUST_CHECK;
/* The same for every stall, of any length unless CHOICE says otherwise, and for every run on a CPU.
 */
struct error *every_stall_query_create(const struct analysis *table,
				       const struct query_text *choice,
				       struct query **ret) MUST_CHECK;
struct error *cpu_time_query_create(const struct query_text *choice, struct query **ret) MUST_CHECK;
/* Sets *RET to the stall that ENTRY of one of those two stands for. Gives its subject, or NULL. */
const char *listed_stall(const struct analysis *table, const struct worst_entry *entry,
			 struct stall *ret);
/*
 * Appends the stalls in the finished TALLY of such a query, the longest first. One that another
 * table has given already, for the same thread and time, is left out.
 */
void stalls_add(struct stalls *stalls, const struct tally *tally);
/* The same, but it is an error if there were more than the list could hold. */
struct error *stalls_add_all(struct stalls *stalls, const struct tally *tally) MUST_CHECK;

#endif

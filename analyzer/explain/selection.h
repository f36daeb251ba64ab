/* Finds the stalls to explain: they are the worst stretches of the tables that declare any. */
#ifndef ANALYZER_EXPLAIN_SELECTION_H
#define ANALYZER_EXPLAIN_SELECTION_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/view.h"

/*
 * The query that lists the stalls of TABLE. CHOICE gives `worst`, `where`, `longer_than` and
 * `settings`; the rest of it is not looked at.
 */
struct error *stall_query_create(const struct analysis *table, const struct query_text *choice,
				 struct query **ret) MUST_CHECK;
/* The query that lists the stalls of TABLE which may stand out. SETTINGS may be NULL. */
struct error *standout_query_create(const struct analysis *table, struct settings *settings,
				    struct query **ret) MUST_CHECK;
/*
 * Appends the stalls in the finished TALLY of such a query, the longest first. One that another
 * table has given already, for the same thread and time, is left out.
 */
void stalls_add(struct stalls *stalls, const struct tally *tally);

#endif

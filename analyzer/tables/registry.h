/* The list of all tables. */
#ifndef ANALYZER_TABLES_REGISTRY_H
#define ANALYZER_TABLES_REGISTRY_H

#include "analyzer/declare/analysis.h"

/* In the order of the manual; ends with NULL. */
extern const struct analysis *const analyses[];

/* NULL if there is none. */
const struct analysis *analysis_find(const char *name);
/* Adds the events of every table to LIST, so that one pass tells which tables a trace can give. */
struct error *analyses_list_events(struct tracepoints *list,
				   const struct settings *settings) MUST_CHECK;

/* The tables' option sets that are wanted, each once, then NULL. The caller frees the list. */
const struct option_set **option_sets_where(bool (*is_wanted)(const struct analysis *table,
							      const struct option_set *set));
/* Those that have `for_all_tables`. */
const struct option_set **option_sets_for_all_tables(void);

#endif

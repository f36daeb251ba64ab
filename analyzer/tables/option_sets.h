/* The options that several tables share. A table declares any other in its own file. */
#ifndef ANALYZER_TABLES_OPTION_SETS_H
#define ANALYZER_TABLES_OPTION_SETS_H

#include "analyzer/declare/option.h"

extern const struct option_set all_tasks_options; /* --all */
extern const struct option_set frequency_options; /* --initial-freq, --bridge-gaps */

/* The sets of all tables that have `for_all_tables`, each once, then NULL. The caller frees it. */
const struct option_set **option_sets_for_all_tables(void);

#endif

/* The options that several tables share. A table declares any other in its own file. */
#ifndef ANALYZER_TABLES_OPTION_SETS_H
#define ANALYZER_TABLES_OPTION_SETS_H

#include "analyzer/declare/option.h"

extern const struct option_set all_tasks_options; /* --all */
extern const struct option_set frequency_options; /* --initial-freq, --bridge-gaps */

#endif

/* The events that a recorder switches on for a table. */
#ifndef TOOLS_RECORD_TABLE_EVENTS_H
#define TOOLS_RECORD_TABLE_EVENTS_H

#include "analyzer/declare/analysis.h"

/* What `--for explain` stands for: the tables whose events say why a thread waited. */
#define EXPLAIN_TABLES "states,irq,periodic,io"

/* Enough for each of the table's keys, not only for those that it shows by default. Free `at`. */
struct subscribed_events table_events(const struct analysis *table);
/* Whether it has the key cgroup. */
bool table_has_cgroups(const struct analysis *table);
/* The probe that is recorded along with the table, as --probe takes it; NULL if it has none. */
const char *table_probe(const struct analysis *table);

#endif

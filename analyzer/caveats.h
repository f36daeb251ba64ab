/* The warnings that concern all tables of a run: events that were lost, or recorded twice. */
#ifndef ANALYZER_CAVEATS_H
#define ANALYZER_CAVEATS_H

#include "analyzer/run.h"

/* USED has the events that the tables are made from. */
void caveats_add(struct run *run, event_mask used);

#endif

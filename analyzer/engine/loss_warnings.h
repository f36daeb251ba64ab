/* The warnings that concern all tables of a run: events that were lost, or recorded twice. */
#ifndef ANALYZER_ENGINE_LOSS_WARNINGS_H
#define ANALYZER_ENGINE_LOSS_WARNINGS_H

#include "analyzer/engine/run.h"

/* USED has the events that the tables are made from. */
void add_loss_warnings(struct run *run, event_mask used);

#endif

/* The warnings that concern all tables of a run: events that were lost, or recorded twice. */
#ifndef ANALYZER_ENGINE_LOSS_WARNINGS_H
#define ANALYZER_ENGINE_LOSS_WARNINGS_H

#include "analyzer/tally/view.h"

#define LOST_COLUMN_ADVICE "where lost_ns is not 0, sums and counts are lower bounds"

/* WINDOW is that of the table which lost the most time, or NULL if none has a gap. */
void warn_of_losses(const struct recording *recording, const struct window *window,
		    struct notes *warnings);
/* USED has the events that the tables are made from. */
void warn_of_doubles(const struct recording *recording, const struct type_set *used,
		     struct notes *warnings);

#endif

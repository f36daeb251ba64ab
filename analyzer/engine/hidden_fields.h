/* A table's own key hides an event's field of the same name, such as `caller`. */
#ifndef ANALYZER_ENGINE_HIDDEN_FIELDS_H
#define ANALYZER_ENGINE_HIDDEN_FIELDS_H

#include "analyzer/engine/trace.h"
#include "analyzer/tally/tally.h"

/* Says how to ask for each field of EVENT that is hidden by a key which the finished TALLY has
 * empty. */
void note_hidden_fields(struct trace *trace, const struct tracepoint *event,
			const struct tally *tally, struct notes *warnings);

#endif

/* The value of any event's field, for a probe. */
#ifndef FORMATS_INPUT_TEXT_PROBE_H
#define FORMATS_INPUT_TEXT_PROBE_H

#include "formats/input/text/body.h"

/* KIND may be NULL. False if BODY does not show FIELD. */
bool probe_value(struct bodies *bodies, const struct event_kind *kind, struct scan body,
		 const struct event *origin, const char *field, uint64_t *ret);

#endif

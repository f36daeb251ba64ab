/* The fields of the events in the catalog, in each way that the kernel and the tools print them. */
#ifndef FORMATS_INPUT_TEXT_BODY_H
#define FORMATS_INPUT_TEXT_BODY_H

#include "formats/events/catalog.h"
#include "formats/input/text/scan.h"

/* One thread's working memory. Set `names`, and zero the rest. */
struct bodies {
	struct name_cache *names;
	const char *fs; /* the last UUID met */
};

/* Fills in the member of EVENT that KIND, which is no marker, stands for. False if BODY is broken.
 */
bool body_parse(struct bodies *bodies, const struct event_kind *kind, struct scan body,
		struct event *event);

/* The text of a record of the marker KIND. False if BODY has only the address of its text. */
bool body_marker(const struct event_kind *kind, struct scan *body);

/* The rest are parts of body_parse(). */

#define ARRAY_BYTES 16

/* "ARRAY[63, c3, ...]", which is how trace-cmd report -R prints bytes that are not all ASCII. */
bool body_array(struct scan text, uint8_t ret[ARRAY_BYTES]);

/* A task's name, from the value of a field. */
static inline const char *body_comm(struct name_cache *names, struct scan text)
{
	uint8_t bytes[ARRAY_BYTES];

	if (scan_left(&text) > COMM_MAX && body_array(text, bytes))
		return name_cache_intern(names, (const char *)bytes, sizeof(bytes));
	return scan_intern(names, text);
}

bool body_parse_sched(struct name_cache *names, struct scan body, struct event *event);
bool body_parse_function(struct name_cache *names, struct scan body, struct event *event);

#endif

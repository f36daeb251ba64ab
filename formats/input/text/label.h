/* What follows a line's columns and tells which event it is. */
#ifndef FORMATS_INPUT_TEXT_LABEL_H
#define FORMATS_INPUT_TEXT_LABEL_H

#include "formats/input/catalog.h"
#include "formats/input/request.h"
#include "formats/input/text/head.h"

struct label {
	const char *name; /* as the binary formats name the event */
	const struct event_kind *kind; /* NULL if no analysis looks into it */
	int64_t period; /* of a perf sample; else -1 */
	uint32_t probes; /* bit N: the request's probes[N] names it */
	bool is_bare_marker; /* its text follows at once, without who wrote it */
};

/* One thread's working memory. Set `names` and `request`, and zero the rest. */
struct labels {
	struct name_cache *names;
	const struct request *request;
	struct label latest;
	struct known_label {
		struct memo_key key;
		bool is_perf;
		struct label label;
	} known[256];
};

/* These give a label that holds until the next call. */

/* Moves LINE past its label. NULL, with LINE as it was, if it has none. */
const struct label *label_parse(struct labels *labels, struct scan *line, enum layout layout);
/* For a record whose line does not name it. */
const struct label *label_named(struct labels *labels, const char *name);

#endif

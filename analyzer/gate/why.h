/* Why runs got slower, in words. analyzer/diff/ finds them, and each format shows them. */
#ifndef ANALYZER_GATE_WHY_H
#define ANALYZER_GATE_WHY_H

#include "formats/output/document.h"
#include "util/output.h"

enum why_kind {
	WHY_HEADING, /* names the build in a history */
	WHY_SENTENCE, /* about one subject */
	WHY_PART, /* of the sentence before it, with its numbers aligned */
	WHY_NOTE,
};

/* Starts zeroed; declare it SCOPED(why). */
struct why {
	struct why_line {
		enum why_kind kind;
		char *text; /* raw */
		/* For WHY_PART: `text` has these figures, and its words from `words` on. */
		struct why_part {
			struct short_text size, share;
			/* its length in a bar; negative if it went against the whole change */
			int64_t along;
			enum series_kind kind;
			size_t words;
		} part;
	} * at;
	size_t count, capacity;
};

void why_scope_end(struct why *why);
void why_add(struct why *why, enum why_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void why_add_part(struct why *why, struct why_part part, const char *words);
void why_add_notes(struct why *why, const struct notes *notes);
/* As plain lines, of which PUT gets each without its end. */
void why_each_line(const struct why *why, void (*put)(struct output *output, const char *raw),
		   struct output *output);
/* For a terminal. */
void why_write(const struct why *why, struct output *output);

#endif

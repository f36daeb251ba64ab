/* Gets at the lines of a text that is encoded, compressed or embedded in a page or in JSON. */
#ifndef FORMATS_INPUT_TEXT_UNWRAP_H
#define FORMATS_INPUT_TEXT_UNWRAP_H

#include "formats/events/recording.h"
#include "formats/input/io/spool.h"
#include "formats/input/text/scan.h"

/* Starts zeroed. */
struct unwrapped {
	struct source source; /* bytes, with a line feed after each line */
	struct spool *spool; /* where they are, unless the file had them so */
	struct text layers; /* what was taken off: "UTF-16, systrace HTML" */
};

struct error *unwrap_open(struct unwrapped *plain, const struct source *source,
			  struct recording *recording) MUST_CHECK;
/* Makes COPY the text, and takes it over. */
void unwrap_replace(struct unwrapped *plain, struct spool *copy);
void unwrap_close(struct unwrapped *plain);

/* The layers. Each tells by HEAD whether it is there, and copies what is inside it to TO. */

#define COPY_SIZE (64 << 10)

bool utf16_recognize(struct scan head);
struct error *utf16_copy(const struct source *source, struct scan head, struct spool *to,
			 struct recording *recording) MUST_CHECK;

bool atrace_recognize(struct scan head);
struct error *atrace_copy(const struct source *source, struct scan head, struct spool *to,
			  struct recording *recording) MUST_CHECK;

bool json_recognize(struct scan head);
struct error *json_copy(const struct source *source, struct scan head, struct spool *to,
			struct recording *recording) MUST_CHECK;

bool html_recognize(struct scan head);
struct error *html_copy(const struct source *source, struct scan head, struct spool *to,
			struct recording *recording) MUST_CHECK;

#endif

/* Gets at the lines of a text that is encoded, compressed or embedded in a page. */
#ifndef FORMATS_INPUT_TEXT_PLAIN_H
#define FORMATS_INPUT_TEXT_PLAIN_H

#include "formats/input/recording.h"
#include "formats/input/spool.h"
#include "formats/input/text/scan.h"

/* Starts zeroed. */
struct plain {
	struct source source; /* bytes, with a line feed after each line */
	struct spool *spool; /* where they are, unless the file had them so */
	struct text layers; /* what was taken off: "UTF-16, systrace HTML" */
};

struct error *plain_open(struct plain *plain, const struct source *source,
			 struct recording *recording) MUST_CHECK;
void plain_close(struct plain *plain);

/* The layers. Each tells by HEAD whether it is there, and copies what is inside it to TO. */

#define COPY_SIZE (64 << 10)

bool utf16_recognize(struct scan head);
struct error *utf16_copy(const struct source *source, struct scan head, struct spool *to,
			 struct recording *recording) MUST_CHECK;

bool atrace_recognize(struct scan head);
struct error *atrace_copy(const struct source *source, struct scan head, struct spool *to,
			  struct recording *recording) MUST_CHECK;

bool html_recognize(struct scan head);
struct error *html_copy(const struct source *source, struct scan head, struct spool *to,
			struct recording *recording) MUST_CHECK;

#endif

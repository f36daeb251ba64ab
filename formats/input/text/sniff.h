/* What the two ends of a text tell: whether it is a trace, who printed it, and whether it is cut.
 */
#ifndef FORMATS_INPUT_TEXT_SNIFF_H
#define FORMATS_INPUT_TEXT_SNIFF_H

#include "formats/events/recording.h"
#include "formats/input/io/source.h"

struct sniffed {
	const char *printer; /* "tracefs text" */
	bool is_perf, lacks_cpus;
	uint64_t first_record; /* where its line ends */
	uint64_t entries; /* as the kernel's header counts them; else 0 */
	bool has_wrapped; /* the header counts more as written */
	bool lacks_line_end; /* the last line looks whole, though nothing ends it */
};

/* Refuses what cannot be read. A last line that is cut short is damage, and leaves SOURCE. */
struct error *text_sniff(struct source *source, struct recording *recording,
			 struct sniffed *ret) MUST_CHECK;

#endif

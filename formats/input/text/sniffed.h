/* What text_sniff() learns about a text, and the parser needs to know. */
#ifndef FORMATS_INPUT_TEXT_SNIFFED_H
#define FORMATS_INPUT_TEXT_SNIFFED_H

#include <stdbool.h>
#include <stdint.h>

struct sniffed {
	const char *printer; /* "tracefs text" */
	bool is_perf, is_report, lacks_cpus, has_contexts;
	bool has_tracer; /* the header names one other than nop */
	uint64_t first_record; /* where its line ends */
	uint64_t entries; /* as the kernel's header counts them; else 0 */
	bool has_wrapped; /* the header counts more as written */
	bool lacks_line_end; /* the last line looks whole, though nothing ends it */
};

#endif

/* What describes the records of an exported trace.dat: only the formats and symbols that they use.
 */
#ifndef FORMATS_EXPORT_DAT_PARTS_H
#define FORMATS_EXPORT_DAT_PARTS_H

#include <stdatomic.h>

#include "formats/input/ring/ring.h"
#include "formats/output/dat/dat_file.h"

/* Call dat_parts_init(), and declare it SCOPED(dat_parts). */
struct dat_parts {
	const struct ring *ring;
	atomic_bool *has_id;
	struct used_symbols {
		const struct symbols *all;
		atomic_bool *is_used;
	} kallsyms, printk;
	struct text texts[TRACING_PARTS], version, options;
	char *uname;
};

void dat_parts_init(struct dat_parts *parts, const struct ring *ring);
void dat_parts_scope_end(struct dat_parts *parts);
/* Several threads may call this at once. */
void dat_parts_note(struct dat_parts *parts, const struct raw_record *record);
/* After the last record: fills in all of CONTENTS but the instances. */
void dat_parts_finish(struct dat_parts *parts, const struct cutting *cutting,
		      struct dat_contents *contents);

#endif

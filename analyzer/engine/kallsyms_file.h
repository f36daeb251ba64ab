/* A copy of /proc/kallsyms, or a System.map, that the user gives beside a recording. */
#ifndef ANALYZER_ENGINE_KALLSYMS_FILE_H
#define ANALYZER_ENGINE_KALLSYMS_FILE_H

#include "analyzer/declare/settings.h"
#include "formats/events/recording.h"
#include "formats/input/binary/symbols.h"

#define KALLSYMS_MAX_MIB 256

/* --kallsyms and --symfs, whose target is a struct settings. */
extern const struct flag symbol_flags[];

struct kallsyms_file {
	char *text;
	struct symbols symbols; /* they point into the text */
};

/* PATH may be compressed. An error gives the cause, and the caller names the file. */
struct error *kallsyms_file_read(const char *path, struct kallsyms_file **ret) MUST_CHECK;
void kallsyms_file_destroy(struct kallsyms_file *file);
DEFINE_SCOPED(kallsyms_file)

/* Refuses FILE if RECORDING shows that its kernel was at another address. */
struct error *kallsyms_file_check(const struct kallsyms_file *file,
				  const struct recording *recording) MUST_CHECK;

#endif

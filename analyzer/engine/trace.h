/* An opened recording, over which any number of passes can be made, one at a time. */
#ifndef ANALYZER_ENGINE_TRACE_H
#define ANALYZER_ENGINE_TRACE_H

#include "analyzer/declare/settings.h"
#include "formats/input/reader.h"

struct kallsyms_file;

struct trace {
	const char *path;
	struct recording *recording;
	struct reader *reader;
	struct kallsyms_file *kallsyms; /* NULL unless the user gave one */
	struct symfs *symfs;
};

/*
 * Opens PATH to look for the events of every table, and for those that SETTINGS name. Both must
 * outlive the trace. An error names the file. SOURCE and GUESS are as for reader_open().
 */
struct error *trace_open_source(const char *path, const struct source *source, enum guess *guess,
				const struct settings *settings, struct trace **ret) MUST_CHECK;

static inline MUST_CHECK struct error *trace_open(const char *path, const struct settings *settings,
						  struct trace **ret)
{
	return trace_open_source(path, NULL, NULL, settings, ret);
}

void trace_destroy(struct trace *trace);
DEFINE_SCOPED(trace)

/* A pass that leaves the recording's `found` as it is, since tables were made from that. */
struct error *trace_read_aside(struct trace *trace, const struct request *request) MUST_CHECK;

/* Puts the trace's name in front of ERROR, which may be NULL. */
struct error *trace_error(const struct trace *trace, struct error *error) MUST_CHECK;

#endif

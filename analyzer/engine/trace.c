#include "analyzer/engine/trace.h"

#include "analyzer/tables/registry.h"

struct error *trace_open(const char *path, const struct settings *settings, struct trace **ret)
{
	SCOPED(trace) struct trace *trace = NEW(struct trace);

	trace->path = path;
	trace->recording = recording_create();
	TRY(analyses_list_events(&trace->recording->tracepoints, settings));
	TRY(trace_error(trace, reader_open(path, trace->recording, &trace->reader)));
	*ret = TAKE(trace);
	return NULL;
}

void trace_destroy(struct trace *trace)
{
	if (trace->reader)
		reader_destroy(trace->reader);
	if (trace->recording)
		recording_destroy(trace->recording);
	free(trace);
}

struct error *trace_error(const struct trace *trace, struct error *error)
{
	return error_wrap(error, "cannot analyze '%s'", trace->path);
}

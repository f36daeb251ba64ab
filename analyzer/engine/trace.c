#include "analyzer/engine/trace.h"

#include "analyzer/engine/kallsyms_file.h"
#include "analyzer/tables/registry.h"
#include "analyzer/timeline/recorder.h"
#include "formats/events/stack.h"
#include "formats/input/programs/symfs.h"

static struct error *add_symbols(struct trace *trace, const char *path)
{
	TRY(kallsyms_file_read(path, &trace->kallsyms));
	trace->recording->given_symbols = &trace->kallsyms->symbols;
	return kallsyms_file_check(trace->kallsyms, trace->recording);
}

static struct error *list_events(struct tracepoints *list, const struct settings *settings)
{
	SCOPED(free) struct subscribed_events events = { 0 };

	TRY(analyses_list_events(list, settings));
	subscriptions_flatten(timeline_recorder.events, ALL_KEYS, &events);
	VECTOR_EACH(event, &events)
		TRY(tracepoints_add(list, event->tracepoint));
	return tracepoints_add(list, &kernel_stack);
}

struct error *trace_open_source(const char *path, const struct source *source, enum guess *guess,
				const struct settings *settings, struct trace **ret)
{
	SCOPED(trace) struct trace *trace = NEW(struct trace);

	trace->path = path;
	trace->recording = recording_create();
	trace->recording->threads = settings->threads;
	TRY(list_events(&trace->recording->tracepoints, settings));
	TRY(error_wrap(symfs_create(settings->symfs, trace->recording->names, &trace->symfs),
		       "--symfs '%s'", settings->symfs));
	trace->recording->symfs = trace->symfs;
	TRY(trace_error(trace, reader_open(path, source, guess, trace->recording, &trace->reader)));
	if (settings->kallsyms)
		TRY(trace_error(trace, error_wrap(add_symbols(trace, settings->kallsyms),
						  "--kallsyms '%s'", settings->kallsyms)));
	*ret = TAKE(trace);
	return NULL;
}

void trace_destroy(struct trace *trace)
{
	if (trace->reader)
		reader_destroy(trace->reader);
	symfs_scope_end(&trace->symfs);
	if (trace->recording)
		recording_destroy(trace->recording);
	if (trace->kallsyms)
		kallsyms_file_destroy(trace->kallsyms);
	free(trace);
}

struct error *trace_read_aside(struct trace *trace, const struct request *request)
{
	struct recording *recording = trace->recording;
	struct pass_summary found = recording->found;

	recording->found = (struct pass_summary){ 0 };

	struct error *error = reader_read(trace->reader, request);

	free(recording->found.cpus.at);
	recording->found = found;
	return error;
}

struct error *trace_error(const struct trace *trace, struct error *error)
{
	return error_wrap(error, "cannot analyze '%s'", trace->path);
}

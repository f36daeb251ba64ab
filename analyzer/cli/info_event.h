/* ftally info --event: the fields of one event, their types and a few of their values. */
#ifndef ANALYZER_CLI_INFO_EVENT_H
#define ANALYZER_CLI_INFO_EVENT_H

#include "analyzer/engine/trace.h"
#include "formats/output/table.h"

/* Sends SINK a row for each field of the event that the user has TYPED, and ends it. */
struct error *info_event(struct trace *trace, const char *typed,
			 struct table_sink *sink) MUST_CHECK;

#endif

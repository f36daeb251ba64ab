/* What a trace.dat holds besides its pages, as the plain content of its sections. */
#ifndef TOOLS_RECORD_METADATA_H
#define TOOLS_RECORD_METADATA_H

#include "tools/record/plan.h"
#include "tools/record/tasks.h"

/* In the order of their ids in the file. */
enum section {
	SECTION_HEADERS,
	SECTION_FTRACE_FORMATS,
	SECTION_EVENT_FORMATS,
	SECTION_SYMBOLS,
	SECTION_PRINTK,
	SECTION_TASK_NAMES,
	SECTIONS
};

/* Starts zeroed. */
struct metadata {
	struct text sections[SECTIONS];
	char *clock;
	struct tasks tasks;
	char *energy_model; /* NULL if the board has none */
	char *cgroups_at_start, *cgroups_at_end; /* may be NULL */
	bool skips_markers;
};

/* Before the recording: the formats, the tasks that exist, their cgroups, and the energy model. */
void metadata_begin(struct metadata *metadata, const struct tracing *tracing,
		    const struct plan *plan);
/* As soon as the events are on: which threads have stayed in their cgroups meanwhile. */
void metadata_confirm(struct metadata *metadata, const struct plan *plan);
/* As soon as they are off, since any later move is unseen: the cgroups again. */
void metadata_note_end(struct metadata *metadata, const struct plan *plan);
/* After it: the tasks that came since, and the symbols. */
void metadata_finish(struct metadata *metadata, const struct tracing *tracing,
		     const struct plan *plan);
void metadata_deinit(struct metadata *metadata);

/* The file is in the host's byte order, as the kernel's pages are. */
#define ADD_NUMBER(text, type, number) \
	text_add(text, (const char *)&(type){ (type)(number) }, sizeof(type))

/* With its NUL. */
static inline void add_string(struct text *text, const char *string)
{
	text_add(text, string, strlen(string) + 1);
}

#endif

#include "tools/record/metadata.h"

#include "tools/record/cgroups.h"
#include "tools/record/energy_model.h"
#include "tools/record/say.h"
#include "tools/record/symbols.h"

/* Takes CONTENT, and puts its size before it. */
static void add_file(struct text *section, char *content)
{
	ADD_NUMBER(section, uint64_t, strlen(content));
	text_add(section, content, strlen(content));
	free(content);
}

static void add_headers(struct text *section, const struct tracing *tracing)
{
	add_string(section, "header_page");
	add_file(section, tracing_read(tracing->own, "events/header_page"));
	add_string(section, "header_event");
	add_file(section, tracing_read(tracing->own, "events/header_event"));
}

/* Those of markers, of trace_printk() and of stack traces. We run no tracer. */
static void add_ftrace_formats(struct text *section, const struct tracing *tracing)
{
	static const char *const names[] = { "print", "bprint", "bputs", "raw_data",
					     "kernel_stack" };
	SCOPED(free) struct text formats = {};
	uint32_t count = 0;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!tracefs_event_file_exists(tracing->top, "ftrace", names[i], "format"))
			continue;
		add_file(&formats, tracing_read(tracing->top, "events/ftrace/%s/format", names[i]));
		count++;
	}
	ADD_NUMBER(section, uint32_t, count);
	if (count)
		text_add(section, formats.at, formats.count);
}

/* The file may name a system any number of times, so each event stands by itself. */
static void add_event_formats(struct text *section, const struct tracing *tracing,
			      const struct plan *plan)
{
	ADD_NUMBER(section, uint32_t, plan->enabled.count);
	VECTOR_EACH(event, &plan->enabled) {
		add_string(section, event->system);
		ADD_NUMBER(section, uint32_t, 1);
		add_file(section, tracing_read(tracing->own, "events/%s/%s/format", event->system,
					       event->name));
	}
}

/* The table is too large to copy once more, so its size is filled in afterwards. */
static void add_symbols(struct text *section, unsigned int kinds)
{
	uint32_t size;

	ADD_NUMBER(section, uint32_t, 0);
	if (!symbols_copy(section, kinds) && kinds)
		say("note: /proc/kallsyms gives no addresses, so functions and locks will have no "
		    "names; 'sysctl kernel.kptr_restrict=1' shows them to root");
	size = section->count - sizeof(size);
	memcpy(section->at, &size, sizeof(size));
}

void metadata_begin(struct metadata *metadata, const struct tracing *tracing,
		    const struct plan *plan)
{
	metadata->clock = xstrdup(tracing->clock);
	metadata->energy_model = energy_model_read();
	metadata->skips_markers = tracing->skips_markers;
	add_headers(&metadata->sections[SECTION_HEADERS], tracing);
	add_ftrace_formats(&metadata->sections[SECTION_FTRACE_FORMATS], tracing);
	add_event_formats(&metadata->sections[SECTION_EVENT_FORMATS], tracing, plan);
	tasks_init(&metadata->tasks);
	tasks_add_living(&metadata->tasks);
	if (plan->cgroup_root)
		metadata->cgroups_at_start = cgroups_list(plan->cgroup_root);
}

void metadata_confirm(struct metadata *metadata, const struct plan *plan)
{
	SCOPED(free) char *before = TAKE(metadata->cgroups_at_start);

	if (before)
		metadata->cgroups_at_start = cgroups_list_unmoved(plan->cgroup_root, before);
}

void metadata_note_end(struct metadata *metadata, const struct plan *plan)
{
	if (plan->cgroup_root)
		metadata->cgroups_at_end = cgroups_list(plan->cgroup_root);
}

void metadata_finish(struct metadata *metadata, const struct tracing *tracing,
		     const struct plan *plan)
{
	SCOPED(free) char *printk = tracing_read(tracing->top, "printk_formats");
	struct tasks *tasks = &metadata->tasks;

	/* /proc comes first, because the kernel's lists may still hold tasks of an earlier trace.
	 */
	tasks_add_living(tasks);
	tasks_add_saved(tasks, tracing);
	add_file(&metadata->sections[SECTION_TASK_NAMES], xstrdup(tasks->names.at ?: ""));
	ADD_NUMBER(&metadata->sections[SECTION_PRINTK], uint32_t, strlen(printk));
	text_add(&metadata->sections[SECTION_PRINTK], printk, strlen(printk));
	add_symbols(&metadata->sections[SECTION_SYMBOLS], plan->symbols);
}

void metadata_deinit(struct metadata *metadata)
{
	for (size_t i = 0; i < SECTIONS; i++)
		free(metadata->sections[i].at);
	free(metadata->clock);
	free(metadata->energy_model);
	free(metadata->cgroups_at_start);
	free(metadata->cgroups_at_end);
	tasks_deinit(&metadata->tasks);
}

#include "tools/record/metadata.h"

#include "formats/output/dat/dat_file.h"
#include "tools/record/cgroups.h"
#include "tools/record/energy_model.h"
#include "tools/record/say.h"
#include "tools/record/symbols.h"
#include "util/bytes.h"
#include "util/clock.h"

/* The file is in the host's byte order, as the kernel's pages are. */
static void add_count(struct text *section, size_t count)
{
	text_add_number(section, count, 4, HOST_IS_BIG_ENDIAN);
}

/* Takes CONTENT, and puts its size before it. */
static void add_file(struct text *section, char *content)
{
	dat_add_sized(section, content, 8, HOST_IS_BIG_ENDIAN);
	free(content);
}

static void add_headers(struct text *section, const struct tracing *tracing)
{
	text_add_string(section, "header_page");
	add_file(section, tracing_read(tracing->own, "events/header_page"));
	text_add_string(section, "header_event");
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
	add_count(section, count);
	if (count)
		text_add(section, formats.at, formats.count);
}

/* The file may name a system any number of times, so each event stands by itself. */
static void add_event_formats(struct text *section, const struct tracing *tracing,
			      const struct plan *plan)
{
	add_count(section, plan->enabled.count);
	VECTOR_EACH(event, &plan->enabled) {
		text_add_string(section, event->system);
		add_count(section, 1);
		add_file(section, tracing_read(tracing->own, "events/%s/%s/format", event->system,
					       event->name));
	}
}

/* The table is too large to copy once more, so its size is filled in afterwards. */
static void add_symbols(struct text *section, unsigned int kinds)
{
	uint32_t size;

	section->count = 0;
	add_count(section, 0);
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
	add_headers(&metadata->parts[PART_HEADERS], tracing);
	add_ftrace_formats(&metadata->parts[PART_FTRACE_FORMATS], tracing);
	add_event_formats(&metadata->parts[PART_EVENT_FORMATS], tracing, plan);
	VECTOR_EACH(event, &plan->enabled)
		text_printf(&metadata->events, "%s\n", event->name);
	tasks_init(&metadata->tasks);
	tasks_add_living(&metadata->tasks);
}

int64_t metadata_note_date(struct metadata *metadata, const struct tracing *tracing)
{
	int64_t before = clock_now(CLOCK_REALTIME), time = tracing_now(tracing),
		taken = clock_now(CLOCK_REALTIME) - before;

	/* If we were preempted in between, the two would seem to have moved apart. */
	if (time && taken >= 0 && (taken < NS_PER_MS || !metadata->dates.count))
		dates_add(&metadata->dates, time, before + taken / 2 - time);
	return time;
}

void metadata_note_end(struct metadata *metadata, const struct plan *plan)
{
	free(metadata->cgroups_at_end);
	metadata->cgroups_at_end = plan->cgroup_root ? cgroups_list(plan->cgroup_root) : NULL;
}

void metadata_finish(struct metadata *metadata, const struct tracing *tracing,
		     const struct plan *plan)
{
	SCOPED(free) char *printk = tracing_read(tracing->top, "printk_formats");
	struct tasks *tasks = &metadata->tasks;

	/* /proc comes first, because the kernel's lists may still hold tasks of an earlier trace.
	 */
	tasks_add_living(tasks);
	tasks_add_saved_names(tasks, tracing);
	tasks_add_saved_tgids(tasks, tracing);
	metadata->parts[PART_PRINTK].count = 0;
	dat_add_sized(&metadata->parts[PART_PRINTK], printk, 4, HOST_IS_BIG_ENDIAN);
	add_symbols(&metadata->parts[PART_SYMBOLS], plan->symbols);
}

void metadata_deinit(struct metadata *metadata)
{
	for (size_t i = 0; i < TRACING_PARTS; i++)
		free(metadata->parts[i].at);
	free(metadata->clock);
	free(metadata->events.at);
	free(metadata->energy_model);
	free(metadata->dates.at);
	free(metadata->cgroups_at_end);
	tasks_deinit(&metadata->tasks);
}

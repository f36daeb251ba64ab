#include "tools/record/metadata.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/events/locking.h"

/* The longest name that the kernel's events hold. */
#define COMM_MAX 15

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

/* Those of markers and of trace_printk(); we run no tracer. */
static void add_ftrace_formats(struct text *section, const struct tracing *tracing)
{
	static const char *const names[] = { "print", "bprint", "bputs", "raw_data" };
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

static void name_task(struct metadata *metadata, unsigned long pid, const char *name)
{
	bool *named = map_insert(&metadata->named, MAP_KEY(pid));

	if (!*named && *name)
		text_printf(&metadata->task_names, "%lu %.*s\n", pid, COMM_MAX, name);
	*named = true;
}

/* The name that events would hold; "" if the task has gone. */
static void read_comm(const char *path, char name[COMM_MAX + 1])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, name, COMM_MAX);
	const char *worker;

	if (fd >= 0)
		close(fd);
	name[MAX(size, 0)] = 0;
	name[strcspn(name, "\n")] = 0;
	/* /proc adds the workqueue that a worker last served. */
	worker = text_after(name, "kworker/");
	if (worker && (is_digit(*worker) || *worker == 'u'))
		name[strcspn(name, "+-")] = 0;
}

/* The kernel's own list holds 128 names by default, and enlarging it would empty it for others. */
static void name_living_tasks(struct metadata *metadata)
{
	char name[COMM_MAX + 1];
	glob_t found;

	/* In a container /proc has other pids than the events. */
	read_comm("/proc/2/comm", name);
	if (!text_equal(name, "kthreadd") ||
	    glob("/proc/[0-9]*/task/[0-9]*/comm", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];

		read_comm(path, name);
		name_task(metadata, strtoul(strchr(path, 'k') + 2, NULL, 10), name);
	}
	globfree(&found);
}

static void name_saved_tasks(struct metadata *metadata, const struct tracing *tracing)
{
	SCOPED(free) char *saved = tracing_read(tracing->top, "saved_cmdlines");
	char *rest = saved;

	while (rest) {
		char *line = strsep(&rest, "\n"), *name;
		unsigned long pid = strtoul(line, &name, 10);

		if (pid && *name == ' ')
			name_task(metadata, pid, name + 1);
	}
}

/*
 * LINE is "ADDRESS TYPE NAME", and then a module's name. A module's symbols are in no order, so we
 * cannot tell which of them end its data. Most of the others start with __ and are made by macros.
 */
static bool symbol_is_wanted(const char *line, const char *type, bool locks)
{
	bool is_variable = strchr("bBdD", *type) && !text_after(type + 1, " __");

	return (locks && (is_variable || strchr(line, '['))) ||
	       text_after(type + 1, " tracing_mark_write\n");
}

/*
 * The whole table takes more memory than all else here. Markers need one symbol, and locks those of
 * data. Where the table is cut, a nameless symbol keeps the last one from covering what follows.
 */
static void add_symbols(struct text *section, bool locks)
{
	FILE *table = fopen("/proc/kallsyms", "re");
	SCOPED(free) char *line = NULL;
	bool kept_last = false;
	size_t room = 0;
	uint32_t size;

	ADD_NUMBER(section, uint32_t, 0);
	if (!table)
		return;
	while (getline(&line, &room, table) > 0) {
		size_t digits = strcspn(line, " ");
		bool keep;

		/* Addresses are all zeros where kernel.kptr_restrict hides them. */
		if (!line[digits] || !line[digits + 1] || strspn(line, "0") == digits)
			continue;
		keep = symbol_is_wanted(line, line + digits + 1, locks);
		if (keep)
			text_add(section, line, strlen(line));
		else if (kept_last)
			text_printf(section, "%.*s t _omitted\n", (int)digits, line);
		if (kept_last && !locks)
			break;
		kept_last = keep;
	}
	fclose(table);
	size = section->count - sizeof(size);
	memcpy(section->at, &size, sizeof(size));
}

void metadata_begin(struct metadata *metadata, const struct tracing *tracing,
		    const struct plan *plan)
{
	metadata->clock = tracing->clock;
	map_init(&metadata->named, 1, sizeof(bool));
	add_headers(&metadata->sections[SECTION_HEADERS], tracing);
	add_ftrace_formats(&metadata->sections[SECTION_FTRACE_FORMATS], tracing);
	add_event_formats(&metadata->sections[SECTION_EVENT_FORMATS], tracing, plan);
	name_living_tasks(metadata);
}

void metadata_finish(struct metadata *metadata, const struct tracing *tracing,
		     const struct plan *plan)
{
	SCOPED(free) char *printk = tracing_read(tracing->top, "printk_formats");
	struct text *names = &metadata->task_names;

	name_saved_tasks(metadata, tracing);
	add_file(&metadata->sections[SECTION_TASK_NAMES], xstrdup(names->at ? names->at : ""));
	ADD_NUMBER(&metadata->sections[SECTION_PRINTK], uint32_t, strlen(printk));
	text_add(&metadata->sections[SECTION_PRINTK], printk, strlen(printk));
	add_symbols(&metadata->sections[SECTION_SYMBOLS], plan_wants(plan, &contention_begin));
}

void metadata_deinit(struct metadata *metadata)
{
	for (size_t i = 0; i < SECTIONS; i++)
		free(metadata->sections[i].at);
	free(metadata->task_names.at);
	map_deinit(&metadata->named);
}

#include "formats/input/text/pid_namespace.h"

#include "formats/events/pid_map.h"
#include "formats/events/sched.h"
#include "formats/input/text/body.h"
#include "formats/input/text/event_name.h"
#include "formats/input/text/lines.h"
#include "util/text.h"

/* The ids are taken to agree if they do in this many switches, or these blocks have none. */
#define SWITCHES_TRIED 32
#define BLOCKS_TRIED 64

struct seen_switch {
	uint64_t line_end;
	int32_t inner, outer; /* of the task that leaves */
	int32_t next; /* an outer id */
};

struct cpu_switches {
	struct seen_switch *at;
	size_t count, capacity;
};

struct pid_namespace {
	VECTOR(struct cpu_switches) cpus;
	struct map outer_ids; /* by inner id; PID_UNKNOWN where several tasks had that */
};

struct namespace_search {
	struct pid_namespace *found;
	uint64_t switches, mismatches; /* of tasks other than the idle one */
	struct lines lines;
	struct name_cache names;
	struct prefix_parser prefixes;
	struct event_names labels;
	struct bodies bodies;
};

void pid_namespace_destroy(struct pid_namespace *pid_namespace)
{
	VECTOR_EACH(switches, &pid_namespace->cpus)
		free(switches->at);
	free(pid_namespace->cpus.at);
	map_deinit(&pid_namespace->outer_ids);
	free(pid_namespace);
}

static void see_line(struct namespace_search *search, struct scan line)
{
	struct line_prefix head;

	if (!line_prefix_parse(&search->prefixes, &line, &head) || head.layout != LAYOUT_PERF ||
	    head.cpu >= CPUS_MAX)
		return;

	const struct event_name *label = event_name_parse(&search->labels, &line, head.layout);
	struct event event = { .pid = head.pid };
	const struct task_switch *change = EVENT_FIELDS(task_switch, &event);

	scan_blanks(&line);
	if (!label || !text_equal(label->name ?: "", sched_switch.name) ||
	    !parse_switch(&search->bodies, line, &event))
		return;

	struct cpu_switches *switches = VECTOR_REACH(&search->found->cpus, head.cpu);

	*VECTOR_PUSH(switches) = (struct seen_switch){ lines_position(&search->lines), head.pid,
						       change->prev_pid, change->next_pid };
	/* A task that is exiting has no id in perf's eyes. */
	if (head.pid < 0 || !change->prev_pid)
		return;
	search->switches++;
	search->mismatches += head.pid != change->prev_pid;
	if (head.pid)
		pid_map_add(&search->found->outer_ids, head.pid, change->prev_pid);
}

/* A few mismatches may be garbled digits. */
static bool ids_differ(const struct namespace_search *search)
{
	return search->mismatches > search->switches / 2;
}

static struct error *search_text(struct namespace_search *search, const struct source *source)
{
	for (uint64_t index = 0; index < lines_block_count(source); index++) {
		if (!ids_differ(search) &&
		    (search->switches >= SWITCHES_TRIED || index >= BLOCKS_TRIED))
			break;
		TRY(lines_load(&search->lines, source, index));
		if (!scan_holds(search->lines.text, "sched_switch"))
			continue;
		for (struct scan line; lines_next(&search->lines, &line);)
			see_line(search, line_trimmed(line));
	}
	return NULL;
}

struct error *pid_namespace_find(const struct text_pass *pass, struct pid_namespace **ret)
{
	SCOPED(free) struct namespace_search *search = NEW(struct namespace_search);

	search->found = NEW(struct pid_namespace);
	map_init(&search->found->outer_ids, 1, sizeof(int32_t));
	search->names.names = pass->names;
	search->prefixes.names = search->labels.names = search->bodies.names = &search->names;
	search->labels.tracepoints = pass->tracepoints;

	struct error *error = search_text(search, &pass->source);

	free(search->lines.buffer);
	if (!error && ids_differ(search))
		*ret = search->found;
	else
		pid_namespace_destroy(search->found);
	return error;
}

/* The switches around a line on its CPU tell who logged it, unless one of them was lost. */
static int32_t outer_pid(const struct pid_namespace *pid_namespace, uint64_t line_end,
			 const struct line_prefix *head)
{
	struct cpu_switches switches = head->cpu < pid_namespace->cpus.count
					       ? pid_namespace->cpus.at[head->cpu]
					       : (struct cpu_switches){ 0 };
	size_t before = COUNT_BEFORE(switches.at, switches.count, item->line_end < line_end);
	const struct seen_switch *last = before ? &switches.at[before - 1] : NULL;
	const struct seen_switch *next = before < switches.count ? &switches.at[before] : NULL;
	bool is_unbroken = !last || !next || last->next == next->outer;
	int32_t known = pid_map_find(&pid_namespace->outer_ids, head->pid);

	if (next && next->inner == head->pid &&
	    (head->pid > 0 || is_unbroken || next->line_end == line_end))
		return next->outer;
	if (known != PID_UNKNOWN)
		return known;
	if (last && is_unbroken && (!next || next->inner < 0) && (last->next || !head->pid))
		return last->next;
	return PID_UNKNOWN;
}

void pid_namespace_translate(const struct pid_namespace *pid_namespace, uint64_t line_end,
			     struct line_prefix *head)
{
	int32_t outer = outer_pid(pid_namespace, line_end, head);

	/* perf calls every task outside the container "swapper". */
	if (!head->pid && outer)
		head->comm = NULL;
	if (head->tgid > 0)
		head->tgid = head->tgid == head->pid
				     ? outer
				     : pid_map_find(&pid_namespace->outer_ids, head->tgid);
	head->pid = outer;
}

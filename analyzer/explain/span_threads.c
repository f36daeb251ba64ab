#include "analyzer/explain/span_threads.h"

#include "analyzer/explain/platform_spans.h"

/* The kernel's limit on a task's name. Android keeps the end of a longer one. */
#define COMM_LENGTH 15

#define SPAN_KEY(pid, span) MAP_KEY(pid, (span)->start, (span)->end)

static void move_to(struct stall *stall, int32_t pid)
{
	if (pid == stall->pid)
		return;
	if (!stall->begun_by.pid)
		stall->begun_by = (struct sched_task){ stall->comm, stall->pid ?: PID_UNKNOWN };
	stall->pid = pid;
	stall->comm = NULL;
}

static bool take_end(void *ends, const struct entry *end)
{
	struct sleep_reason *reason = map_find(ends, SPAN_KEY(end->who.pid, end));

	if (reason)
		*reason = end->reason;
	return true;
}

struct app_search {
	const char *comm;
	struct map times; /* by pid, on a CPU under that name */
	int32_t pid;
	int64_t longest;
};

/* A new thread has its maker's name at first, so the main one is that with the most time. */
static bool take_run(void *owner, const struct entry *run)
{
	struct app_search *search = owner;

	if (run->kind != ENTRY_RUN_AND_STAY || !run->who.comm ||
	    !text_equal(run->who.comm, search->comm))
		return true;

	int64_t *time = map_insert(&search->times, MAP_KEY(run->who.pid));

	*time += run->end - run->start;
	if (*time > search->longest) {
		search->longest = *time;
		search->pid = run->who.pid;
	}
	return true;
}

static struct error *find_app(const struct timeline *timeline, struct stall *stall)
{
	const struct platform_span *known = platform_span_of(stall);

	if (!known || !known->names_package)
		return NULL;

	const char *package = stall->detail.text + strlen(known->prefix);
	struct app_search search = { package + strlen(package) -
				     MIN(strlen(package), COMM_LENGTH) };

	map_init(&search.times, 1, sizeof(int64_t));

	struct error *error =
		timeline_read(timeline, (struct time_range){ stall->start, stall->end },
			      TIME_TRACKS, take_run, &search);

	map_deinit(&search.times);
	if (search.pid)
		move_to(stall, search.pid);
	return error;
}

static bool needs_thread(const struct stall *stall)
{
	return stall->table && stall->table->stall->is_span && !stall->has_its_thread;
}

struct error *stalls_find_threads(const struct timeline *timeline, struct stalls *stalls)
{
	struct time_range all = { INT64_MAX, INT64_MIN };
	struct map ends;

	map_init(&ends, 3, sizeof(struct sleep_reason));
	VECTOR_EACH(stall, stalls) {
		if (!needs_thread(stall))
			continue;
		*(struct sleep_reason *)map_insert(&ends, SPAN_KEY(stall->pid, stall)) =
			(struct sleep_reason){ SLEPT_FOR_TASK, .pid = stall->pid };
		all = (struct time_range){ MIN(all.start, stall->start), MAX(all.end, stall->end) };
	}

	struct error *error =
		timeline_read(timeline, all, ends.count ? 1U << FAR_END_TRACK : 0, take_end, &ends);

	VECTOR_EACH(stall, stalls) {
		if (error || !needs_thread(stall))
			continue;
		stall->has_its_thread = true;
		stall->ended_by =
			*(struct sleep_reason *)map_insert(&ends, SPAN_KEY(stall->pid, stall));
		move_to(stall,
			stall->ended_by.kind == SLEPT_FOR_TASK ? stall->ended_by.pid : PID_UNKNOWN);
		error = find_app(timeline, stall);
	}
	map_deinit(&ends);
	return error;
}

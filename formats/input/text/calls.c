#include "formats/input/text/calls.h"

#include "util/map.h"
#include "util/number.h"

/* Calls that never return pile up. Past this many, the names of all open calls are forgotten. */
#define OPEN_CALLS_MAX 100000

struct calls {
	const struct request *request;
	struct type_set types;
	unsigned int exit_type;
	struct map open; /* task and depth to the function's name */
	struct batch due; /* exits that are yet to come, latest first; one a CPU at most */
	struct batch whole;
};

struct type_set call_types(const struct tracepoints *tracepoints)
{
	struct type_set types = type_set_of(tracepoints_type(tracepoints, &funcgraph_exit));

	type_set_add(&types, tracepoints_type(tracepoints, &funcgraph_entry));
	type_set_add(&types, tracepoints_type(tracepoints, &fgraph_retaddr_entry));
	return types;
}

struct calls *calls_create(const struct request *request, const struct tracepoints *tracepoints)
{
	struct calls *calls = NEW(struct calls);

	calls->request = request;
	calls->types = call_types(tracepoints);
	calls->exit_type = tracepoints_type(tracepoints, &funcgraph_exit);
	map_init(&calls->open, 2, sizeof(const char *));
	return calls;
}

void calls_destroy(struct calls *calls)
{
	map_deinit(&calls->open);
	free(calls->due.at);
	free(calls->whole.at);
	free(calls);
}

static void forget_open(struct calls *calls)
{
	if (!calls->open.count)
		return;
	map_deinit(&calls->open);
	map_init(&calls->open, 2, sizeof(const char *));
}

static void pass_on(struct calls *calls, const struct event *event)
{
	if (event->type == EVENT_GAP || request_wants(calls->request, event->type))
		*VECTOR_PUSH(&calls->whole) = *event;
}

static void pass_on_due(struct calls *calls, int64_t until)
{
	struct batch *due = &calls->due;

	while (due->count && due->at[due->count - 1].time <= until)
		pass_on(calls, &due->at[--due->count]);
}

/* Each CPU has an idle task of its own, and all have pid 0. */
static uint64_t task_of(const struct event *event)
{
	return event->pid ? (uint32_t)event->pid : (uint64_t)(event->cpu + 1) << 32;
}

/*
 * The kernel starts a call's clock before it logs the entry, so the entry's time and the duration
 * may add up to a little more than the time of NEXT, by when the call has surely returned.
 */
static void hasten_due(struct calls *calls, const struct event *next)
{
	size_t kept = 0;

	VECTOR_EACH(exit, &calls->due) {
		if (exit->cpu == next->cpu || task_of(exit) == task_of(next)) {
			exit->time = next->time;
			pass_on(calls, exit);
		} else {
			calls->due.at[kept++] = *exit;
		}
	}
	calls->due.count = kept;
}

static void split_leaf(struct calls *calls, struct event *entry)
{
	struct batch *due = &calls->due;
	struct event exit = *entry, *place = VECTOR_PUSH(due);

	exit.type = calls->exit_type;
	exit.time = MIN(entry->time + call_duration(EVENT_FIELDS(function_call, entry)), TIME_MAX);
	for (; place > due->at && place[-1].time <= exit.time; place--)
		*place = place[-1];
	*place = exit;
}

static void follow_call(struct calls *calls, struct event *event)
{
	struct function_call *call = EVENT_FIELDS_TO_SET(function_call, event);
	uint64_t task = task_of(event), depth = (uint32_t)call->depth;

	hasten_due(calls, event);
	if (event->type == calls->exit_type) {
		const char **name = map_find(&calls->open, MAP_KEY(task, depth));

		if (!name)
			return;
		call->func = call->func ?: *name;
		map_remove(&calls->open, name);
	} else if (call_duration(call) >= 0) {
		split_leaf(calls, event);
	} else {
		if (calls->open.count == OPEN_CALLS_MAX)
			forget_open(calls);
		*(const char **)map_insert(&calls->open, MAP_KEY(task, depth)) = call->func;
	}
}

static struct error *flush(struct calls *calls)
{
	size_t count = calls->whole.count;

	calls->whole.count = 0;
	return count ? calls->request->consume(calls->request->context, calls->whole.at, count)
		     : NULL;
}

struct error *calls_deliver(struct calls *calls, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct event event = events[i];

		pass_on_due(calls, event.time);
		if (type_set_has(&calls->types, event.type))
			follow_call(calls, &event);
		else if (event.type == EVENT_GAP &&
			 type_sets_meet(&event.gap.concerns, &calls->types))
			forget_open(calls);
		pass_on(calls, &event);
	}
	return flush(calls);
}

struct error *calls_finish(struct calls *calls)
{
	pass_on_due(calls, TIME_MAX);
	return flush(calls);
}

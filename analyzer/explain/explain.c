#include "analyzer/explain/explain.h"

#include "analyzer/engine/dispatch.h"
#include "analyzer/explain/path.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/feed.h"

/* A wait for a lock is logged at its end, which may come a little after the stall's. */
#define SETTLING_TIME (100 * NS_PER_MS)
#define EVENTS_BETWEEN_ROUNDS 16384

/* A stall that has no path yet. */
struct open_stall {
	struct stall *stall;
	int64_t next_try;
};

struct pass {
	const struct explain_request *request;
	struct context context;
	struct feed feed; /* has no tally, but takes the errors of the model's limits */
	struct error *failure;
	struct notes warnings;
	struct hindsight hindsight;
	struct time_ranges windows;
	struct history history;
	struct dispatcher dispatcher;
	VECTOR(struct open_stall) open; /* by their starts; those before `first_open` are done */
	size_t first_open, events_until_round, pieces_kept;
	bool is_done;
};

static void pass_scope_end(struct pass *pass)
{
	history_deinit(&pass->history);
	dispatcher_scope_end(&pass->dispatcher);
	error_destroy(pass->failure);
	notes_clear(&pass->warnings);
	map_deinit(&pass->hindsight.facts);
	free(pass->windows.at);
	free(pass->open.at);
}

static bool try_stall(struct pass *pass, struct open_stall *open, int64_t now)
{
	struct stall *stall = open->stall;

	if (now < open->next_try)
		return false;
	if (!path_follow(&pass->history, stall)) {
		/* Doubling the wait keeps the work small for a stall that stays open for long. */
		open->next_try = now + MIN(now - stall->end, TIME_MAX - now);
		return false;
	}
	if (pass->request->wants_lanes)
		path_add_lanes(&pass->history, stall);
	if (pass->request->take) {
		pass->request->take(pass->request->owner, stall);
		stall_clear(stall);
	}
	pass->pieces_kept += stall->pieces.count + stall->lanes.count;
	return true;
}

/* Explains the stalls that can be by NOW, and forgets what the others do not need. */
static struct error *make_round(struct pass *pass, int64_t now)
{
	size_t end = pass->first_open, kept;

	while (end < pass->open.count && pass->open.at[end].stall->start <= now)
		end++;
	/* From the back, so that those which stay open close up behind the finished ones. */
	kept = end;
	for (size_t i = end; i-- > pass->first_open && pass->pieces_kept <= EXPLAIN_ITEMS_MAX;) {
		if (!try_stall(pass, &pass->open.at[i], now))
			pass->open.at[--kept] = pass->open.at[i];
	}
	pass->first_open = kept;
	pass->is_done = kept == pass->open.count;
	if (!pass->is_done)
		history_forget(&pass->history, pass->open.at[kept].stall->start);

	size_t size = history_size(&pass->history);

	/* A round takes a step for all of these, so it waits for as many events. */
	pass->events_until_round =
		EVENTS_BETWEEN_ROUNDS + (end - kept) + pass->history.threads.count + size / 4;
	if (size + pass->pieces_kept <= EXPLAIN_ITEMS_MAX)
		return NULL;
	return error_new(
		"the stalls pass the limit of %d million changes of state; choose fewer or "
		"shorter ones, or ask for --total",
		EXPLAIN_ITEMS_MAX / 1000000);
}

static struct error *consume(void *context, const struct event *events, size_t count)
{
	struct pass *pass = context;

	for (const struct event *event = events; event < events + count; event++)
		dispatch(&pass->dispatcher, event);
	TRY(TAKE(pass->failure));
	pass->events_until_round -= MIN(count, pass->events_until_round);
	return pass->events_until_round || !count ? NULL : make_round(pass, events[count - 1].time);
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct open_stall *)a)->stall->start,
		     ((const struct open_stall *)b)->stall->start);
}

static struct error *make_pass(struct pass *pass, struct trace *trace)
{
	const struct settings *settings = pass->context.settings;
	SCOPED(free) struct subscribed_events events = { 0 };

	subscriptions_flatten(history_events, ALL_KEYS, &events);
	VECTOR_EACH(event, &events)
		TRY(tracepoints_add(&trace->recording->tracepoints, event->tracepoint));
	dispatcher_subscribe(&pass->dispatcher, &events, &pass->history);
	TRY(reader_read(trace->reader, &(struct request){ .wanted = pass->dispatcher.wanted,
							  .threads = settings->threads,
							  .context = pass,
							  .consume = consume,
							  .is_done = &pass->is_done,
							  .progress = settings->progress }));
	if (pass->is_done)
		return NULL;
	history_finish(&pass->history);
	return make_round(pass, INT64_MAX);
}

struct error *explain_stalls(struct trace *trace, const struct settings *settings,
			     const struct explain_request *request, struct stalls *stalls)
{
	struct recording *recording = trace->recording;
	SCOPED(pass) struct pass pass = { request, .dispatcher = { &recording->tracepoints } };

	pass.feed = (struct feed){ analysis_find("states"), .failure = &pass.failure };
	pass.context = (struct context){ &pass.feed,
					 settings,
					 recording,
					 .first_record = recording->found.first,
					 .window_end = INT64_MAX,
					 .warnings = &pass.warnings,
					 .hindsight = &pass.hindsight };
	map_init(&pass.hindsight.facts, 2, sizeof(int64_t));
	unrecorded_cpus_foresee(&pass.hindsight, &recording->found);
	history_init(&pass.history, &pass.context, &pass.windows);
	if (!stalls->count)
		return NULL;
	VECTOR_EACH(stall, stalls)
		*VECTOR_PUSH(&pass.open) = (struct open_stall){ stall, stall->end + SETTLING_TIME };
	VECTOR_SORT(&pass.open, by_start);
	VECTOR_EACH(open, &pass.open)
		time_ranges_add(&pass.windows, open->stall->start, open->stall->end);

	struct pass_summary found = recording->found;

	recording->found = (struct pass_summary){ 0 };

	struct error *error = make_pass(&pass, trace);

	free(recording->found.cpus.at);
	recording->found = found;
	return trace_error(trace, error);
}

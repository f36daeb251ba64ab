#include "tools/record/lookout.h"

#include "tools/record/symbols.h"
#include "util/spill.h"

/* A search takes some millions of instructions before its first event, so it is not made often. */
#define USUAL_PERIOD (2 * NS_PER_S)
/* Data is compressed for a search only to be read at once, so use zstd's fastest level. */
#define FASTEST_LEVEL (-7)
/*
 * A search starts this much earlier, to see the events that lead up to a stall, such as the switch
 * to its thread.
 */
#define SPARE_LEAD_IN (20 * NS_PER_MS)
/* Search early if a quarter of --max-size has filled up since the last search. */
#define UNSEARCHED_PART 4
/*
 * Once some loops are known, all of the past is searched for slower ones only after this many times
 * --last.
 */
#define PASTS_PER_SURVEY 6

int64_t lookout_period(const struct triggers *triggers, int64_t last)
{
	int64_t period = USUAL_PERIOD;

	/* Each search reads one threshold's length again, so a long threshold makes them rarer. */
	VECTOR_EACH(trigger, triggers)
		period = MAX(period, trigger_threshold(*trigger) / 2);
	return triggers->count ? MIN(period, last / 3) : 0;
}

/* The kernel's symbols are parsed once, and shared by all searches. */
void lookout_load_symbols(struct lookout *lookout, unsigned int symbols)
{
	bool is_needed = false;

	VECTOR_EACH(trigger, lookout->triggers)
		is_needed |= (*trigger)->kind == ON_STALL;
	if (is_needed && symbols && symbols_copy(&lookout->symbol_text, symbols) &&
	    lookout->symbol_text.at)
		symbols_parse_kallsyms(&lookout->symbols, lookout->symbol_text.at);
}

void lookout_reset(struct lookout *lookout, int64_t now)
{
	lookout->packer.big_endian = lookout->past->drain->layout.big_endian;
	lookout->packer.level = FASTEST_LEVEL;
	lookout->hit = (struct hit){};
	lookout->searched_at = now;
	lookout->searched_size = lookout->past->drain->packed;
}

void lookout_deinit(struct lookout *lookout)
{
	free(lookout->symbol_text.at);
	free(lookout->symbols.at);
	chunk_packer_scope_end(&lookout->packer);
}

/* The progress callback has no context argument, so keep_draining() finds the lookout here. */
static struct lookout *searching;

/* The kernel's buffers would overflow during a long search. */
static void keep_draining(uint64_t done UNUSED, uint64_t total UNUSED)
{
	searching->failure = searching->failure ?: drain_if_due(searching->past->drain);
}

static void tasks_scope_end(struct tasks *tasks)
{
	tasks_deinit(tasks);
}

static struct error *search_from(struct lookout *lookout, struct trigger *trigger, int64_t from,
				 int64_t now, struct hit *hit)
{
	const struct past *past = lookout->past;
	bool is_whole = from <= past_start(past);
	SCOPED(tasks) struct tasks tasks = {};
	SCOPED(image)
	struct image image = { past,
			       &lookout->packer,
			       lookout->metadata,
			       &tasks,
			       is_whole ? past->checkpoints.at->time : from,
			       now,
			       trigger->kind == ON_MARKER };
	SCOPED(trace) struct trace *trace = NULL;

	tasks_init(&tasks);
	if (trigger->kind == ON_STALL)
		tasks_add_saved_names(&tasks, lookout->tracing);
	if (trigger_has_condition(trigger, "tgid") || trigger_has_condition(trigger, "cgroup"))
		tasks_add_saved_tgids(&tasks, lookout->tracing);
	if (trigger->choice.where.count)
		tasks_add_older(&tasks, &lookout->metadata->tasks);
	/* Only a checkpoint knows the cgroups. */
	if (trigger_has_condition(trigger, "cgroup"))
		image.from = past_checkpoint_for(past, from)->time;
	image_lay_out(&image);
	if (!image_has_records(&image))
		return NULL;
	trigger->choice.settings.progress = keep_draining;
	searching = lookout;
	TRY(image_open(&image, &trigger->choice.settings, &trace));
	trace->recording->given_symbols = trace->recording->given_symbols ?: &lookout->symbols;
	spills_keep_in_memory(true);

	struct error *error = trigger_search(trigger, trace, hit);

	spills_keep_in_memory(false);
	trigger->choice.settings.progress = NULL;
	trigger->searched_until = now;
	if (is_whole)
		trigger->searched_whole_at = now;
	return error ?: TAKE(lookout->failure);
}

/*
 * Whether to search all of the past. A loop whose period is near the time between searches shows
 * too few cycles in a short one.
 */
static bool needs_whole(const struct past *past, const struct trigger *trigger, int64_t now)
{
	bool is_young = !past->checkpoints.at->time;

	return trigger_watches_loops(trigger) &&
	       now - trigger->searched_whole_at >= (is_young ? (now - past->began) / 2
						    : trigger->sees_loops
							    ? PASTS_PER_SURVEY * past->length
							    : past->length / 2);
}

static struct error *search(struct lookout *lookout, struct trigger *trigger, int64_t now,
			    bool is_last)
{
	bool wants_whole = (is_last && trigger_watches_loops(trigger)) ||
			   needs_whole(lookout->past, trigger, now);
	int64_t from = wants_whole ? 0 : lookout->searched_at - trigger->lead_in - SPARE_LEAD_IN;
	struct hit hit = {};

	TRY(search_from(lookout, trigger, from, now, &hit));
	/* A few cycles may suggest another period than all of them. */
	if (hit.trigger && trigger_watches_loops(trigger) && from > past_start(lookout->past)) {
		hit = (struct hit){};
		TRY(search_from(lookout, trigger, 0, now, &hit));
	}
	if (hit.trigger && (!lookout->hit.trigger || hit.time < lookout->hit.time))
		lookout->hit = hit;
	return NULL;
}

static bool is_switched_off(const struct tracing *tracing)
{
	SCOPED(free) char *state = tracing_read(tracing->top, "tracing_on");

	return *state == '0';
}

struct error *lookout_search(struct lookout *lookout, int64_t now, bool is_last)
{
	struct past *past = lookout->past;
	bool is_due =
		is_last || now - lookout->searched_at >= lookout->period ||
		past->drain->packed - lookout->searched_size > past->max_size / UNSEARCHED_PART;

	if (is_due)
		TRY(drain_flush(past->drain));
	VECTOR_EACH(each, lookout->triggers) {
		struct trigger *trigger = *each;

		if (trigger->kind != ON_TRACING_OFF && is_due)
			TRY(error_wrap(search(lookout, trigger, now, is_last), "--stop-on '%s'",
				       trigger->text));
		if (trigger->kind == ON_TRACING_OFF && !lookout->hit.trigger &&
		    is_switched_off(lookout->tracing))
			lookout->hit = (struct hit){ trigger, now, now };
	}
	if (!is_due)
		return NULL;
	lookout->searched_at = now;
	lookout->searched_size = past->drain->packed;
	return NULL;
}

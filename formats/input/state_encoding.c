#include "formats/input/state_encoding.h"

#include "formats/events/sched.h"
#include "formats/input/binary/task_state.h"
#include "util/text.h"

/* A recording that shows no sign of either fault in this many records is taken to have none. */
#define RECORDS_TRIED 50000
/* The index encoding marks preemption with this. */
#define INDEX_PREEMPTED 0x1000

enum encoding {
	ENCODING_USUAL,
	ENCODING_INDEX,
	ENCODING_SHIFTED,
};

struct votes {
	uint64_t pro, contra;
};

/* How a task last left its CPU. */
struct departure {
	int64_t time;
	uint16_t logged_state;
	enum switch_state guess; /* if the states are shifted */
};

struct state_encoding {
	const struct recording *recording;
	unsigned int switch_type;
	struct type_set wakeup_types, birth_types;

	/* Of the survey. */
	struct votes index, shifted;
	uint64_t records;
	bool is_suspect_release, has_wakeups, has_woken_sleeper, has_shifted_sleep, is_done;
	struct map departures; /* by pid, until the task is woken or runs */
	/* By pid and time, an enum switch_state: the shifted states that were guessed wrong. */
	struct map corrections;

	/* Of a pass that is mended. */
	enum encoding found;
	const struct request *original;
	struct request mending;
};

bool state_encoding_matters(const struct recording *recording, const struct request *request)
{
	uint64_t version = kernel_version(recording->kernel);

	/* Some vendors gave an earlier 4.x the scheduler of 4.14. */
	return request_wants(request, tracepoints_type(&recording->tracepoints, &sched_switch)) &&
	       (version == VERSION_UNKNOWN ||
		(version >= KERNEL_VERSION(4, 0, 0) && version < KERNEL_VERSION(4, 20, 0)));
}

/* As kernel.org released it. */
static enum encoding encoding_of_release(const char *release)
{
	uint64_t version = kernel_version(release);

	if (version < KERNEL_VERSION(4, 14, 0) || version > KERNEL_VERSION(4, 19, 8) ||
	    (version > KERNEL_VERSION(4, 14, 87) && version < KERNEL_VERSION(4, 15, 0)))
		return ENCODING_USUAL;
	return version < KERNEL_VERSION(4, 14, 64) ? ENCODING_INDEX : ENCODING_SHIFTED;
}

static void add_listed(struct type_set *types, const struct recording *recording,
		       const struct tracepoint *tracepoint)
{
	unsigned int type = tracepoints_type(&recording->tracepoints, tracepoint);

	if (type != TYPE_UNLISTED)
		type_set_add(types, type);
}

struct state_encoding *state_encoding_create(const struct recording *recording)
{
	struct state_encoding *encoding = NEW(struct state_encoding);

	encoding->recording = recording;
	encoding->is_suspect_release = encoding_of_release(recording->kernel) != ENCODING_USUAL;
	encoding->switch_type = tracepoints_type(&recording->tracepoints, &sched_switch);
	add_listed(&encoding->wakeup_types, recording, &sched_waking);
	add_listed(&encoding->wakeup_types, recording, &sched_wakeup);
	add_listed(&encoding->birth_types, recording, &sched_wakeup_new);
	map_init(&encoding->departures, 1, sizeof(struct departure));
	map_init(&encoding->corrections, 2, sizeof(enum switch_state));
	return encoding;
}

void state_encoding_destroy(struct state_encoding *encoding)
{
	map_deinit(&encoding->departures);
	map_deinit(&encoding->corrections);
	free(encoding);
}

/* These kernel threads wait for work in the state I, and no debugger can stop them. */
static bool is_kernel_worker(const char *comm)
{
	return comm && (text_after(comm, "kworker/") || text_after(comm, "rcu_"));
}

static enum switch_state state_of_index(const struct task_switch *change)
{
	uint16_t index = change->logged_state;

	return index && index <= 8 ? switch_state_of_bits(1U << (index - 1)) : change->prev_state;
}

/* Shifted, the state I lands on the mark of preemption. Only what follows tells them apart. */
static bool may_be_idle(uint16_t logged_state)
{
	return logged_state == LOGGED_PREEMPTED || logged_state == LOGGED_PRINTED_RUNNABLE;
}

static enum switch_state guess_shifted(const struct task_switch *change)
{
	if (change->prev_pid && may_be_idle(change->logged_state))
		return is_kernel_worker(change->prev_comm) || !change->next_pid ? SWITCH_SLEEPING
										: SWITCH_RUNNABLE;
	if (change->logged_state == LOGGED_X_OR_Z)
		return SWITCH_DEAD;
	return change->logged_state <= 0x80 ? switch_state_of_bits(change->logged_state >> 1)
					    : change->prev_state;
}

static void vote_on_index(struct votes *votes, const struct task_switch *change)
{
	uint16_t state = change->logged_state;

	/* As bits, 3, 5, 6 and 7 would be two states at once. */
	if (state == 3 || (state >= 5 && state <= 7) || state == INDEX_PREEMPTED ||
	    (state == 8 && is_kernel_worker(change->prev_comm)))
		votes->pro++;
	else if (state > 8 && state != LOGGED_PRINTED_RUNNABLE)
		votes->contra++;
}

static void vote_on_shift(struct state_encoding *encoding, const struct task_switch *change)
{
	uint16_t state = change->logged_state;
	bool is_one_bit = state && !(state & (state - 1)) && state <= LOGGED_PREEMPTED;

	encoding->has_shifted_sleep |= state == 2 || state == 4;
	/* The idle task is always runnable, and a CPU seldom idles while its last task is. */
	if (state == 1) {
		encoding->shifted.pro += !change->prev_pid;
		encoding->shifted.contra += change->prev_pid && !change->next_pid;
	} else if (!change->prev_pid ||
		   !(is_one_bit || may_be_idle(state) || state == LOGGED_X_OR_Z)) {
		encoding->shifted.contra++;
	}
}

/* The task PID is woken, or else runs again without that. */
static void see_return(struct state_encoding *encoding, int32_t pid, bool is_woken)
{
	struct departure *left = map_find(&encoding->departures, MAP_KEY((uint32_t)pid));

	encoding->has_wakeups |= is_woken;
	if (!left)
		return;
	encoding->has_woken_sleeper |= is_woken && left->logged_state == 2;

	enum switch_state truth = left->guess;

	if (left->logged_state == 1) {
		encoding->shifted.pro += !is_woken && encoding->has_woken_sleeper;
		encoding->shifted.contra += is_woken;
	} else if (may_be_idle(left->logged_state) && encoding->has_wakeups) {
		truth = is_woken ? SWITCH_SLEEPING : SWITCH_RUNNABLE;
	} else if (left->logged_state == LOGGED_X_OR_Z && is_woken) {
		truth = SWITCH_STOPPED;
	}
	if (truth != left->guess)
		*(enum switch_state *)map_insert(&encoding->corrections,
						 MAP_KEY((uint32_t)pid, left->time)) = truth;
	map_remove(&encoding->departures, left);
}

static void see_switch(struct state_encoding *encoding, const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	vote_on_index(&encoding->index, change);
	vote_on_shift(encoding, change);
	if (change->prev_pid)
		*(struct departure *)map_insert(&encoding->departures,
						MAP_KEY((uint32_t)change->prev_pid)) =
			(struct departure){ event->time, change->logged_state,
					    guess_shifted(change) };
	see_return(encoding, change->next_pid, false);
}

/* A new task has taken over the pid of one that died. */
static void see_birth(struct state_encoding *encoding, int32_t pid)
{
	struct departure *left = map_find(&encoding->departures, MAP_KEY((uint32_t)pid));

	if (left)
		map_remove(&encoding->departures, left);
}

static enum encoding verdict(const struct state_encoding *encoding)
{
	const struct votes *index = &encoding->index, *shifted = &encoding->shifted;
	enum encoding released = encoding_of_release(encoding->recording->kernel);

	if (index->pro > index->contra)
		return ENCODING_INDEX;
	/* A lost or filtered wakeup can cast a false vote, so a clear majority is needed. */
	if (shifted->pro > 4 * shifted->contra &&
	    (encoding->has_shifted_sleep || released == ENCODING_SHIFTED))
		return ENCODING_SHIFTED;
	if (released == ENCODING_SHIFTED && !shifted->contra)
		return ENCODING_SHIFTED;
	return released == ENCODING_INDEX && !index->contra ? ENCODING_INDEX : ENCODING_USUAL;
}

/* Shifted states are surveyed to the end, for the sake of the corrections. */
static bool has_seen_enough(const struct state_encoding *encoding)
{
	const uint64_t margin = 8;
	const struct votes *index = &encoding->index, *shifted = &encoding->shifted;

	if (index->pro > index->contra + margin ||
	    (index->contra > index->pro && shifted->contra > shifted->pro + margin))
		return true;
	return encoding->records >= RECORDS_TRIED && !encoding->is_suspect_release &&
	       verdict(encoding) != ENCODING_SHIFTED;
}

static struct error *survey_events(void *context, const struct event *events, size_t count)
{
	struct state_encoding *encoding = context;

	for (const struct event *event = events; event < events + count && !encoding->is_done;
	     event++) {
		if (event->type == encoding->switch_type)
			see_switch(encoding, event);
		else if (type_set_has(&encoding->wakeup_types, event->type))
			see_return(encoding, EVENT_FIELDS(wakeup, event)->pid, true);
		else if (type_set_has(&encoding->birth_types, event->type))
			see_birth(encoding, EVENT_FIELDS(wakeup, event)->pid);
		encoding->records += event->type == EVENT_RECORD;
		encoding->is_done = has_seen_enough(encoding);
	}
	return NULL;
}

struct request state_encoding_survey(struct state_encoding *encoding, unsigned int threads)
{
	struct request request = { .wanted = encoding->wakeup_types,
				   .survey = SURVEY_OF_STATES,
				   .threads = threads,
				   .context = encoding,
				   .consume = survey_events,
				   .is_done = &encoding->is_done };

	type_set_unite(&request.wanted, &encoding->birth_types);
	type_set_add(&request.wanted, encoding->switch_type);
	type_set_add(&request.wanted, EVENT_RECORD);
	return request;
}

static enum switch_state true_state(const struct state_encoding *encoding,
				    const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	if (encoding->found == ENCODING_INDEX)
		return state_of_index(change);

	const enum switch_state *corrected =
		map_find(&encoding->corrections, MAP_KEY((uint32_t)change->prev_pid, event->time));

	return corrected ? *corrected : guess_shifted(change);
}

static struct error *mend_events(void *context, const struct event *events, size_t count)
{
	const struct state_encoding *encoding = context;
	struct event mended[64];

	for (size_t size; count; events += size, count -= size) {
		size = MIN(count, COUNT_OF(mended));
		memcpy(mended, events, size * sizeof(*events));
		for (struct event *event = mended; event < mended + size; event++) {
			if (event->type == encoding->switch_type)
				EVENT_FIELDS_TO_SET(task_switch, event)->prev_state =
					true_state(encoding, event);
		}
		TRY(encoding->original->consume(encoding->original->context, mended, size));
	}
	return NULL;
}

const struct request *state_encoding_mend(struct state_encoding *encoding,
					  const struct request *request)
{
	encoding->found = verdict(encoding);
	if (encoding->found == ENCODING_USUAL)
		return request;
	encoding->original = request;
	encoding->mending = *request;
	encoding->mending.context = encoding;
	encoding->mending.consume = mend_events;
	/* The readers would judge which switches those are by the states that they misread. */
	encoding->mending.needs_only_last_switches = false;
	return &encoding->mending;
}

#include "formats/input/perfetto/lane.h"

#include "formats/input/io/merge.h"
#include "formats/input/perfetto/catalog.h"
#include "util/number.h"

/* Where few records are wanted, a piece ends anyway, so that the other lanes get their turn. */
#define RECORDS_PER_EVENT 16
/* How many bundles ahead a record is looked for. A lane may have many that hold none. */
#define LOOK_AHEAD 4

void lane_init(struct lane *lane, const struct perfetto_file *file, const struct lane_index *index,
	       struct all_descriptors *all_descriptors)
{
	*lane = (struct lane){ file,
			       all_descriptors,
			       { index },
			       .task = TASK_UNKNOWN,
			       .known_from = NEVER,
			       .doubt_start = NEVER };
	bundle_discard(&lane->bundle, NULL);
	map_init(&lane->descriptions, 1, sizeof(const char *));
}

void lane_deinit(struct lane *lane)
{
	free(lane->bytes.at);
	bundle_scope_end(&lane->bundle);
	map_deinit(&lane->descriptions);
}

void lane_piece_deinit(struct lane_piece *piece)
{
	free(piece->batch.at);
	error_destroy(piece->error);
}

static void note_loss(struct lane *lane)
{
	lane->has_lost = true;
	lane->known_from = NEVER;
	lane->task = TASK_UNKNOWN;
}

static void note_damage(struct lane *lane, struct lane_piece *piece, const char *cause)
{
	note_loss(lane);
	if (piece->damage)
		return;
	piece->damage = cause;
	piece->damage_origin = lane->entry.origin;
}

static void add_gap(struct lane *lane, struct lane_piece *piece, int64_t start, int64_t end)
{
	struct event origin = { start, .cpu = lane->cursor.index->cpu };

	batch_add(&piece->batch, &origin, EVENT_GAP)->gap.end = end;
	piece->has_gaps = true;
}

static void end_loss(struct lane *lane, struct lane_piece *piece, int64_t time)
{
	if (lane->has_records)
		add_gap(lane, piece, lane->last, time);
	else
		add_gap(lane, piece, START_UNKNOWN, MIN(lane->known_from, time));
	lane->has_lost = false;
}

/* What follows the bundle at hand. */
struct sequel {
	int64_t first; /* the time of the first record, or NEVER */
	int64_t previous_last; /* as the next bundle gives it, or -1 */
};

static struct error *find_sequel(const struct lane *lane, struct sequel *ret)
{
	struct index_cursor cursor = lane->cursor;
	SCOPED(free) struct entry_bytes bytes = { 0 };

	*ret = (struct sequel){ NEVER, -1 };
	for (int i = 0; i < LOOK_AHEAD && ret->first == NEVER && index_has_next(&cursor); i++) {
		SCOPED(bundle) struct bundle bundle = { 0 };
		struct entry entry;
		struct wire wire;

		TRY(index_next(lane->file, &cursor, &entry));
		TRY(entry_load(lane->file, &entry, &bytes, &wire));
		bundle_open(&bundle, wire, entry.is_cut);
		ret->first = bundle.first;
		if (!i)
			ret->previous_last = bundle.previous_last;
	}
	return NULL;
}

/*
 * A time that has leapt ahead would make all later ones look damaged. Few bundles move time on this
 * far, so those can afford a look at the next.
 */
static struct error *check_times(struct lane *lane)
{
	struct bundle *bundle = &lane->bundle;
	struct sequel next;

	if (bundle->first == NEVER)
		return NULL;
	if (bundle->first < lane->last - STEP_BACK_MAX) {
		bundle_discard(bundle, "its time runs backwards");
	} else if (bundle->last - lane->last >= NS_PER_S) {
		TRY(find_sequel(lane, &next));
		if (next.first >= MAX(lane->last, lane->file->stale_before) &&
		    next.first < bundle->last - STEP_BACK_MAX)
			bundle_discard(bundle, "its time lies ahead of the next bundle's");
	}
	return NULL;
}

/* When Perfetto's own buffer wraps, each CPU's oldest bundles go at a different time. */
static void check_start(struct lane *lane)
{
	const struct perfetto_file *file = lane->file;
	int64_t previous = lane->bundle.previous_last;

	if (previous > 0 && !lane->cursor.index->starts_late) {
		note_loss(lane);
		lane->known_from = previous;
	} else if (previous < 0 &&
		   (file->is_wrapped || file->writers.at[lane->cursor.index->writer].is_wrapped)) {
		note_loss(lane);
	}
}

/* Whether the records that end with PREVIOUS cannot have been read in one ROUND with the last. */
static bool is_round_missing(const struct lane *lane, int64_t previous, int64_t round)
{
	return previous - lane->earlier_first > round && previous - lane->last >= round / 2;
}

/*
 * Each bundle tells when the one before it ended. If no record of that time is here, either a
 * bundle is missing, or records were taken out after the recording, as Android's redactor does.
 * Perfetto flags the packets that it loses, so this counts as a loss only if the trace is not
 * plainly redacted, and there is a whole round of reading the kernel's buffers to account for.
 */
static struct error *check_previous_end(struct lane *lane)
{
	int64_t previous = lane->bundle.previous_last, earlier = lane->earlier_previous_last;
	struct sequel next;

	if (lane->file->is_redacted || lane->cursor.index->layer)
		return NULL;
	if (lane->has_records && previous > lane->last &&
	    is_round_missing(lane, previous, lane->longest_round)) {
		TRY(find_sequel(lane, &next));

		int64_t round = MAX(lane->longest_round, next.previous_last - previous);

		if (next.first != NEVER)
			round = MAX(round, next.first - lane->bundle.first);
		if (round && is_round_missing(lane, previous, round))
			note_loss(lane);
	}
	if (earlier > 0 && !lane->has_lost)
		lane->longest_round = MAX(lane->longest_round, previous - earlier);
	lane->earlier_first = lane->bundle.first;
	lane->earlier_previous_last = previous;
	return NULL;
}

static void name_first_task(struct lane *lane)
{
	const struct plain_event *first = bundle_find_plain_switch(&lane->bundle);

	if (!first)
		return;

	struct wire comm = wire_bytes(first->fields, 1);

	lane->first_pid = (int32_t)wire_number(first->fields, 2);
	lane->first_comm =
		names_intern(lane->file->recording->names, (const char *)comm.at, wire_size(comm));
}

static struct error *open_next_bundle(struct lane *lane, struct lane_piece *piece)
{
	struct bundle *bundle = &lane->bundle;
	struct wire bytes;

	TRY(index_next(lane->file, &lane->cursor, &lane->entry));
	TRY(entry_load(lane->file, &lane->entry, &lane->bytes, &bytes));
	piece->bytes += lane->entry.size;
	bundle_open(bundle, bytes, lane->entry.is_cut);
	TRY(check_times(lane));
	if (!lane->has_records)
		name_first_task(lane);
	if (lane->cursor.next == 1)
		check_start(lane);
	if (bundle->damage)
		note_damage(lane, piece, bundle->damage);
	if (lane->entry.follows_loss || bundle->follows_overrun)
		note_loss(lane);
	TRY(check_previous_end(lane));
	piece->follows_overrun |= bundle->follows_overrun;
	piece->parse_errors += bundle->parse_error != NEVER;

	/* Nothing says between which two records the missing ones belong. */
	lane->doubt_start = bundle->lacks_switches ? lane->last : bundle->parse_error;
	lane->doubt_end = lane->doubt_start == NEVER ? 0 : bundle->last;
	return NULL;
}

/* Known numbers come first, and then the described ones. All others share place 0. */
ALWAYS_INLINE size_t unwanted_place(uint32_t number)
{
	uint32_t described = number - FTRACE_FIRST_DESCRIBED;
	size_t place =
		described < UNWANTED_PLACES - FTRACE_NUMBERS ? FTRACE_NUMBERS + described : 0;

	return number < FTRACE_NUMBERS ? number : place;
}

static void count_records(struct lane_piece *piece, uint64_t count, int64_t first, int64_t last)
{
	if (!piece->records)
		piece->first = first;
	piece->records += count;
	piece->last = MAX(piece->last, last);
}

/* Where no gap or wrong time needs their places, unwanted records are only counted, not merged. */
static void pass_over_unwanted(struct lane *lane, struct lane_piece *piece)
{
	struct bundle *bundle = &lane->bundle;

	if (bundle->first == NEVER || bundle->steps_back || !lane->has_records || lane->has_lost ||
	    lane->doubt_start != NEVER || bundle->first < lane->last)
		return;

	struct plain_event *kept = bundle->plain_events.at;
	const struct plain_event *plain = kept;
	bool is_met[TYPES_MAX] = { false };

	for (; plain->time != NEVER; plain++) {
		uint8_t type = lane->unwanted_types[unwanted_place(plain->number)];

		is_met[type] = true;
		*kept = *plain;
		kept += !type;
	}
	kept->time = NEVER;

	uint64_t count = plain - kept;

	if (lane->unwanted_waking_type && bundle->wakings) {
		is_met[lane->unwanted_waking_type] = true;
		bundle->waking_time = NEVER;
		count += bundle->wakings;
	}
	for (unsigned int type = 1; type < lane->file->recording->tracepoints.count; type++) {
		if (is_met[type])
			type_set_add(&piece->batch.present, type);
	}
	if (count)
		count_records(piece, count, bundle->first, bundle->last);
	lane->passed_over_until = bundle->last;
}

/* False at the lane's end, and after an error. */
static bool advance_bundle(struct lane *lane, struct lane_piece *piece)
{
	if (!lane->has_lost)
		lane->last = MAX(lane->last, lane->passed_over_until);
	/* The missing records may also lie after the bundle's last. */
	if (lane->doubt_start != NEVER || lane->doubt_end)
		note_loss(lane);
	if (index_has_next(&lane->cursor)) {
		piece->error = open_next_bundle(lane, piece);
		if (!piece->error)
			pass_over_unwanted(lane, piece);
		return !piece->error;
	}
	if (index_ends_in_loss(lane->file, lane->cursor.index))
		note_loss(lane);
	if (lane->has_lost)
		end_loss(lane, piece, UNTIL_THE_END);
	lane->has_ended = true;
	return false;
}

static void set_comm(struct running_task *task, struct wire comm)
{
	task->comm = (struct comm){ { 0 } };
	if (comm.at)
		memcpy(task->comm.text, comm.at, MIN(wire_size(comm), COMM_SIZE));
}

/* The next compact switch has to give the name and the priority that the task has by then. */
static void follow_task(struct lane *lane, const struct plain_event *plain)
{
	struct running_task *task = &lane->task;

	if (plain->number == FTRACE_TASK_RENAME) {
		if (((int32_t)wire_number(plain->fields, 1) ?: plain->pid) == task->pid)
			set_comm(task, wire_bytes(plain->fields, 3));
	} else if (plain->number == FTRACE_SCHED_PI_SETPRIO) {
		if ((int32_t)wire_number(plain->fields, 4) == task->pid)
			task->prio = (int32_t)wire_number(plain->fields, 2);
	} else if (lane->bundle.has_compact) {
		task->pid = (int32_t)wire_number(plain->fields, 6);
		task->prio = (int32_t)wire_number(plain->fields, 7);
		set_comm(task, wire_bytes(plain->fields, 5));
	} else {
		*task = TASK_UNKNOWN;
	}
}

/* Perfetto describes an event in every bundle that holds it, but the format does not demand that.
 */
static const char *find_description(struct lane *lane, struct lane_piece *piece, uint32_t number)
{
	const char *description = NULL;

	if (lane->described_bundle != lane->cursor.next &&
	    !map_find(&lane->descriptions, MAP_KEY(number))) {
		descriptors_read(&lane->descriptions, lane->bundle.bytes,
				 lane->file->recording->names);
		lane->described_bundle = lane->cursor.next;
	}

	const char **known = map_find(&lane->descriptions, MAP_KEY(number));

	if (!known && !piece->error)
		piece->error = all_descriptors_find(lane->all_descriptors, lane->file, number,
						    &description);
	return known ? *known : description;
}

ALWAYS_INLINE const char *description_of(struct lane *lane, struct lane_piece *piece,
					 uint32_t number)
{
	struct cached_description *slot = &lane->recent[number % COUNT_OF(lane->recent)];

	if (slot->number != number)
		*slot = (struct cached_description){ number,
						     find_description(lane, piece, number) };
	return slot->line;
}

ALWAYS_INLINE bool take_plain(struct lane *lane, struct translator *translator,
			      struct lane_piece *piece, struct event *origin)
{
	const struct plain_event *plain = lane->bundle.plain++;
	uint32_t number = plain->number;
	const char *description =
		number >= FTRACE_FIRST_DESCRIBED ? description_of(lane, piece, number) : NULL;

	origin->comm = plain->pid == lane->first_pid ? lane->first_comm : NULL;

	bool is_sound = translate_plain(translator, plain, description, lane->entry.symbol_table,
					origin, &piece->batch);

	if (number == FTRACE_SCHED_SWITCH || number == FTRACE_TASK_RENAME ||
	    number == FTRACE_SCHED_PI_SETPRIO)
		follow_task(lane, plain);
	else if (unwanted_place(number))
		lane->unwanted_types[unwanted_place(number)] =
			translator_unwanted_type(translator, number, description);
	return is_sound;
}

/* Decodes the earliest record, which is at TIME. Of equal times, a switch comes last. */
ALWAYS_INLINE bool take_record(struct lane *lane, struct translator *translator,
			       struct lane_piece *piece, int64_t time, struct event *origin)
{
	struct bundle *bundle = &lane->bundle;

	if (time == bundle->waking_time) {
		bundle->waking_time = bundle_next_time(bundle, WAKING_TIME, time);

		bool is_sound =
			translate_waking(translator, bundle, &lane->task, origin, &piece->batch);

		lane->unwanted_waking_type = translator_unwanted_waking_type(translator, bundle);
		return is_sound;
	}
	if (time == bundle->plain->time)
		return take_plain(lane, translator, piece, origin);
	bundle->switch_time = bundle_next_time(bundle, SWITCH_TIME, time);
	return translate_switch(translator, bundle, &lane->task, origin, &piece->batch);
}

/* For a record at TIME that does not simply follow the last. Gives the time to log it at. */
static int64_t prepare_for_record(struct lane *lane, struct lane_piece *piece, int64_t time)
{
	piece->held_still += time < lane->last;
	time = MAX(time, lane->last);
	if (lane->has_lost)
		end_loss(lane, piece, time);
	if (time >= lane->doubt_start) {
		int64_t start = lane->has_records ? MAX(lane->doubt_start, lane->last) : time;

		add_gap(lane, piece, start, MAX(lane->doubt_end, time));
		lane->doubt_start = NEVER;
	}
	if (lane->doubt_start == NEVER && time <= lane->doubt_end)
		lane->task = TASK_UNKNOWN;
	return time;
}

void lane_decode(struct lane *lane, struct translator *translator, size_t events,
		 struct lane_piece *piece)
{
	struct bundle *bundle = &lane->bundle;
	struct event origin = { .cpu = lane->cursor.index->cpu };
	struct batch *batch = &piece->batch;

	*piece = (struct lane_piece){ .batch = { batch->at, 0, batch->capacity },
				      .error = piece->error };
	while (batch->count < events && piece->records < events * RECORDS_PER_EVENT) {
		int64_t time =
			MIN(bundle->plain->time, MIN(bundle->switch_time, bundle->waking_time));

		if (time == NEVER) {
			if (piece->error || !advance_bundle(lane, piece))
				break;
			continue;
		}
		origin.time = time;
		origin.comm = NULL;
		if (time < lane->file->stale_before) {
			struct batch kept = *batch;

			take_record(lane, translator, piece, time, &origin);
			batch->count = kept.count;
			batch->present = kept.present;
			lane->task = TASK_UNKNOWN;
			piece->stale++;
			continue;
		}
		if (time < lane->last || lane->has_lost || lane->doubt_end)
			origin.time = prepare_for_record(lane, piece, time);
		if (!take_record(lane, translator, piece, time, &origin))
			note_damage(lane, piece, "an event is malformed");
		count_records(piece, 1, origin.time, origin.time);
		lane->last = origin.time;
		lane->has_records = true;
	}
	if (!piece->error)
		piece->error = translator_take_error(translator);
	lane->has_ended |= piece->error != NULL;
}

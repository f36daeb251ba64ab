#include "formats/input/perfetto/bundle.h"

#include "formats/input/perfetto/catalog.h"
#include "util/number.h"

/* Perfetto starts a new bundle at about 64. */
#define COMMS_MAX 65536
/* The most that take_usual_event() reads. */
#define USUAL_HEADER_MAX 32
#define WRONG_TIMES "a bundle's times are missing or out of order"

enum bundle_tag {
	EVENT = BYTES_TAG(2),
	LOST_EVENTS = NUMBER_TAG(3),
	COMPACT_SCHED = BYTES_TAG(4),
	PARSE_ERROR = BYTES_TAG(8),
	PREVIOUS_BUNDLE_END = NUMBER_TAG(10),
};

/* Those of one list. */
struct times {
	int64_t first, latest;
	bool steps_back;
};

#define NO_TIMES ((struct times){ NEVER })

ALWAYS_INLINE bool add_time(struct times *times, uint64_t time)
{
	if (time > TIME_MAX || (int64_t)time < times->latest - STEP_BACK_MAX)
		return false;
	times->steps_back |= (int64_t)time < times->latest;
	times->latest = MAX(times->latest, (int64_t)time);
	times->first = MIN(times->first, (int64_t)time);
	return true;
}

static void add_times(struct bundle *bundle, struct times times)
{
	bundle->first = MIN(bundle->first, times.first);
	bundle->last = MAX(bundle->last, times.latest);
	bundle->steps_back |= times.steps_back;
}

/*
 * Takes an event off REST if it is as Perfetto writes them: a time, a task and one message. Most of
 * a trace is that, and here it costs no branch that the processor could guess wrong.
 */
ALWAYS_INLINE bool take_usual_event(struct wire *rest, struct plain_event *ret)
{
	const uint8_t *at = rest->at;
	uint32_t size, pid, tag, fields_size;
	uint64_t time;
	size_t step;

	if (wire_size(*rest) < USUAL_HEADER_MAX || *at != EVENT)
		return false;
	if ((step = varint_in_4(at + 1, &size)) > 4 || size > wire_size(*rest) - 1 - step)
		return false;
	at += 1 + step;

	const uint8_t *end = at + size;

	if (*at != NUMBER_TAG(1) || (step = varint_in_8(at + 1, &time)) > 8)
		return false;
	at += 1 + step;
	if (*at != NUMBER_TAG(2) || (step = varint_in_4(at + 1, &pid)) > 4)
		return false;
	at += 1 + step;
	if ((step = varint_in_4(at, &tag)) > 4 || (tag & 7) != WIRE_BYTES)
		return false;
	at += step;
	if ((step = varint_in_4(at, &fields_size)) > 4 ||
	    end - at != (ptrdiff_t)(step + fields_size))
		return false;
	*ret = (struct plain_event){ (int64_t)time, (int32_t)pid, tag >> 3, { at + step, end } };
	rest->at = end;
	return true;
}

/* False if its time is missing or out of order. */
static bool add_event(struct bundle *bundle, struct times *times, struct wire event)
{
	uint64_t time = UINT64_MAX, pid = 0;
	uint32_t number = 0;
	struct wire fields = { 0 };
	struct wire_field field;

	while (wire_next(&event, &field)) {
		if ((field.tag & 7) == WIRE_BYTES) {
			number = field.tag >> 3;
			fields = field.bytes;
		} else if (field.tag == NUMBER_TAG(1)) {
			time = field.value;
		} else if (field.tag == NUMBER_TAG(2)) {
			pid = field.value;
		}
	}
	/* A trace filter leaves only the time and the task of the events that it removes. */
	if (number || wire_size(event))
		*VECTOR_PUSH(&bundle->plain_events) =
			(struct plain_event){ (int64_t)time, (int32_t)pid,
					      wire_size(event) ? 0 : number, fields };
	return add_time(times, time);
}

static size_t count_numbers(struct wire array)
{
	size_t count = 0;

	for (; wire_size(array) >= 8; array.at += 8)
		count += ((~load_u64(array.at, false) >> 7 & 0x0101010101010101) *
			  0x0101010101010101) >>
			 56;
	for (; array.at < array.end; array.at++)
		count += *array.at < 0x80;
	return count;
}

/* Checks the times in the array TIMES, and that the arrays up to LAST have a number for each. */
static bool check_list(struct bundle *bundle, enum compact_array times, enum compact_array last)
{
	struct wire steps = bundle->arrays[times];
	uint64_t time = 0, step;
	struct times found = NO_TIMES;
	size_t count = 0;

	for (; wire_varint(&steps, &step); count++) {
		time += step;
		if (!add_time(&found, time))
			return false;
	}
	for (unsigned int array = times + 1; array <= last; array++) {
		if (array != COMPACT_COMMS && count_numbers(bundle->arrays[array]) != count)
			return false;
	}
	add_times(bundle, found);
	if (times == WAKING_TIME)
		bundle->wakings = count;
	return !wire_size(steps);
}

static bool open_compact(struct bundle *bundle, struct wire compact)
{
	struct wire_field field;

	while (wire_next(&compact, &field)) {
		if (field.tag >> 3 >= COMPACT_ARRAYS)
			continue;
		if ((field.tag & 7) != WIRE_BYTES || bundle->comms.count == COMMS_MAX)
			return false;
		if (field.tag == BYTES_TAG(COMPACT_COMMS)) {
			struct comm *comm = VECTOR_PUSH(&bundle->comms);

			*comm = (struct comm){ { 0 } };
			memcpy(comm->text, field.bytes.at, MIN(field.value, COMM_SIZE));
		} else if (bundle->arrays[field.tag >> 3].at) {
			return false;
		} else {
			bundle->arrays[field.tag >> 3] = field.bytes;
		}
	}
	bundle->has_compact = true;
	bundle->has_waking_flags = wire_size(bundle->arrays[WAKING_FLAGS]);
	return !wire_size(compact);
}

static bool check_compact(struct bundle *bundle)
{
	return check_list(bundle, SWITCH_TIME, SWITCH_NEXT_COMM) &&
	       check_list(bundle, WAKING_TIME,
			  bundle->has_waking_flags ? WAKING_FLAGS : WAKING_COMM);
}

const struct plain_event *bundle_find_plain_switch(const struct bundle *bundle)
{
	for (const struct plain_event *plain = bundle->plain; plain->time != NEVER; plain++) {
		if (plain->number == FTRACE_SCHED_SWITCH)
			return plain;
	}
	return NULL;
}

/* Takes in a field that is no event. False if it is malformed. */
static bool add_field(struct bundle *bundle, const struct wire_field *field)
{
	if (field->tag == COMPACT_SCHED)
		return open_compact(bundle, field->bytes);
	if (field->tag == LOST_EVENTS)
		bundle->follows_overrun = field->value;
	else if (field->tag == PREVIOUS_BUNDLE_END)
		bundle->previous_last = (int64_t)MIN(field->value, TIME_MAX);
	else if (field->tag == PARSE_ERROR)
		bundle->parse_error = MIN(bundle->parse_error,
					  (int64_t)MIN(wire_number(field->bytes, 1), TIME_MAX));
	/* Newer versions add fields, but they leave the types of the first ones alone. */
	else if (field->tag >> 3 >= 2 && field->tag >> 3 <= 4)
		return false;
	return true;
}

/* Takes as many as come next. False if that leaves the bundle discarded. */
static bool add_usual_events(struct bundle *bundle, struct times *times, struct wire *rest)
{
	/* Copies can stay in registers. */
	__typeof__(bundle->plain_events) events = bundle->plain_events;
	struct times found = *times;
	struct wire left = *rest;
	struct plain_event plain;
	bool is_ordered = true;

	while (is_ordered && take_usual_event(&left, &plain)) {
		if (events.count == events.capacity) {
			bundle->plain_events = events;
			VECTOR_RESERVE(&bundle->plain_events, 1);
			events = bundle->plain_events;
		}
		events.at[events.count++] = plain;
		is_ordered = add_time(&found, plain.time);
	}
	bundle->plain_events = events;
	*times = found;
	*rest = left;
	if (!is_ordered)
		bundle_discard(bundle, WRONG_TIMES);
	return is_ordered;
}

void bundle_open(struct bundle *bundle, struct wire bytes, bool is_cut)
{
	struct wire rest = bytes;
	struct wire_field field;
	struct times times = NO_TIMES;

	*bundle = (struct bundle){ .first = NEVER,
				   .previous_last = -1,
				   .parse_error = NEVER,
				   .bytes = bytes,
				   .plain_events = bundle->plain_events,
				   .comms = bundle->comms };
	bundle->plain_events.count = bundle->comms.count = 0;
	while (add_usual_events(bundle, &times, &rest) && wire_next(&rest, &field)) {
		if (field.tag != EVENT) {
			if (!add_field(bundle, &field))
				return bundle_discard(bundle, "a bundle is malformed");
		} else if (!add_event(bundle, &times, field.bytes)) {
			return bundle_discard(bundle, WRONG_TIMES);
		}
	}
	if (bundle->damage)
		return;
	add_times(bundle, times);
	if (wire_size(rest) && !is_cut)
		return bundle_discard(bundle, "a bundle is malformed");
	if (!check_compact(bundle))
		return bundle_discard(bundle, "a bundle's compact events are malformed");
	VECTOR_PUSH(&bundle->plain_events)->time = NEVER;
	bundle->plain = bundle->plain_events.at;
	bundle->switch_time = bundle_next_time(bundle, SWITCH_TIME, 0);
	bundle->waking_time = bundle_next_time(bundle, WAKING_TIME, 0);
	/* The compact lists come last, so a cut takes them first. */
	bundle->lacks_switches =
		is_cut && !bundle->has_compact && !bundle_find_plain_switch(bundle);
}

void bundle_discard(struct bundle *bundle, const char *damage)
{
	static const struct plain_event none = { NEVER };

	bundle->damage = damage;
	bundle->plain = &none;
	bundle->first = bundle->switch_time = bundle->waking_time = bundle->parse_error = NEVER;
	bundle->previous_last = -1;
}

void bundle_scope_end(struct bundle *bundle)
{
	free(bundle->plain_events.at);
	free(bundle->comms.at);
}

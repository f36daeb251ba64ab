#include "formats/input/perfetto/bundle.h"

#include "formats/input/perfetto/catalog.h"
#include "util/number.h"

/* Perfetto starts a new bundle at about 64. */
#define COMMS_MAX 65536

enum bundle_tag {
	EVENT = BYTES_TAG(2),
	LOST_EVENTS = NUMBER_TAG(3),
	COMPACT_SCHED = BYTES_TAG(4),
	PARSE_ERROR = BYTES_TAG(8),
	PREVIOUS_BUNDLE_END = NUMBER_TAG(10),
	DESCRIPTOR = BYTES_TAG(11),
};

/* Follows the times of one list. */
ALWAYS_INLINE bool add_time(struct bundle *bundle, int64_t *latest, uint64_t time)
{
	if (time > TIME_MAX || (int64_t)time < *latest - STEP_BACK_MAX)
		return false;
	*latest = MAX(*latest, (int64_t)time);
	bundle->first = MIN(bundle->first, (int64_t)time);
	return true;
}

ALWAYS_INLINE uint64_t time_of(struct wire event)
{
	struct wire_field field;

	while (wire_next(&event, &field)) {
		if (field.tag == NUMBER_TAG(1))
			return field.value;
	}
	return UINT64_MAX;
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
	int64_t latest = 0;
	size_t count = 0;

	for (; wire_varint(&steps, &step); count++) {
		time += step;
		if (!add_time(bundle, &latest, time))
			return false;
	}
	for (unsigned int array = times + 1; array <= last; array++) {
		if (array != COMPACT_COMMS && count_numbers(bundle->arrays[array]) != count)
			return false;
	}
	bundle->last = MAX(bundle->last, latest);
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

struct plain_event bundle_find_plain_switch(const struct bundle *bundle)
{
	struct bundle ahead = *bundle;

	while (ahead.plain.time != NEVER && ahead.plain.number != FTRACE_SCHED_SWITCH)
		bundle_next_plain(&ahead);
	return ahead.plain;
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
	else if (field->tag == DESCRIPTOR)
		bundle->has_descriptors = true;
	else if (field->tag == PARSE_ERROR)
		bundle->parse_error = MIN(bundle->parse_error,
					  (int64_t)MIN(wire_number(field->bytes, 1), TIME_MAX));
	/* Newer versions add fields, but they leave the types of the first ones alone. */
	else if (field->tag >> 3 >= 2 && field->tag >> 3 <= 4)
		return false;
	return true;
}

void bundle_open(struct bundle *bundle, struct wire bytes, bool is_cut)
{
	struct wire rest = bytes;
	struct wire_field field;
	int64_t latest = 0;

	*bundle = (struct bundle){
		.first = NEVER, .previous_last = -1, .parse_error = NEVER, .comms = bundle->comms
	};
	bundle->comms.count = 0;
	while (wire_next(&rest, &field)) {
		if (field.tag != EVENT) {
			if (!add_field(bundle, &field))
				return bundle_discard(bundle, "a bundle is malformed");
		} else if (!add_time(bundle, &latest, time_of(field.bytes))) {
			return bundle_discard(bundle,
					      "a bundle's times are missing or out of order");
		}
	}
	bundle->last = latest;
	if (wire_size(rest) && !is_cut)
		return bundle_discard(bundle, "a bundle is malformed");
	if (!check_compact(bundle))
		return bundle_discard(bundle, "a bundle's compact events are malformed");
	bundle->rest = (struct wire){ bytes.at, rest.at };
	bundle_next_plain(bundle);
	bundle->switch_time = bundle_next_time(bundle, SWITCH_TIME, 0);
	bundle->waking_time = bundle_next_time(bundle, WAKING_TIME, 0);
	/* The compact lists come last, so a cut takes them first. */
	bundle->lacks_switches =
		is_cut && !bundle->has_compact && bundle_find_plain_switch(bundle).time == NEVER;
}

void bundle_discard(struct bundle *bundle, const char *damage)
{
	bundle->damage = damage;
	bundle->first = bundle->plain.time = bundle->switch_time = bundle->waking_time = NEVER;
	bundle->parse_error = NEVER;
	bundle->previous_last = -1;
	bundle->has_descriptors = false;
}

/* False if EVENT has only a time and a task, as a trace filter leaves those that it removes. */
ALWAYS_INLINE bool parse_event(struct wire event, struct plain_event *ret)
{
	struct wire_field field;
	struct plain_event plain = { .time = -1 };

	while (wire_next(&event, &field)) {
		if ((field.tag & 7) == WIRE_BYTES) {
			plain.number = field.tag >> 3;
			plain.fields = field.bytes;
		} else if (field.tag == NUMBER_TAG(2)) {
			plain.pid = (int32_t)field.value;
		} else if (field.tag == NUMBER_TAG(1) && plain.time < 0) {
			plain.time = (int64_t)field.value;
		}
	}
	*ret = plain;
	if (wire_size(event))
		ret->number = 0;
	return plain.number || wire_size(event);
}

void bundle_next_plain(struct bundle *bundle)
{
	struct wire_field field;

	while (wire_next(&bundle->rest, &field)) {
		if (field.tag == EVENT && parse_event(field.bytes, &bundle->plain))
			return;
	}
	bundle->plain.time = NEVER;
}

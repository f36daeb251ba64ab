#include "formats/input/perf/metadata.h"

#include <inttypes.h>

#include "formats/input/perf/build_ids.h"
#include "formats/input/perf/record.h"
#include "formats/input/perf/simpleperf_settings.h"
#include "formats/input/ring/tracing_data.h"
#include "util/number.h"
#include "util/text.h"

/* perf takes the first and last time as it meets them, which may be a little out of order. */
#define TIME_SLACK (60 * NS_PER_S)

/* Compilers fill a bit field from the top on a big-endian machine. */
static bool has_flag(uint64_t flags, enum attr_flag flag, bool big_endian)
{
	return flags >> (big_endian ? 63 - flag : flag) & 1;
}

static void note_clock(struct recording *recording, uint32_t clockid)
{
	static const char *const clocks[] = {
		[0] = "realtime", [1] = "mono", [4] = "mono_raw", [7] = "boot", [11] = "tai",
	};

	free(recording->clock);
	recording->clock =
		clockid < COUNT_OF(clocks) && clocks[clockid] ? xstrdup(clocks[clockid]) : NULL;
}

static struct perf_attr parse_attr(struct perf_file *file, struct cursor *cursor)
{
	struct cursor clock = *cursor;
	struct perf_attr attr = { .type = cursor_number(cursor, 4) };

	cursor_take(cursor, 4);
	attr.config = cursor_number(cursor, 8);
	attr.period = cursor_number(cursor, 8);
	attr.sample_fields = cursor_number(cursor, 8);
	attr.read_fields = cursor_number(cursor, 8);

	uint64_t flags = cursor_number(cursor, 8);

	attr.inherited = has_flag(flags, FLAG_INHERIT, file->big_endian);
	attr.excludes_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, file->big_endian);
	attr.by_frequency = has_flag(flags, FLAG_FREQ, file->big_endian);
	attr.per_task = has_flag(flags, FLAG_ENABLE_ON_EXEC, file->big_endian);
	attr.has_trailer = has_flag(flags, FLAG_SAMPLE_ID_ALL, file->big_endian);
	attr.backward = has_flag(flags, FLAG_WRITE_BACKWARD, file->big_endian);
	if (has_flag(flags, FLAG_USE_CLOCKID, file->big_endian) &&
	    cursor_take(&clock, ATTR_CLOCKID_OFFSET))
		note_clock(file->recording, cursor_number(&clock, 4));
	return attr;
}

struct error *perf_add_id(struct perf_file *file, uint32_t attr, uint64_t number)
{
	if (++file->ids_read > IDS_MAX)
		return error_new("it has more than %d event IDs, which is the limit", IDS_MAX);
	*(struct perf_id *)map_insert(&file->ids, MAP_KEY(number)) =
		(struct perf_id){ attr, ID_NOT_INDEXED };
	return NULL;
}

struct error *perf_add_attr(struct perf_file *file, struct cursor *attr, struct cursor *ids)
{
	struct perf_attr parsed = parse_attr(file, attr);

	if (attr->overrun)
		return NULL;
	if (file->attrs.count == ATTRS_MAX)
		return error_new("it describes more than %d events, which is the limit", ATTRS_MAX);
	while (ids->left >= 8)
		TRY(perf_add_id(file, file->attrs.count, cursor_number(ids, 8)));
	parsed.places = perf_sample_places(parsed.sample_fields);
	*VECTOR_PUSH(&file->attrs) = parsed;
	return NULL;
}

/* A string with its padded length in front, for the caller to free. */
static char *take_string(struct cursor *cursor)
{
	uint32_t size = cursor_number(cursor, 4);
	const char *text = cursor_take(cursor, size);

	return text ? xstrndup(text, size) : xstrdup("");
}

static void replace_string(char **string, struct cursor *cursor)
{
	free(*string);
	*string = take_string(cursor);
}

static void name_attr(struct perf_file *file, size_t index, const char *name, size_t length)
{
	if (index < file->attrs.count)
		file->attrs.at[index].name = names_intern(file->recording->names, name, length);
}

static void read_event_names(struct perf_file *file, struct cursor *body)
{
	uint32_t count = cursor_number(body, 4);
	uint32_t attr_size = cursor_number(body, 4);

	for (uint32_t i = 0; i < count && cursor_take(body, attr_size); i++) {
		uint64_t id_count = cursor_number(body, 4);
		SCOPED(free) char *name = take_string(body);
		const void *ids = cursor_take(body, id_count * 8);
		const struct perf_id *id =
			ids && id_count
				? map_find(&file->ids, MAP_KEY(load_u64(ids, file->big_endian)))
				: NULL;

		name_attr(file, id ? id->attr : i, name, strlen(name));
	}
}

/* Only here does a filter or a cgroup show; and a choice of tasks, before perf listed them. */
static void read_option(struct perf_file *file, const char *word)
{
	file->has_command_line = true;
	file->filtered |= text_after(word, "--filter") || text_after(word, "--cgroup") ||
			  text_equal(word, "--exclude-perf") || text_equal(word, "-G") ||
			  text_equal(word, "--tp-filter") || text_equal(word, "--exclude-hiperf");
	file->per_task |= text_equal(word, "-p") || text_after(word, "--pid") ||
			  text_equal(word, "-t") || text_after(word, "--tid") ||
			  text_equal(word, "--app");
}

/* perf writes a list of words. hiperf writes one string, so its first number is a length. */
static bool is_one_string(struct cursor body)
{
	uint32_t size = cursor_number(&body, 4);

	return size > 4 && size == body.left && !memchr(body.at, '\0', 4);
}

static void read_hiperf_command_line(struct perf_file *file, struct cursor *body)
{
	SCOPED(free) char *line = take_string(body);
	bool is_system_wide = false;

	for (char *rest = line, *word; (word = strsep(&rest, " "));) {
		read_option(file, word);
		is_system_wide |= text_equal(word, "-a");
	}
	file->per_task = !is_system_wide;
}

static void read_command_line(struct perf_file *file, struct cursor *body)
{
	if (is_one_string(*body)) {
		read_hiperf_command_line(file, body);
		return;
	}
	for (uint32_t left = cursor_number(body, 4); left && !body->overrun; left--) {
		SCOPED(free) char *word = take_string(body);

		if (text_equal(word, "--"))
			break;
		read_option(file, word);
	}
}

static void read_sample_times(struct perf_file *file, struct cursor *body)
{
	uint64_t first = cursor_number(body, 8);
	uint64_t last = cursor_number(body, 8);

	if (first && first <= last && last < TIME_MAX - TIME_SLACK) {
		file->time_low = MAX((int64_t)first - TIME_SLACK, 0);
		file->time_high = (int64_t)last + TIME_SLACK;
	}
}

/* A version, the clock's number, and one moment by the date and by that clock. */
static void read_clock_data(struct perf_file *file, struct cursor *body)
{
	uint64_t version = cursor_number(body, 4);

	cursor_take(body, 4);

	uint64_t date = cursor_number(body, 8), time = cursor_number(body, 8);

	if (version == 1 && !body->overrun && date <= TIME_MAX && time <= TIME_MAX)
		dates_add(&file->recording->dates, 0, (int64_t)date - (int64_t)time);
}

bool perf_feature_matters(unsigned int feature)
{
	return feature == FEATURE_OSRELEASE || feature == FEATURE_ARCH ||
	       feature == FEATURE_NRCPUS || feature == FEATURE_CMDLINE ||
	       feature == FEATURE_EVENT_DESC || feature == FEATURE_SAMPLE_TIME ||
	       feature == FEATURE_SIMPLEPERF_SETTINGS || feature == FEATURE_BUILD_ID ||
	       feature == FEATURE_CLOCK_DATA;
}

void perf_read_feature(struct perf_file *file, uint64_t feature, struct cursor *body)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		perf_read_build_ids(file, *body);
		break;
	case FEATURE_CLOCK_DATA:
		read_clock_data(file, body);
		break;
	case FEATURE_OSRELEASE:
		replace_string(&file->recording->kernel, body);
		break;
	case FEATURE_ARCH:
		replace_string(&file->recording->architecture, body);
		break;
	case FEATURE_NRCPUS:
		cursor_take(body, 4); /* those that could be online */
		file->recording->stated_cpus = cursor_number(body, 4);
		break;
	case FEATURE_CMDLINE:
		read_command_line(file, body);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(file, body);
		break;
	case FEATURE_SAMPLE_TIME:
		read_sample_times(file, body);
		break;
	case FEATURE_SIMPLEPERF_SETTINGS:
		simpleperf_read_settings(file, body);
		break;
	default:
		break;
	}
}

void perf_read_tracing_data(struct perf_file *file, const struct source *from, uint64_t offset,
			    uint64_t size)
{
	struct header_reader input = { .source = from, .at = offset, .end = from->size };
	struct tracing_data data = { file->recording };

	if (file->schema)
		return;
	if (offset < from->size && size < from->size - offset)
		input.end = offset + size;

	SCOPED(error) struct error *error = tracing_data_start(&data, &input);

	if (!error)
		error = tracing_data_parts(&data, &input);
	if (error)
		recording_damage(file->recording, "the tracing data at offset %" PRIu64 ": %s",
				 offset, error->message);
	/* The formats that came before the damage are as good as ever. */
	file->schema = data.schema;
}

static struct error *read_attr_record(struct perf_file *file, struct cursor *body)
{
	uint32_t size = body->left >= ATTR_MIN_SIZE ? load_u32(body->at + 4, file->big_endian) : 0;

	size = MAX(size, ATTR_MIN_SIZE);

	struct cursor attr = { cursor_take(body, size), size, file->big_endian };

	return attr.at ? perf_add_attr(file, &attr, body) : NULL;
}

static void read_id_index(struct perf_file *file, struct cursor *body)
{
	uint64_t count = cursor_number(body, 8);

	if (count > body->left / 32)
		body->overrun = true;
	for (uint64_t i = 0; i < count && !body->overrun; i++) {
		uint64_t number = cursor_number(body, 8);
		struct perf_id *id = map_find(&file->ids, MAP_KEY(number));

		cursor_take(body, 8);

		uint64_t cpu = cursor_number(body, 8);
		int32_t tid = (int32_t)cursor_number(body, 8);

		if (!id || id->cpu != ID_NOT_INDEXED)
			continue;
		id->cpu = cpu < CPUS_MAX ? (int32_t)cpu : ID_ANY_CPU;
		file->attrs.at[id->attr].per_task |= tid != -1;
		file->attrs.at[id->attr].cpus++;
	}
}

static void read_event_update(struct perf_file *file, struct cursor *body)
{
	uint64_t what = cursor_number(body, 8);
	uint64_t number = cursor_number(body, 8);
	const struct perf_id *id = map_find(&file->ids, MAP_KEY(number));

	if (!body->overrun && what == EVENT_UPDATE_NAME && id)
		name_attr(file, id->attr, (const char *)body->at, body->left);
}

struct error *perf_read_metadata(struct perf_file *file, uint32_t type, struct cursor *body)
{
	switch (type) {
	case RECORD_ATTR:
		return read_attr_record(file, body);
	case RECORD_FEATURE:
		perf_read_feature(file, cursor_number(body, 8), body);
		break;
	case RECORD_BUILD_ID:
		perf_read_build_id(file, *body);
		break;
	case RECORD_ID_INDEX:
		read_id_index(file, body);
		break;
	case RECORD_THREAD_MAP:
		/* The one thread of a system-wide recording is -1. */
		file->per_task = cursor_number(body, 8) && (int32_t)cursor_number(body, 8) > 0;
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(file, body);
		break;
	default:
		break;
	}
	return NULL;
}

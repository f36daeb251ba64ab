#include "formats/input/perf/simpleperf_settings.h"

#include "util/number.h"
#include "util/text.h"

/* A line of "NAME,TYPE,CONFIG" for each event, in their order. */
static void read_event_names(struct perf_file *file, const char *lines)
{
	VECTOR_EACH(attr, &file->attrs) {
		if (!*lines)
			break;
		attr->name = names_intern(file->recording->names, lines, strcspn(lines, ",\n"));
		lines += strcspn(lines, "\n");
		lines += *lines == '\n';
	}
}

/* simpleperf drops samples itself when its own buffer is full, and writes no record of that. */
static void read_statistics(struct perf_file *file, const char *text)
{
	static const char key[] = "userspace_lost_samples=";
	const char *at = strstr(text, key);

	if (!at)
		return;
	at += strlen(key);
	if (!number_scan(&at, at + strlen(at), 10, &file->dropped_by_recorder))
		file->dropped_by_recorder = 0;
}

static const char *take_text(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, cursor->left);

	return cursor_take(cursor, length + 1);
}

void simpleperf_read_settings(struct perf_file *file, struct cursor *body)
{
	while (body->left && !body->overrun) {
		const char *key = take_text(body);
		const char *value = key && body->left ? take_text(body) : NULL;

		if (!value)
			break;
		if (text_equal(key, "system_wide_collection"))
			file->per_task = text_equal(value, "false");
		else if (text_equal(key, "event_type_info"))
			read_event_names(file, value);
		else if (text_equal(key, "record_stat"))
			read_statistics(file, value);
	}
}

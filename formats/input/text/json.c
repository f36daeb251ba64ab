/*
 * A JSON trace of Chrome, systrace or traceconv has the kernel's text as one string, under the key
 * "systemTraceEvents". The file may be of any size, so it is followed a byte at a time, and only as
 * far as it takes to tell strings from what lies between them.
 */
#include "formats/input/text/unwrap.h"

#include "util/encoding.h"

#define KEY "systemTraceEvents"

struct json {
	enum {
		BETWEEN_STRINGS,
		IN_OTHER_STRING,
		AFTER_KEY,
		IN_TRACE,
		AFTER_TRACE
	} place;
	struct text
		string; /* the start of another string, or the part of the trace not yet copied */
	char escape[sizeof("\\u0000") - 1];
	size_t escape_length;
	char units[4]; /* the first half of a surrogate pair waits here for the second */
	size_t units_size;
};

static bool is_space(char c)
{
	return is_blank(c) || c == '\n' || c == '\r';
}

static void skip_space(struct scan *text)
{
	while (text->at < text->end && is_space(*text->at))
		text->at++;
}

bool json_recognize(struct scan head)
{
	skip_space(&head);
	scan_skip(&head, "[");
	skip_space(&head);
	if (!scan_skip(&head, "{"))
		return false;
	skip_space(&head);
	return scan_starts(&head, "\"");
}

/* JSON writes a character past U+FFFF as two escapes, which are its UTF-16 surrogates. */
static void add_code_unit(struct json *json, uint16_t unit)
{
	json->units[json->units_size++] = (char)(unit >> 8);
	json->units[json->units_size++] = (char)unit;
	if (json->units_size < sizeof(json->units) && unit >> 10 == 0xd800 >> 10)
		return;
	encoding_decode(ENCODING_UTF16BE, json->units, json->units_size, &json->string);
	json->units_size = 0;
}

static void add_to_escape(struct json *json, char c)
{
	static const char letters[] = "nrtbf", meanings[] = "\n\r\t\b\f";
	const char *letter = c ? strchr(letters, c) : NULL;
	struct scan digits = { json->escape + strlen("\\u"), json->escape + sizeof(json->escape) };
	uint64_t unit;

	json->escape[json->escape_length++] = c;
	if (json->escape_length == 2 && c != 'u') {
		text_add(&json->string, letter ? &meanings[letter - letters] : &c, 1);
		json->escape_length = 0;
	} else if (json->escape_length == sizeof(json->escape)) {
		add_code_unit(json, scan_hex(&digits, &unit) && !scan_left(&digits) ? unit : '?');
		json->escape_length = 0;
	}
}

static void take_in_string(struct json *json, char c)
{
	if (json->escape_length || c == '\\')
		add_to_escape(json, c);
	else if (c != '"')
		text_add(&json->string, &c, 1);
	else if (json->place == IN_TRACE)
		json->place = AFTER_TRACE;
	else if (json->string.count == strlen(KEY) && text_equal(json->string.at, KEY))
		json->place = AFTER_KEY;
	else
		json->place = BETWEEN_STRINGS;
	if (json->place == IN_OTHER_STRING)
		json->string.count = MIN(json->string.count, sizeof(KEY));
}

static void take_byte(struct json *json, char c)
{
	if (json->place == IN_OTHER_STRING || json->place == IN_TRACE) {
		take_in_string(json, c);
	} else if (c == '"') {
		json->place = json->place == AFTER_KEY ? IN_TRACE : IN_OTHER_STRING;
		json->string.count = 0;
	} else if (c != ':' && !is_space(c)) {
		json->place = BETWEEN_STRINGS;
	}
}

static struct error *copy_trace(struct json *json, const struct source *source, struct spool *to)
{
	SCOPED(free) char *block = xcalloc(1, COPY_SIZE);

	for (uint64_t offset = 0; offset < source->size && json->place != AFTER_TRACE;
	     offset += COPY_SIZE) {
		size_t size = MIN(source->size - offset, COPY_SIZE);

		TRY(source_read(source, offset, block, size));
		for (size_t i = 0; i < size && json->place != AFTER_TRACE; i++)
			take_byte(json, block[i]);
		if (json->place >= IN_TRACE) {
			TRY(spool_write(to, json->string.at, json->string.count));
			json->string.count = 0;
		}
	}
	if (json->place < IN_TRACE || !spool_source(to).size)
		return error_new(
			"it is not a trace of the kernel: it is JSON, and has no ftrace text "
			"under \"" KEY "\", where Chrome's traces keep it");
	return NULL;
}

struct error *json_copy(const struct source *source, struct scan head UNUSED, struct spool *to,
			struct recording *recording)
{
	struct json json = { 0 };
	struct error *error = copy_trace(&json, source, to);

	free(json.string.at);
	TRY(error);
	if (json.place == AFTER_TRACE)
		return spool_write(to, "\n", 1);
	recording_damage(recording,
			 "the JSON ends within its ftrace text; what followed is missing");
	return NULL;
}

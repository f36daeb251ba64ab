/* What the text of a marker means, for every reader. */
#include "formats/events/batch.h"

#include <stdlib.h>

#include "util/number.h"
#include "util/text.h"

struct marker_text {
	const char *at, *end;
};

static bool skip(struct marker_text *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if ((size_t)(text->end - text->at) < length || memcmp(text->at, prefix, length) != 0)
		return false;
	text->at += length;
	return true;
}

static bool scan(struct marker_text *text, uint64_t limit, uint64_t *ret)
{
	return number_scan(&text->at, text->end, 10, ret) && *ret <= limit;
}

/* "cpu_frequency_devlib: state=KHZ cpu_id=N", with any padding after the colon. */
static bool parse_frequency(struct marker_text text, struct event *event)
{
	uint64_t khz, cpu;

	if (!skip(&text, "cpu_frequency_devlib:") && !skip(&text, "cpu_frequency:"))
		return false;
	while (skip(&text, " "))
		;
	if (!skip(&text, "state=") || !scan(&text, UINT32_MAX, &khz) || !skip(&text, " cpu_id=") ||
	    !scan(&text, CPUS_MAX - 1, &cpu))
		return false;
	event->frequency.cpu = cpu;
	event->frequency.khz = khz;
	return true;
}

/* Takes the cookie, and the SEPARATOR before it, off the end of NAME. */
static bool parse_cookie(struct marker_text *name, char separator, int64_t *ret)
{
	const char *bar = memrchr(name->at, separator, name->end - name->at);
	uint64_t size;

	if (!bar)
		return false;

	struct marker_text cookie = { bar + 1, name->end };
	bool negative = skip(&cookie, "-");

	if (!scan(&cookie, UINT64_MAX, &size) || cookie.at != cookie.end)
		return false;
	*ret = (int64_t)(negative ? -size : size);
	name->end = bar;
	return true;
}

/* OpenHarmony writes "H:NAME COOKIE", or "H:NAME|COOKIE" with more fields after it. */
static bool parse_openharmony_cookie(struct marker_text *name, int64_t *ret)
{
	struct marker_text rest = *name;

	if (!skip(&rest, "H:"))
		return false;

	const char *bar = memchr(rest.at, '|', rest.end - rest.at);

	rest.end = bar ? memchr(bar + 1, '|', rest.end - bar - 1) ?: rest.end : rest.end;
	if (!parse_cookie(&rest, bar ? '|' : ' ', ret))
		return false;
	name->end = rest.end;
	return true;
}

/*
 * Android's "G|PID|TRACK|NAME|COOKIE" is ended by "H|PID|TRACK|COOKIE", which older versions also
 * give a name. KEY keeps the bar before the track, so that it equals the name of no other span.
 */
static bool parse_track(struct marker_text *text, struct marker_text *key, struct event *event)
{
	if (!parse_cookie(text, '|', &event->span.cookie))
		return false;

	const char *bar = memchr(text->at, '|', text->end - text->at);

	*key = (struct marker_text){ text->at - 1, bar ?: text->end };
	text->at = bar ? bar + 1 : text->at;
	event->span.phase = event->span.phase == 'G' ? 'S' : 'F';
	return true;
}

/*
 * "B|PID|NAME" with its "E", "E|PID" or "E|PID|NAME", and "S|PID|NAME|COOKIE" with its "F". TEXT is
 * left at the name.
 */
static bool parse_span(struct marker_text *text, struct marker_text *key, struct event *event)
{
	char phase = *text->at++;
	uint64_t process = 0;

	if (!strchr("BESFGH", phase))
		return false;
	*key = (struct marker_text){ text->at, text->at };
	event->span.phase = phase;
	event->span.cookie = 0;
	event->span.process = 0;
	if (phase == 'E') {
		if (text->at < text->end && !skip(text, "|"))
			return false;
		if (!scan(text, INT32_MAX, &process) || !skip(text, "|"))
			text->at = text->end;
		return true;
	}
	if (!skip(text, "|") || !scan(text, INT32_MAX, &process) || !skip(text, "|"))
		return false;
	event->span.process = (int32_t)process;
	if (phase == 'B')
		return true;
	if (phase == 'G' || phase == 'H')
		return parse_track(text, key, event);
	if (!parse_openharmony_cookie(text, &event->span.cookie) &&
	    !parse_cookie(text, '|', &event->span.cookie))
		return false;
	*key = *text;
	return true;
}

/* As printf's %g writes a large or a small number: "1.5e+06". */
static bool parse_scientific(struct marker_text text, int64_t *ret)
{
	char copy[NUMBER_ROOM] = "", *end;
	size_t length = text.end - text.at;

	if (length >= sizeof(copy))
		return false;
	memcpy(copy, text.at, length);

	double value = strtod(copy, &end);

	if (*end || strspn(copy, "+-.0123456789eE") < length || value <= -0x1p63 || value >= 0x1p63)
		return false;
	*ret = (int64_t)value;
	*ret += (int64_t)(2 * (value - (double)*ret));
	return true;
}

/* Decimals are rounded. */
static bool parse_counter_value(struct marker_text text, int64_t *ret)
{
	uint64_t size;

	while (skip(&text, " "))
		;

	struct marker_text rest = text;
	bool negative = !skip(&rest, "+") && skip(&rest, "-");

	if (!scan(&rest, (uint64_t)INT64_MAX + negative, &size))
		return false;
	if (skip(&rest, ".") && rest.at < rest.end && is_digit(*rest.at)) {
		size += *rest.at >= '5' && size < INT64_MAX;
		while (rest.at < rest.end && is_digit(*rest.at))
			rest.at++;
	}
	*ret = (int64_t)(negative ? -size : size);
	return rest.at == rest.end || parse_scientific(text, ret);
}

/* "C|PID|NAME|VALUE", which more fields may follow. TEXT is left at the name. */
static bool parse_counter(struct marker_text *text, struct event *event)
{
	struct marker_text rest = *text;
	uint64_t process;

	if (!skip(&rest, "C|") || !scan(&rest, INT32_MAX, &process) || !skip(&rest, "|"))
		return false;
	/* The name may hold bars, so the value is the first part after it that is a number. */
	for (const char *name = rest.at, *bar; (bar = memchr(rest.at, '|', rest.end - rest.at));) {
		rest.at = bar + 1;

		const char *end = memchr(rest.at, '|', rest.end - rest.at) ?: rest.end;

		if (!parse_counter_value((struct marker_text){ rest.at, end },
					 &event->counter.value))
			continue;
		*text = (struct marker_text){ name, bar };
		event->counter.process = (int32_t)process;
		return true;
	}
	return false;
}

static void find_needles(struct batch *batch, const struct request *request,
			 const struct event *origin, const char *text, size_t length)
{
	unsigned int found = 0;

	for (size_t i = 0; i < COUNT_OF(request->needles); i++) {
		const char *needle = request->needles[i];

		if (needle && memmem(text, length, needle, strlen(needle)))
			found |= 1U << i;
	}
	if (found)
		batch_add(batch, origin, EVENT_MARKER)->marker.found = found;
}

void batch_add_marker(struct batch *batch, const struct request *request, struct name_cache *names,
		      const struct event *origin, const char *text, size_t length)
{
	struct marker_text rest = { text, text + strnlen(text, length) };
	struct marker_text key;
	struct event parsed;

	if (batch_wants(batch, request, EVENT_MARKER))
		find_needles(batch, request, origin, text, rest.end - text);
	/* The text formats lose the space around a marker, so it cannot count in any format. */
	while (rest.at < rest.end && strchr(" \t\r\n", rest.end[-1]))
		rest.end--;
	while (skip(&rest, " "))
		;
	if (rest.at == rest.end)
		return;
	if (parse_frequency(rest, &parsed)) {
		if (batch_wants(batch, request, EVENT_FREQUENCY_MARKER))
			batch_add(batch, origin, EVENT_FREQUENCY_MARKER)->frequency =
				parsed.frequency;
	} else if (parse_counter(&rest, &parsed)) {
		if (batch_wants(batch, request, EVENT_COUNTER_MARKER)) {
			parsed.counter.name = name_cache_intern(names, rest.at, rest.end - rest.at);
			batch_add(batch, origin, EVENT_COUNTER_MARKER)->counter = parsed.counter;
		}
	} else if (parse_span(&rest, &key, &parsed) &&
		   batch_wants(batch, request, EVENT_SPAN_MARKER)) {
		parsed.span.name = name_cache_intern(names, rest.at, rest.end - rest.at);
		parsed.span.key = key.at < key.end
					  ? name_cache_intern(names, key.at, key.end - key.at)
					  : NULL;
		batch_add(batch, origin, EVENT_SPAN_MARKER)->span = parsed.span;
	}
}

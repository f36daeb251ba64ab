/*
 * Fields are expected in their order, each right after the one before. That way a line that lost
 * its middle, or that a console message ran into, is found broken rather than misread.
 */
#include "formats/input/text/body.h"

#define UUID_LENGTH 36
#define MINOR_BITS 20

static bool parse_power(struct scan body, struct event *event)
{
	int32_t state, cpu;

	if (!scan_int(&body, "state=", &state) || !scan_int(&body, " cpu_id=", &cpu))
		return false;
	event->power.state = state;
	event->power.cpu = cpu;
	return event->power.cpu < CPUS_MAX;
}

/* "KEY: NUMBER" with padding, or "KEY=NUMBER". */
static bool take_padded(struct scan *body, const char *key, int32_t *ret)
{
	scan_blanks(body);
	if (!scan_skip(body, key) || (!scan_skip(body, ":") && !scan_skip(body, "=")))
		return false;
	scan_blanks(body);
	return scan_int(body, "", ret);
}

static bool parse_hotplug(struct scan body, struct event *event)
{
	const char *target = event->type == EVENT_HOTPLUG_ENTER ? "target" : "state";
	int32_t cpu;

	if (!take_padded(&body, "cpu", &cpu) || !take_padded(&body, target, &event->hotplug.target))
		return false;
	event->hotplug.cpu = cpu;
	return event->hotplug.cpu < CPUS_MAX && (take_padded(&body, "step", &event->hotplug.step) ||
						 take_padded(&body, "idx", &event->hotplug.step));
}

bool body_array(struct scan text, uint8_t ret[ARRAY_BYTES])
{
	if (!scan_skip(&text, "ARRAY["))
		return false;
	for (int i = 0; i < ARRAY_BYTES; i++) {
		uint64_t byte;

		if (!scan_hex(&text, &byte) || !scan_skip(&text, i < ARRAY_BYTES - 1 ? ", " : "]"))
			return false;
		ret[i] = byte;
	}
	return true;
}

/* Older trace-cmd prints a raw UUID's bytes as they are, which gives NULL. */
static const char *raw_fs(struct name_cache *names, struct scan text)
{
	static const char digits[] = "0123456789abcdef";
	char uuid[UUID_LENGTH], *to = uuid;
	uint8_t bytes[ARRAY_BYTES];

	if (!scan_skip(&text, "fsid=") || !body_array(text, bytes))
		return NULL;
	for (int i = 0; i < ARRAY_BYTES; i++) {
		if (i >= 4 && i <= 10 && i % 2 == 0)
			*to++ = '-';
		*to++ = digits[bytes[i] >> 4];
		*to++ = digits[bytes[i] & 15];
	}
	return name_cache_intern(names, uuid, sizeof(uuid));
}

/* Takes all before " block=". */
static bool take_fs(struct bodies *bodies, struct scan *body, const char **ret)
{
	struct scan rest = { body->at + MIN(scan_left(body), UUID_LENGTH), body->end };

	if (scan_starts(&rest, ": block=")) {
		if (!bodies->fs || memcmp(bodies->fs, body->at, UUID_LENGTH) != 0) {
			if (memchr(body->at, '\0', UUID_LENGTH))
				return false;
			bodies->fs = name_cache_intern(bodies->names, body->at, UUID_LENGTH);
		}
		*ret = bodies->fs;
		body->at = rest.at + 1;
		return true;
	}
	rest = *body;
	if (!scan_find(&rest, " block="))
		return false;
	*ret = raw_fs(bodies->names, *body);
	body->at = rest.at - strlen(" block=");
	return true;
}

static bool parse_tree_lock(struct bodies *bodies, unsigned int traits, struct scan body,
			    struct event *event)
{
	uint64_t start, end, unused;

	if (!take_fs(bodies, &body, &event->tree_lock.fs) ||
	    !scan_field(&body, " block=", &event->tree_lock.block) ||
	    !scan_field(&body, " generation=", &unused))
		return false;
	event->tree_lock.write = traits & TRAIT_WRITE;
	event->tree_lock.wait = WAIT_NONE;
	if (traits & TRAIT_TIMED) {
		if (!scan_field(&body, " start_ns=", &start) ||
		    !scan_field(&body, " end_ns=", &end) ||
		    !scan_field(&body, " diff_ns=", &unused))
			return false;
		event->tree_lock.wait = tree_lock_wait(start, end);
	}
	return scan_field(&body, " owner=", &event->tree_lock.owner) &&
	       scan_field(&body, " is_log_tree=", &unused);
}

/* For the raw layouts, to which kernels have added fields in between. */
static bool find_field(struct scan body, const char *key, uint64_t *ret)
{
	return scan_find(&body, key) && scan_field(&body, "", ret);
}

static bool parse_raw_block(struct name_cache *names, struct scan body, struct event *event)
{
	uint64_t dev, sectors, bytes = 0;

	if (!scan_field(&body, "dev=", &dev) ||
	    !scan_field(&body, " sector=", &event->block.sector) ||
	    !scan_field(&body, " nr_sector=", &sectors) ||
	    (event->type == EVENT_BLOCK_ISSUE && !find_field(body, " bytes=", &bytes)) ||
	    !scan_find(&body, " rwbs="))
		return false;

	struct scan rwbs = scan_word(&body), rest;

	event->block.dev = dev;
	event->block.sectors = sectors;
	event->block.bytes = bytes;
	event->block.op = block_op_parse(rwbs.at, scan_left(&rwbs));
	event->block.comm = NULL;
	if (!scan_skip(&body, " comm="))
		return event->type != EVENT_BLOCK_ISSUE;
	for (rest = body; scan_find(&rest, " cmd=");)
		body.end = rest.at - strlen(" cmd=");
	event->block.comm = body_comm(names, body);
	return true;
}

/* "8,0 WS 4096 (CMD) SECTOR + COUNT be,0,4 [COMM]". Only an issue has the bytes and the name. */
static bool parse_block(struct name_cache *names, struct scan body, struct event *event)
{
	uint64_t major, minor, sectors, bytes = 0;

	if (scan_starts(&body, "dev="))
		return parse_raw_block(names, body, event);
	if (!scan_decimal(&body, &major) || !scan_field(&body, ",", &minor) ||
	    !scan_skip(&body, " "))
		return false;

	struct scan rwbs = scan_word(&body);

	if ((event->type == EVENT_BLOCK_ISSUE && !scan_field(&body, " ", &bytes)) ||
	    !scan_skip(&body, " (") || !scan_find(&body, ")") ||
	    !scan_field(&body, " ", &event->block.sector) || !scan_field(&body, " + ", &sectors) ||
	    !scan_find(&body, " ["))
		return false;

	const char *bracket = memrchr(body.at, ']', scan_left(&body));

	event->block.dev = major << MINOR_BITS | minor;
	event->block.sectors = sectors;
	event->block.bytes = bytes;
	event->block.op = block_op_parse(rwbs.at, scan_left(&rwbs));
	event->block.comm = bracket && event->type == EVENT_BLOCK_ISSUE
				    ? scan_intern(names, (struct scan){ body.at, bracket })
				    : NULL;
	return bracket;
}

/* "SPIN|MUTEX", where bits that have no name are a number. */
static bool take_lock_flags(struct scan *body, uint32_t *ret)
{
	static const char *const bit_names[] = { "SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX" };

	*ret = 0;
	while (!scan_skip(body, ")")) {
		size_t bit = 0;
		uint64_t bits;

		while (bit < COUNT_OF(bit_names) && !scan_skip(body, bit_names[bit]))
			bit++;
		bits = 1U << bit;
		if (bit == COUNT_OF(bit_names) && !scan_number(body, &bits))
			return false;
		*ret |= bits;
		scan_skip(body, "|");
	}
	return true;
}

static bool parse_contention(struct scan body, struct event *event)
{
	bool is_raw = scan_skip(&body, "lock_addr=");
	uint64_t number;

	event->contention.symbol = NULL;
	event->contention.flags = 0;
	if (!scan_hex(&body, &event->contention.address))
		return false;
	scan_repetition(&body);
	if (event->type == EVENT_CONTENTION_END)
		return scan_skip(&body, is_raw ? " ret=" : " (ret=") && scan_number(&body, &number);
	if (!is_raw)
		return scan_skip(&body, " (flags=") &&
		       take_lock_flags(&body, &event->contention.flags);
	if (!scan_field(&body, " flags=", &number))
		return false;
	event->contention.flags = number;
	return true;
}

bool body_parse(struct bodies *bodies, const struct event_kind *kind, struct scan body,
		struct event *event)
{
	scan_blanks(&body);
	/* The raw fields follow where trace-cmd or perf could not follow an event's own format. */
	scan_skip(&body, "[FAILED TO PARSE] ");
	switch (kind->type) {
	case EVENT_TREE_LOCK:
	case EVENT_TREE_UNLOCK:
		return parse_tree_lock(bodies, kind->traits, body, event);
	case EVENT_FREQUENCY:
	case EVENT_IDLE:
		return parse_power(body, event);
	case EVENT_HOTPLUG_ENTER:
	case EVENT_HOTPLUG_EXIT:
		return parse_hotplug(body, event);
	case EVENT_BLOCK_ISSUE:
	case EVENT_BLOCK_REQUEUE:
	case EVENT_BLOCK_COMPLETE:
		return parse_block(bodies->names, body, event);
	case EVENT_CONTENTION_BEGIN:
	case EVENT_CONTENTION_END:
		return parse_contention(body, event);
	case EVENT_FUNCTION_ENTRY:
	case EVENT_FUNCTION_EXIT:
		return body_parse_function(bodies->names, body, event);
	default:
		return body_parse_sched(bodies->names, body, event);
	}
}

bool body_marker(const struct event_kind *kind, struct scan *body)
{
	scan_blanks(body);
	if (scan_starts(body, "ip="))
		return text_equal(kind->name, "print") && scan_find(body, " buf=");

	struct scan rest = *body, writer = scan_word(&rest);

	if (scan_back(&writer, ":"))
		*body = rest;
	return true;
}

/*
 * Fields are expected in their order, each right after the one before. That way a line that lost
 * its middle, or that a console message ran into, is found broken rather than misread.
 */
#include "formats/input/text/body.h"

#include "formats/events/activity.h"
#include "formats/events/block.h"
#include "formats/events/cokernel.h"
#include "formats/events/function_graph.h"
#include "formats/events/irq.h"
#include "formats/events/locking.h"
#include "formats/events/sched.h"
#include "formats/events/suspend.h"
#include "formats/input/text/body_values.h"
#include "util/uuid.h"

#define MINOR_BITS 20

/* Older trace-cmd prints a raw UUID's bytes as they are, which gives NULL. */
static const char *raw_fs(struct name_cache *names, struct scan text)
{
	uint8_t bytes[ARRAY_BYTES];

	if (!scan_skip(&text, "fsid=") || !body_array(text, bytes))
		return NULL;
	return uuid_intern(names, bytes);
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

static bool parse_tree_lock(struct bodies *bodies, struct scan body, struct event *event)
{
	struct tree_lock *lock = EVENT_FIELDS_TO_SET(tree_lock, event);
	bool is_timed = body_tracepoint(bodies, event)->fields == btrfs_tree_lock.fields;
	uint64_t unused;

	if (!take_fs(bodies, &body, &lock->fsid) || !scan_field(&body, " block=", &lock->block) ||
	    !scan_field(&body, " generation=", &unused))
		return false;
	if (is_timed && (!scan_field(&body, " start_ns=", &lock->start_ns) ||
			 !scan_field(&body, " end_ns=", &lock->end_ns) ||
			 !scan_field(&body, " diff_ns=", &unused)))
		return false;
	return scan_field(&body, " owner=", &lock->owner) &&
	       scan_field(&body, " is_log_tree=", &unused);
}

/* For the raw layouts, to which kernels have added fields in between. */
static bool find_field(struct scan body, const char *key, uint64_t *ret)
{
	return scan_find(&body, key) && scan_field(&body, "", ret);
}

static bool parse_raw_block(struct name_cache *names, struct scan body, bool is_issue,
			    struct block_request *request)
{
	uint64_t dev, sectors, bytes = 0;

	if (!scan_field(&body, "dev=", &dev) || !scan_field(&body, " sector=", &request->sector) ||
	    !scan_field(&body, " nr_sector=", &sectors) ||
	    (is_issue && !find_field(body, " bytes=", &bytes)) || !scan_find(&body, " rwbs="))
		return false;

	struct scan rwbs = scan_word(&body), rest;

	request->dev = dev;
	request->nr_sector = sectors;
	request->bytes = bytes;
	request->rwbs = scan_intern(names, rwbs);
	request->comm = NULL;
	if (!scan_skip(&body, " comm="))
		return !is_issue;
	for (rest = body; scan_find(&rest, " cmd=");)
		body.end = rest.at - strlen(" cmd=");
	request->comm = body_comm(names, body);
	return true;
}

/* "8,0 WS 4096 (CMD) SECTOR + COUNT be,0,4 [COMM]". Only an issue has the bytes and the name. */
static bool parse_block(struct bodies *bodies, struct scan body, struct event *event)
{
	struct name_cache *names = bodies->names;
	struct block_request *request = EVENT_FIELDS_TO_SET(block_request, event);
	bool is_issue = body_tracepoint(bodies, event) == &block_rq_issue;
	uint64_t major, minor, sectors, bytes = 0;

	if (scan_starts(&body, "dev="))
		return parse_raw_block(names, body, is_issue, request);
	if (!scan_decimal(&body, &major) || !scan_field(&body, ",", &minor) ||
	    !scan_skip(&body, " "))
		return false;

	struct scan rwbs = scan_word(&body);

	if ((is_issue && !scan_field(&body, " ", &bytes)) || !scan_skip(&body, " (") ||
	    !scan_find(&body, ")") || !scan_field(&body, " ", &request->sector) ||
	    !scan_field(&body, " + ", &sectors) || !scan_find(&body, " ["))
		return false;

	const char *bracket = memrchr(body.at, ']', scan_left(&body));

	request->dev = major << MINOR_BITS | minor;
	request->nr_sector = sectors;
	request->bytes = bytes;
	request->rwbs = scan_intern(names, rwbs);
	request->comm =
		bracket && is_issue ? scan_intern(names, (struct scan){ body.at, bracket }) : NULL;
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

static bool parse_contention(struct bodies *bodies, struct scan body, struct event *event)
{
	struct contended_lock *lock = EVENT_FIELDS_TO_SET(contended_lock, event);
	bool is_raw = scan_skip(&body, "lock_addr=");
	uint64_t number;

	lock->symbol = NULL;
	lock->flags = 0;
	if (!scan_address(&body, &lock->lock_addr))
		return false;
	if (body_tracepoint(bodies, event) == &contention_end)
		return scan_skip(&body, is_raw ? " ret=" : " (ret=") && scan_number(&body, &number);
	if (!is_raw)
		return scan_skip(&body, " (flags=") && take_lock_flags(&body, &lock->flags);
	if (!scan_field(&body, " flags=", &number))
		return false;
	lock->flags = number;
	return true;
}

/* "(Function call interrupts)". A raw line has only the address of that text. */
static bool parse_ipi(struct bodies *bodies, struct scan body, struct event *event)
{
	bool is_raw = scan_starts(&body, "reason=");

	if (!is_raw && !(scan_skip(&body, "(") && scan_back(&body, ")")))
		return false;
	EVENT_FIELDS_TO_SET(ipi, event)->reason = is_raw ? NULL : scan_intern(bodies->names, body);
	return true;
}

static body_parser *parser_for(const struct tracepoint *tracepoint)
{
	/* Tracepoints that share their fields share their form too. */
	static const struct {
		const struct tracepoint *like;
		body_parser *parse;
	} forms[] = {
		{ &sched_switch, parse_switch },
		{ &sched_waking, parse_wakeup },
		{ &btrfs_tree_lock, parse_tree_lock },
		{ &btrfs_tree_unlock, parse_tree_lock },
		{ &block_rq_issue, parse_block },
		{ &block_rq_requeue, parse_block },
		{ &block_rq_complete, parse_block },
		{ &contention_begin, parse_contention },
		{ &contention_end, parse_contention },
		{ &funcgraph_entry, parse_function_call },
		{ &fgraph_retaddr_entry, parse_function_call },
		{ &funcgraph_exit, parse_function_call },
		{ &ipi_entry, parse_ipi },
		{ &sys_enter, parse_system_call },
		{ &workqueue_execute_start, parse_work_item },
		{ &suspend_resume, parse_suspend_step },
		{ &cobalt_switch_context, parse_cokernel_switch },
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if (forms[i].like->fields == tracepoint->fields)
			return forms[i].parse;
	}
	return tracepoint_is_untyped(tracepoint) ? parse_user_fields : parse_named_fields;
}

static unsigned int declared_like(const struct tracepoints *tracepoints,
				  const struct tracepoint *untyped)
{
	struct type_set named = tracepoints_named(tracepoints, untyped->system, untyped->name);

	TYPE_SET_EACH(type, &named) {
		if (!tracepoint_is_untyped(tracepoints->at[type]))
			return type;
	}
	return 0;
}

void bodies_init(struct bodies *bodies, struct name_cache *names,
		 const struct tracepoints *tracepoints)
{
	*bodies = (struct bodies){ names, tracepoints };
	for (unsigned int type = 0; type < tracepoints->count; type++) {
		bodies->parsers[type] = parser_for(tracepoints->at[type]);
		if (tracepoint_is_untyped(tracepoints->at[type]))
			bodies->declared_like[type] =
				declared_like(tracepoints, tracepoints->at[type]);
	}
}

bool body_marker(const char *name, struct scan *body)
{
	scan_blanks(body);
	if (scan_starts(body, "ip="))
		return text_equal(name, "print") && scan_find(body, " buf=");

	struct scan rest = *body, writer = scan_word(&rest);

	if (scan_back(&writer, ":"))
		*body = rest;
	return true;
}

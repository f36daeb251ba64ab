#include "formats/input/text/probe.h"

#include "util/bytes.h"

#define BLOCK_EVENTS (EVENT_BIT(BLOCK_ISSUE) | EVENT_BIT(BLOCK_REQUEUE) | EVENT_BIT(BLOCK_COMPLETE))
#define WAKEUP_EVENTS (EVENT_BIT(WAKING) | EVENT_BIT(WAKEUP))
#define CONTENTION_EVENTS (EVENT_BIT(CONTENTION_BEGIN) | EVENT_BIT(CONTENTION_END))
#define MEMBER(member) offsetof(struct event, member), sizeof(((struct event *)0)->member)

/* Fields that some layout prints without their name, or after a task's name that could mimic them.
 */
static const struct parsed_field {
	event_mask types;
	const char *name;
	size_t offset, size;
} parsed_fields[] = {
	{ EVENT_BIT(SWITCH), "prev_pid", MEMBER(sched_switch.prev_pid) },
	{ EVENT_BIT(SWITCH), "next_pid", MEMBER(sched_switch.next_pid) },
	{ EVENT_BIT(SWITCH), "prev_comm", MEMBER(sched_switch.prev_comm) },
	{ EVENT_BIT(SWITCH), "next_comm", MEMBER(sched_switch.next_comm) },
	{ WAKEUP_EVENTS, "pid", MEMBER(task.pid) },
	{ WAKEUP_EVENTS, "comm", MEMBER(task.comm) },
	{ EVENT_BIT(SETPRIO), "pid", MEMBER(setprio.pid) },
	{ EVENT_BIT(FORK), "parent_pid", MEMBER(fork.parent_pid) },
	{ EVENT_BIT(HOTPLUG_ENTER) | EVENT_BIT(HOTPLUG_EXIT), "idx", MEMBER(hotplug.step) },
	{ BLOCK_EVENTS, "dev", MEMBER(block.dev) },
	{ BLOCK_EVENTS, "sector", MEMBER(block.sector) },
	{ BLOCK_EVENTS, "nr_sector", MEMBER(block.sectors) },
	{ CONTENTION_EVENTS, "lock_addr", MEMBER(contention.address) },
};

static const struct parsed_field *find_parsed(const struct event_kind *kind, const char *name)
{
	for (size_t i = 0; kind && i < COUNT_OF(parsed_fields); i++) {
		if (parsed_fields[i].types >> kind->type & 1 &&
		    text_equal(parsed_fields[i].name, name))
			return &parsed_fields[i];
	}
	return NULL;
}

/* Moves BODY past "FIELD=" or "FIELD: ". */
static bool find_named(struct scan *body, const char *field)
{
	const char *start = body->at;

	while (*field && scan_find(body, field)) {
		const char *name = body->at - strlen(field);

		if ((name == start || is_blank(name[-1]) || name[-1] == '(' || name[-1] == ',') &&
		    (scan_skip(body, "=") || scan_skip(body, ": ")))
			return true;
	}
	return false;
}

/* Text runs up to the next word that has an equals sign. */
static struct scan take_text(struct scan body)
{
	struct scan value = scan_word(&body);

	while (scan_blanks(&body)) {
		struct scan word = scan_word(&body);

		if (scan_holds(word, "="))
			break;
		value.end = word.end;
	}
	return value;
}

static uint64_t named_value(struct name_cache *names, struct scan body)
{
	uint64_t number;

	scan_blanks(&body);

	struct scan rest = body, word = scan_word(&rest);
	bool is_listed = scan_back(&word, ",") || scan_back(&word, ")");

	rest = word;
	if (scan_number(&rest, &number) && !scan_left(&rest))
		return number;
	/* As wide as a pointer, which the kernel prints without "0x". */
	rest = word;
	if (scan_left(&rest) >= 8 && scan_hex(&rest, &number) && !scan_left(&rest))
		return number;
	return (uintptr_t)scan_intern(names, is_listed ? word : take_text(body));
}

bool probe_value(struct bodies *bodies, const struct event_kind *kind, struct scan body,
		 const struct event *origin, const char *field, uint64_t *ret)
{
	const struct parsed_field *parsed = find_parsed(kind, field);
	struct event event = *origin;

	if (text_equal(field, "common_pid")) {
		*ret = origin->pid;
		return true;
	}
	if (!parsed) {
		if (!find_named(&body, field))
			return false;
		*ret = named_value(bodies->names, body);
		return true;
	}
	event.type = kind->type;
	if (!body_parse(bodies, kind, body, &event))
		return false;
	*ret = load_unsigned((const char *)&event + parsed->offset, parsed->size,
			     HOST_IS_BIG_ENDIAN);
	return true;
}

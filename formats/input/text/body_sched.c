/* Switches and wakeups, whose fields stand between task names that may hold anything. */
#include "formats/events/sched.h"
#include "formats/input/text/body.h"
#include "formats/input/text/body_values.h"

/* A task as trace-cmd's plugin prints it. */
struct short_task {
	struct scan comm;
	int32_t pid, prio;
};

/* TEXT ends with "NAME:PID [PRIO]". */
static bool back_short_task(struct scan text, struct short_task *task)
{
	uint64_t pid, prio;

	if (!scan_back(&text, "]") || !scan_back_decimal(&text, &prio) || prio > UINT32_MAX)
		return false;
	task->prio = (int32_t)(scan_back(&text, "-") ? -prio : prio);
	if (!scan_back(&text, " [") || !scan_back_decimal(&text, &pid) || pid > INT32_MAX ||
	    !scan_back(&text, ":"))
		return false;
	task->pid = (int32_t)pid;
	task->comm = text;
	return true;
}

/* The number that letters such as "S|D" stand for. */
static uint16_t logged_letters(struct scan state)
{
	static const uint8_t bits[256] = { ['S'] = 0x1,	 ['D'] = 0x2,  ['T'] = 0x4,  ['t'] = 0x8,
					   ['X'] = 0x10, ['Z'] = 0x20, ['P'] = 0x40, ['I'] = 0x80 };
	uint16_t logged = 0;

	if (scan_starts(&state, "R"))
		return scan_left(&state) == 1 ? 0 : LOGGED_PRINTED_RUNNABLE;
	for (const char *at = state.at; at < state.end; at += MIN(2, state.end - at))
		logged |= bits[(uint8_t)*at] ?: LOGGED_OTHER;
	return logged;
}

static void parse_state(struct scan state, struct task_switch *to)
{
	uint64_t bits;

	if (scan_number(&state, &bits)) {
		to->prev_state = switch_state_of_bits(bits);
		to->logged_state = logged_state_of_bits(bits);
	} else {
		to->prev_state = switch_state_of_letters(state.at, scan_left(&state));
		to->logged_state = logged_letters(state);
	}
}

/* The plugin has letters of its own: "SDTtZXxW" or "SDTtXZPI" by its version, and else R. */
static void parse_plugin_state(struct scan state, struct task_switch *to)
{
	parse_state(state, to);
	if (!to->logged_state) {
		to->logged_state = LOGGED_PRINTED_RUNNABLE;
	} else if (scan_is(&state, "x")) {
		/* It is a parked thread here, and elsewhere a dead one. */
		to->prev_state = SWITCH_SLEEPING;
		to->logged_state = 0x40;
	} else if (scan_is(&state, "W")) {
		to->logged_state = 0x80;
	} else if (to->logged_state == 0x10 || to->logged_state == 0x20) {
		to->logged_state = LOGGED_X_OR_Z;
	}
}

static bool parse_long_switch(struct name_cache *names, struct scan body, struct task_switch *to)
{
	struct scan prev, next;

	if (!scan_skip(&body, "prev_comm=") || !body_take_comm(&body, " prev_pid=", &prev) ||
	    !scan_int(&body, " prev_pid=", &to->prev_pid) ||
	    !scan_int(&body, " prev_prio=", &to->prev_prio) || !scan_skip(&body, " prev_state="))
		return false;
	parse_state(scan_word(&body), to);
	scan_repetition(&body);
	scan_skip(&body, " ==>");
	if (!scan_skip(&body, " next_comm=") || !body_take_comm(&body, " next_pid=", &next) ||
	    !scan_int(&body, " next_pid=", &to->next_pid) ||
	    !scan_int(&body, " next_prio=", &to->next_prio))
		return false;
	to->prev_comm = body_comm(names, prev);
	to->next_comm = body_comm(names, next);
	return true;
}

/* Moves BODY past the next " ==> ". Faster than a search for the whole of it. */
static bool find_arrow(struct scan *body)
{
	for (const char *at = body->at; (at = memchr(at, '>', body->end - at)); at++) {
		struct scan arrow = { at - MIN(at - body->at, 3), body->end };

		if (scan_skip(&arrow, " ==> ")) {
			*body = arrow;
			return true;
		}
	}
	return false;
}

/* "NAME:PID [PRIO] STATE ==> NAME:PID [PRIO]" */
static bool parse_short_switch(struct name_cache *names, struct scan body, struct event *event)
{
	struct task_switch *to = EVENT_FIELDS_TO_SET(task_switch, event);
	struct short_task prev, next;
	struct scan bare = body;
	bool found = false;

	/* trace-cmd report -w adds this. */
	if (scan_back(&bare, " usecs")) {
		scan_back_word(&bare);
		if (scan_back(&bare, " Latency: "))
			body = bare;
	}

	for (struct scan rest = body; find_arrow(&rest);) {
		struct scan before = { body.at, rest.at - strlen(" ==> ") };
		struct scan state = scan_back_word(&before);

		/* This keeps the work on a line of nothing but arrows in proportion. */
		if (scan_left(&before) > 128)
			break;
		if (!scan_back(&before, " ") || !back_short_task(before, &prev) ||
		    !back_short_task(rest, &next) || (found && prev.pid != event->pid))
			continue;
		to->prev_comm = body_comm(names, prev.comm);
		to->next_comm = body_comm(names, next.comm);
		to->prev_pid = prev.pid;
		to->next_pid = next.pid;
		to->prev_prio = prev.prio;
		to->next_prio = next.prio;
		parse_plugin_state(state, to);
		/* A name can look like all of that. The task that leaves is the one that logs. */
		if (prev.pid == event->pid)
			return true;
		found = true;
	}
	return found;
}

bool parse_switch(struct bodies *bodies, struct scan body, struct event *event)
{
	return parse_long_switch(bodies->names, body, EVENT_FIELDS_TO_SET(task_switch, event)) ||
	       parse_short_switch(bodies->names, body, event);
}

bool switch_is_plainly_not_last(struct scan body)
{
	const char *head = memchr(body.at, '>', scan_left(&body));

	/* With a second '>', a task's name may be what looks like the arrow. */
	if (!head || memchr(head + 1, '>', body.end - (head + 1)))
		return false;
	body.end = head;
	if (!scan_back(&body, " =="))
		return false;
	return (scan_back(&body, "S") || scan_back(&body, "R") || scan_back(&body, "R+") ||
		scan_back(&body, "D") || scan_back(&body, "I")) &&
	       (scan_back(&body, "prev_state=") || scan_back(&body, "] "));
}

/* "comm=NAME pid=PID prio=PRIO target_cpu=CPU", or "NAME:PID [PRIO] CPU:CPU" */
bool parse_wakeup(struct bodies *bodies, struct scan body, struct event *event)
{
	struct wakeup *to = EVENT_FIELDS_TO_SET(wakeup, event);
	struct scan rest = body;
	struct short_task task;

	if (!scan_skip(&rest, "comm=") || !body_take_comm(&rest, " pid=", &task.comm) ||
	    !scan_int(&rest, " pid=", &task.pid) || !scan_int(&rest, " prio=", &task.prio)) {
		const char *bracket = memrchr(body.at, ']', scan_left(&body));

		if (!bracket || !back_short_task((struct scan){ body.at, bracket + 1 }, &task))
			return false;
		rest.at = bracket + 1;
	}
	*to = (struct wakeup){ body_comm(bodies->names, task.comm), task.pid, task.prio };
	if (!scan_skip(&rest, " target_cpu=") && !scan_find(&rest, "target_cpu=") &&
	    !scan_find(&rest, "CPU:"))
		return false;
	if (!scan_int(&rest, "", &to->target_cpu))
		to->target_cpu = -1;
	return true;
}

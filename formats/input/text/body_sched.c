/* The scheduler's events, whose fields stand between task names that may hold anything. */
#include "formats/input/text/body.h"

/*
 * Takes a name, up to the KEY of the next field. A name can hold KEY, so of those within a name's
 * length the last is the true one. A name only gets longer than that by being recoded.
 */
SCAN_INLINE bool take_name(struct scan *body, const char *key, struct scan *ret)
{
	struct scan rest = { body->at + MIN(scan_left(body), COMM_MAX), body->end };

	while (rest.at > body->at && !scan_starts(&rest, key))
		rest.at--;
	if (!scan_find(&rest, key))
		return false;
	*ret = (struct scan){ body->at, rest.at - strlen(key) };
	body->at = ret->end;
	return true;
}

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

/* Letters, or the bits. The low eight bits have been states in every kernel; "preempted" is above.
 */
static bool is_runnable(struct scan state)
{
	uint64_t bits;

	if (scan_number(&state, &bits))
		return !(bits & 0xff);
	return scan_is(&state, "R") || scan_is(&state, "R+");
}

static bool parse_long_switch(struct name_cache *names, struct scan body, struct event *event)
{
	struct scan prev, next;

	if (!scan_skip(&body, "prev_comm=") || !take_name(&body, " prev_pid=", &prev) ||
	    !scan_int(&body, " prev_pid=", &event->sched_switch.prev_pid) ||
	    !scan_int(&body, " prev_prio=", &event->sched_switch.prev_prio) ||
	    !scan_skip(&body, " prev_state="))
		return false;
	event->sched_switch.prev_runnable = is_runnable(scan_word(&body));
	scan_repetition(&body);
	scan_skip(&body, " ==>");
	if (!scan_skip(&body, " next_comm=") || !take_name(&body, " next_pid=", &next) ||
	    !scan_int(&body, " next_pid=", &event->sched_switch.next_pid) ||
	    !scan_int(&body, " next_prio=", &event->sched_switch.next_prio))
		return false;
	event->sched_switch.prev_comm = body_comm(names, prev);
	event->sched_switch.next_comm = body_comm(names, next);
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
		event->sched_switch.prev_comm = body_comm(names, prev.comm);
		event->sched_switch.next_comm = body_comm(names, next.comm);
		event->sched_switch.prev_pid = prev.pid;
		event->sched_switch.next_pid = next.pid;
		event->sched_switch.prev_prio = prev.prio;
		event->sched_switch.next_prio = next.prio;
		event->sched_switch.prev_runnable = is_runnable(state);
		/* A name can look like all of that. The task that leaves is the one that logs. */
		if (prev.pid == event->pid)
			return true;
		found = true;
	}
	return found;
}

/* "comm=NAME pid=PID" */
SCAN_INLINE bool take_task(struct scan *body, struct scan *comm, int32_t *pid)
{
	return scan_skip(body, "comm=") && take_name(body, " pid=", comm) &&
	       scan_int(body, " pid=", pid);
}

static bool parse_wakeup(struct name_cache *names, struct scan body, struct event *event)
{
	struct scan rest = body;
	struct short_task task;

	if (!take_task(&rest, &task.comm, &task.pid) || !scan_int(&rest, " prio=", &task.prio)) {
		const char *bracket = memrchr(body.at, ']', scan_left(&body));

		if (!bracket || !back_short_task((struct scan){ body.at, bracket + 1 }, &task))
			return false;
		rest.at = bracket + 1;
	}
	event->task.comm = body_comm(names, task.comm);
	event->task.pid = task.pid;
	return scan_holds(rest, "target_cpu=") || scan_holds(rest, "CPU:");
}

static bool parse_setprio(struct scan body, struct event *event)
{
	struct scan comm;

	return take_task(&body, &comm, &event->setprio.pid) &&
	       scan_int(&body, " oldprio=", &event->setprio.old_prio) &&
	       scan_int(&body, " newprio=", &event->setprio.new_prio);
}

static bool parse_fork(struct name_cache *names, struct scan body, struct event *event)
{
	bool is_raw = scan_skip(&body, "parent_");
	const char *pid_key = is_raw ? " parent_pid=" : " pid=";
	struct scan comm;

	if (!scan_skip(&body, "comm=") || !take_name(&body, pid_key, &comm) ||
	    !scan_int(&body, pid_key, &event->fork.parent_pid) ||
	    !scan_skip(&body, " child_comm=") || !take_name(&body, " child_pid=", &comm))
		return false;
	event->fork.child_comm = body_comm(names, comm);
	return scan_int(&body, " child_pid=", &event->fork.child_pid);
}

static bool parse_rename(struct name_cache *names, struct scan body, struct event *event)
{
	struct scan comm;

	/* Some kernels leave the pid out. */
	event->task.pid = event->pid;
	if (scan_starts(&body, "pid=") && !scan_int(&body, "pid=", &event->task.pid))
		return false;
	scan_blanks(&body);
	if (!scan_skip(&body, "oldcomm=") || !take_name(&body, " newcomm=", &comm) ||
	    !scan_skip(&body, " newcomm=") || !take_name(&body, " oom_score_adj=", &comm))
		return false;
	event->task.comm = body_comm(names, comm);
	return true;
}

bool body_parse_sched(struct name_cache *names, struct scan body, struct event *event)
{
	switch (event->type) {
	case EVENT_SWITCH:
		return parse_long_switch(names, body, event) ||
		       parse_short_switch(names, body, event);
	case EVENT_SETPRIO:
		return parse_setprio(body, event);
	case EVENT_FORK:
		return parse_fork(names, body, event);
	case EVENT_RENAME:
		return parse_rename(names, body, event);
	default:
		return parse_wakeup(names, body, event);
	}
}

/* System calls, work items, the steps of a suspend, and the switches of Xenomai's cores. */
#include "formats/events/activity.h"
#include "formats/events/cokernel.h"
#include "formats/events/suspend.h"
#include "formats/input/text/body.h"
#include "formats/input/text/body_values.h"

/* "NR 0 (3, 7ffd1c, 200, 0, 0, 0)" or "NR 0 = 512" */
bool parse_system_call(struct bodies *bodies, struct scan body, struct event *event)
{
	uint64_t id;

	if (!scan_field(&body, "NR ", &id))
		return parse_named_fields(bodies, body, event);
	EVENT_FIELDS_TO_SET(system_call, event)->id = (int64_t)id;
	return true;
}

/* "work struct 0xffff8dea383c2980: function pm_runtime_work" */
bool parse_work_item(struct bodies *bodies, struct scan body, struct event *event)
{
	if (!scan_starts(&body, "work struct ") || !scan_find(&body, ": function "))
		return parse_named_fields(bodies, body, event);
	EVENT_FIELDS_TO_SET(work_item, event)->function = body_function(bodies, body);
	return true;
}

/* "machine_suspend[3] begin" */
bool parse_suspend_step(struct bodies *bodies, struct scan body, struct event *event)
{
	struct suspend_step *step = EVENT_FIELDS_TO_SET(suspend_step, event);
	uint64_t value;

	if (scan_starts(&body, "action="))
		return parse_named_fields(bodies, body, event);
	step->start = scan_back(&body, "] begin");
	if ((!step->start && !scan_back(&body, "] end")) || !scan_back_decimal(&body, &value) ||
	    !scan_back(&body, "["))
		return false;
	step->val = (int32_t)value;
	step->action = scan_intern(bodies->names, body);
	return true;
}

/* EVL's "{ NAME[PID] prio=PRIO", which BODY is moved past. */
static bool take_evl_thread(struct name_cache *names, struct scan *body,
			    struct cokernel_thread *thread)
{
	uint64_t pid, prio;

	if (!scan_skip(body, "{ "))
		return false;

	struct scan name = *body;

	if (!scan_find(body, "] prio="))
		return false;
	name.end = body->at - strlen("] prio=");
	if (!scan_back_decimal(&name, &pid) || pid > INT32_MAX)
		return false;
	thread->pid = scan_back(&name, "-") ? PID_UNKNOWN : (int32_t)pid;
	if (!scan_back(&name, "["))
		return false;
	thread->name = scan_intern(names, name);
	if (!scan_number(body, &prio))
		return false;
	thread->prio = (int32_t)prio;
	return true;
}

/* Xenomai 3.0's "prev=ADDRESS(NAME) next=ADDRESS(NAME)" */
static bool parse_names_alone(struct name_cache *names, struct scan body,
			      struct cokernel_switch *change)
{
	if (!scan_find(&body, "(") || !scan_back(&body, ")"))
		return false;

	struct scan prev = body;

	if (!scan_find(&body, ") next="))
		return false;
	prev.end = body.at - strlen(") next=");
	if (!scan_find(&body, "("))
		return false;
	change->prev = (struct cokernel_thread){ scan_intern(names, prev), PID_UNKNOWN, -1 };
	change->next = (struct cokernel_thread){ scan_intern(names, body), PID_UNKNOWN, -1 };
	return true;
}

bool parse_cokernel_switch(struct bodies *bodies, struct scan body, struct event *event)
{
	struct cokernel_switch *change = EVENT_FIELDS_TO_SET(cokernel_switch, event);

	if (scan_holds(body, "prev_name="))
		return parse_named_fields(bodies, body, event);
	if (scan_starts(&body, "prev="))
		return parse_names_alone(bodies->names, body, change);
	return take_evl_thread(bodies->names, &body, &change->prev) && scan_find(&body, "} => ") &&
	       take_evl_thread(bodies->names, &body, &change->next) && scan_skip(&body, " }");
}

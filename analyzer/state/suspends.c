#include "analyzer/state/suspends.h"

#include "formats/events/suspend.h"
#include "util/text.h"

static void set_suspended(struct suspends *suspends, bool is_suspended, int64_t time)
{
	if (suspends->is_suspended == is_suspended)
		return;
	suspends->is_suspended = is_suspended;
	*(is_suspended ? &suspends->since : &suspends->resumed) = time;
	if (suspends->on_change)
		suspends->on_change(suspends->owner, time);
}

/* Such as syscore_resume, CPU_ON and dpm_resume. Other steps, like acpi_suspend, lie inside. */
static bool is_step_of_resume(const char *action)
{
	return strstr(action, "resume") || text_equal(action, "CPU_ON") ||
	       text_equal(action, "thaw_processes");
}

static void on_step(void *state, const struct event *event)
{
	struct suspends *suspends = state;
	const struct suspend_step *step = EVENT_FIELDS(suspend_step, event);

	if (!step->action)
		return;
	if (text_equal(step->action, "machine_suspend")) {
		/* An end shows that the machine slept until now, even if the begin is missing. */
		set_suspended(suspends, true, event->time);
		set_suspended(suspends, step->start, event->time);
	} else if (is_step_of_resume(step->action)) {
		set_suspended(suspends, false, event->time);
	}
}

/* The end may be among the lost events, and the machine must not seem to sleep for ever after. */
static void on_gap(void *suspends, const struct event *event)
{
	set_suspended(suspends, false, event->time);
}

const struct subscription suspend_events[] = {
	{ &suspend_resume, on_step },
	{ GAPS, on_gap },
	{ NULL },
};

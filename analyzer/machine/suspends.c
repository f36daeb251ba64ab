#include "analyzer/machine/suspends.h"

#include "formats/events/suspend.h"
#include "util/text.h"

/* The steps in which the time of a sleep can pass on the trace's clock. They may nest. */
enum {
	MACHINE_SUSPEND = 1,
	/* The clock `boot` stands still during the sleep, and is moved forward in this step. */
	SYSCORE_RESUME = 2,
	TIMEKEEPING_FREEZE = 4, /* suspend to idle */
	ANDROID_MINIMAL = 8,
};

static void set_steps(struct suspend_steps *suspends, unsigned int steps, int64_t time)
{
	bool changes = !suspends->open != !steps;

	suspends->open = steps;
	if (changes)
		hand_out(suspends->watchers, &(struct slice){ time, time, .kind = SLICE_SUSPEND,
							      .is_suspended = steps });
}

/* STEP begins or ends with EVENT. OVER are the steps that cannot be under way any more. */
static void take_step(struct suspend_steps *suspends, unsigned int step, unsigned int over,
		      const struct event *event)
{
	/* An end shows that the machine slept until now, even if the begin is missing. */
	set_steps(suspends, (suspends->open & ~over) | step, event->time);
	if (!EVENT_FIELDS(suspend_step, event)->start)
		set_steps(suspends, suspends->open & ~step, event->time);
}

/* Such as CPU_ON and dpm_resume. Other steps, like acpi_suspend, lie inside the sleep. */
static bool is_step_of_resume(const char *action)
{
	return strstr(action, "resume") || text_equal(action, "CPU_ON") ||
	       text_equal(action, "thaw_processes");
}

static void on_step(void *suspends, const struct event *event)
{
	const char *action = EVENT_FIELDS(suspend_step, event)->action;

	if (!action)
		return;
	if (text_equal(action, "machine_suspend"))
		take_step(suspends, MACHINE_SUSPEND, SYSCORE_RESUME | TIMEKEEPING_FREEZE, event);
	else if (text_equal(action, "syscore_resume"))
		take_step(suspends, SYSCORE_RESUME, MACHINE_SUSPEND | TIMEKEEPING_FREEZE, event);
	else if (text_equal(action, "timekeeping_freeze"))
		take_step(suspends, TIMEKEEPING_FREEZE, 0, event);
	else if (is_step_of_resume(action))
		set_steps(suspends, 0, event->time);
}

static void on_minimal_step(void *suspends, const struct event *event)
{
	take_step(suspends, ANDROID_MINIMAL, 0, event);
}

/* The end may be among the lost events, and the machine must not seem to sleep for ever after. */
static void on_gap(void *suspends, const struct event *event)
{
	set_steps(suspends, 0, event->time);
}

const struct subscription suspend_events[] = {
	{ &suspend_resume, on_step },
	{ &suspend_resume_minimal, on_minimal_step, .is_not_recorded_by_default = true },
	{ GAPS, on_gap },
	{ NULL },
};

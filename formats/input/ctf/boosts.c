#include "formats/input/ctf/boosts.h"

#include "formats/events/sched.h"

/* No machine has this many at once, so more are boosts whose ends were not recorded. */
#define OPEN_BOOSTS_MAX 65536

/* A lower number is a higher priority. */
struct open_boost {
	int32_t own_prio, prio;
};

void open_boosts_init(struct open_boosts *boosts)
{
	map_init(&boosts->tasks, 1, sizeof(struct open_boost));
}

void open_boosts_deinit(struct open_boosts *boosts)
{
	map_deinit(&boosts->tasks);
}

void open_boosts_mend(struct open_boosts *boosts, struct event *event)
{
	struct priority_change *change = EVENT_FIELDS_TO_SET(priority_change, event);
	bool is_open;

	if (boosts->tasks.count == OPEN_BOOSTS_MAX)
		map_clear(&boosts->tasks);

	struct open_boost *boost = map_claim(&boosts->tasks, MAP_KEY(change->pid), &is_open);

	/* Where an event is missing, the earlier boost tells nothing of this one. */
	if (!is_open || boost->prio != change->oldprio) {
		*boost = (struct open_boost){ change->oldprio, change->newprio };
		if (change->newprio >= change->oldprio)
			map_remove(&boosts->tasks, boost);
		return;
	}

	/*
	 * The kernel logs only a change, except that all deadline tasks have one priority. For
	 * them, an event that another task logs is a new donor's.
	 */
	bool has_no_donor = change->newprio == change->oldprio &&
			    (change->newprio >= 0 || event->pid == change->pid);

	boost->prio = change->newprio;
	if (has_no_donor || change->newprio >= boost->own_prio) {
		change->newprio = boost->own_prio;
		map_remove(&boosts->tasks, boost);
	}
}

#include "analyzer/timeline/lock_waits.h"

struct boost {
	int64_t time;
	int32_t holder;
};

static bool has_gap(const struct lock_waits *waits, int64_t start, int64_t end)
{
	return task_states_has_gap(&waits->machine->states, start, end);
}

static void put_tree_lock(const struct lock_waits *waits, enum timeline_kind kind,
			  const struct event *event, int64_t start)
{
	struct entry *entry = timeline_add(waits->timeline, kind, event->pid, start, event->time);

	entry->lock.fs = EVENT_FIELDS(tree_lock, event)->fsid;
	entry->lock.block = EVENT_FIELDS(tree_lock, event)->block;
	entry->lock.write = waits->holds.writes[event->type];
}

static void put_wait(const struct lock_waits *waits, int32_t pid, int32_t holder, int64_t start,
		     int64_t end)
{
	if (!has_gap(waits, start, end))
		timeline_add(waits->timeline, ENTRY_LOCK_WAIT, pid, start, end)->lock.holder =
			holder;
}

static void on_try_lock(void *state, const struct event *event)
{
	struct lock_waits *waits = state;

	if (waits->holds.open.count == OPEN_MAX)
		tree_holds_clear(&waits->holds);
	tree_holds_open(&waits->holds, event);
}

static void on_lock(void *waits, const struct event *event)
{
	put_tree_lock(waits, ENTRY_TREE_WAIT, event,
		      event->time - tree_lock_wait(EVENT_FIELDS(tree_lock, event)));
	on_try_lock(waits, event);
}

static void on_unlock(void *state, const struct event *event)
{
	struct lock_waits *waits = state;
	struct hold *open = tree_holds_find(&waits->holds, event);

	if (!open)
		return;
	if (event->pid > 0 && tree_holds_judge(&waits->holds, open, event) == PAIR_WHOLE &&
	    !has_gap(waits, open->acquisition.time, event->time))
		put_tree_lock(waits, ENTRY_HOLD, event, open->acquisition.time);
	tree_holds_close(&waits->holds, open);
}

static void on_contended_end(void *waits, const struct contended_wait *wait, int64_t now,
			     enum pairing pairing, bool is_lost)
{
	if (pairing == PAIR_WHOLE && !is_lost)
		put_wait(waits, wait->pid, 0, wait->start, now);
}

static void end_boost(struct lock_waits *waits, struct boost *boost, int64_t time)
{
	put_wait(waits, (int32_t)*map_key(&waits->boosts, boost), boost->holder, boost->time, time);
	map_remove(&waits->boosts, boost);
}

static struct boost *boost_given_to(const struct lock_waits *waits, int32_t holder)
{
	MAP_EACH(struct boost, boost, &waits->boosts) {
		if (boost->holder == holder)
			return boost;
	}
	return NULL;
}

/* A waiter lends its priority to the holder, who gives it back on releasing the lock. */
static void on_setprio(void *state, const struct event *event)
{
	struct lock_waits *waits = state;
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);
	const struct task_status *waiter = threads_status(&waits->machine->threads, event->pid);

	if (change->newprio > change->oldprio) {
		for (struct boost *boost; (boost = boost_given_to(waits, change->pid));)
			end_boost(waits, boost, event->time);
		return;
	}
	if (!waiter || waiter->who.prio != change->newprio || change->pid == event->pid ||
	    change->pid <= 0 || event->context > CONTEXT_TASK)
		return;

	struct boost *earlier = map_find(&waits->boosts, MAP_KEY(event->pid));

	/* If the holder waits for a lock too, the boost passes on at once to the next holder. */
	if (earlier && earlier->holder != change->pid && earlier->time >= waiter->since)
		return;
	/* Boosts whose ends went missing must not pile up. */
	if (waits->boosts.count == CPUS_MAX)
		map_clear(&waits->boosts);
	*(struct boost *)map_insert(&waits->boosts, MAP_KEY(event->pid)) =
		(struct boost){ event->time, change->pid };
}

/* The holder wakes the waiter when it lets go, also one that never slept. */
static void on_waking(void *state, const struct event *event)
{
	struct lock_waits *waits = state;
	struct boost *boost = map_find(&waits->boosts, MAP_KEY(EVENT_FIELDS(wakeup, event)->pid));

	if (boost)
		end_boost(waits, boost, event->time);
}

int32_t lock_waits_owner(const struct lock_waits *waits, int32_t pid)
{
	const struct boost *boost = map_find(&waits->boosts, MAP_KEY(pid));

	return boost && !has_gap(waits, boost->time, INT64_MAX) ? boost->holder : 0;
}

const struct subscription lock_wait_events[] = {
	TREE_LOCKS(on_lock, on_try_lock, on_unlock),
	{ TRACKER(tree_hold_events, lock_waits, holds) },
	{ TRACKER(contended_wait_events, lock_waits, contended) },
	{ &sched_pi_setprio, on_setprio },
	{ &sched_waking, on_waking },
	{ NULL },
};

void lock_waits_init(struct lock_waits *waits, const struct context *context,
		     struct timeline *timeline)
{
	waits->timeline = timeline;
	waits->machine = context->machine;
	tree_holds_init(&waits->holds, context->recording);
	contended_waits_init(&waits->contended, NULL, NULL, on_contended_end, waits);
	map_init(&waits->boosts, 1, sizeof(struct boost));
}

void lock_waits_deinit(struct lock_waits *waits)
{
	tree_holds_deinit(&waits->holds);
	contended_waits_deinit(&waits->contended);
	map_deinit(&waits->boosts);
}

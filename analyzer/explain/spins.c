#include "analyzer/explain/spins.h"

#include "formats/events/locking.h"

struct past_hold {
	int64_t start, end;
	int32_t pid;
	bool write;
};

struct past_holds {
	struct past_hold *at;
	size_t count, capacity;
};

struct boost {
	int64_t time;
	int32_t holder;
};

struct contended {
	int64_t start;
	uint32_t flags;
};

#define CONTENDED_KEY(event) \
	MAP_KEY(task_identity(event), EVENT_FIELDS(contended_lock, event)->lock_addr)
#define BLOCK_KEY(lock) MAP_KEY((uintptr_t)(lock)->fsid, (lock)->block)
#define HOLD_KEY(lock, event, write) \
	MAP_KEY((uintptr_t)(lock)->fsid, (lock)->block, task_identity(event) << 1 | (write))

static void add_spin(struct spins *spins, int32_t waiter, int32_t holder, int64_t start,
		     int64_t end)
{
	if (start >= end || !time_ranges_overlap(spins->windows, start, end))
		return;
	cpu_log_add(map_insert(&spins->by_waiter, MAP_KEY(waiter)),
		    (struct occupant){ start, end, .pid = holder });
	spins->kept++;
}

/* Waits come in the order of their ends, and one may enclose others. */
static void add_wait(struct spins *spins, int32_t pid, int64_t start, int64_t end)
{
	if (start >= end || !time_ranges_overlap(spins->windows, start, end))
		return;

	struct cpu_log *waits = map_insert(&spins->waits, MAP_KEY(pid));

	for (; waits->count && waits->at[waits->count - 1].end >= start; waits->count--) {
		start = MIN(start, waits->at[waits->count - 1].start);
		spins->kept--;
	}
	cpu_log_add(waits, (struct occupant){ start, end });
	spins->kept++;
}

static void on_contention_begin(void *state, const struct event *event)
{
	struct spins *spins = state;
	uint32_t flags = EVENT_FIELDS(contended_lock, event)->flags;
	bool has_begun;

	if (spins->contended.count == OPEN_MAX)
		map_clear(&spins->contended);

	struct contended *wait = map_claim(&spins->contended, CONTENDED_KEY(event), &has_begun);

	/* A mutex begins again, with other flags, when it turns from spinning to sleeping. */
	if (!has_begun || flags == wait->flags ||
	    task_states_has_gap(spins->states, wait->start, event->time))
		wait->start = event->time;
	wait->flags = flags;
}

static void on_contention_end(void *state, const struct event *event)
{
	struct spins *spins = state;
	struct contended *wait = map_find(&spins->contended, CONTENDED_KEY(event));

	if (!wait)
		return;
	if (!task_states_has_gap(spins->states, wait->start, event->time))
		add_wait(spins, event->pid, wait->start, event->time);
	map_remove(&spins->contended, wait);
}

/* Of several readers that held the block at once, the one that let go last kept the waiter out. */
static void add_holders(struct spins *spins, const struct event *event, bool write)
{
	const struct tree_lock *lock = EVENT_FIELDS(tree_lock, event);
	const struct past_holds *holds = map_find(&spins->past_holds, BLOCK_KEY(lock));
	int64_t wait = tree_lock_wait(lock), start = event->time - wait, end = event->time;

	add_wait(spins, event->pid, start, end);
	for (size_t i = holds && wait > 0 ? holds->count : 0;
	     i-- && holds->at[i].end > start && end > start;) {
		const struct past_hold *hold = &holds->at[i];

		if (hold->pid == event->pid || (!write && !hold->write) || hold->start >= end)
			continue;
		add_spin(spins, event->pid, hold->pid, MAX(hold->start, start),
			 MIN(hold->end, end));
		end = hold->start;
	}
}

static void acquire(struct spins *spins, const struct event *event, bool write)
{
	if (spins->open_holds.count == OPEN_MAX)
		map_clear(&spins->open_holds);
	*(int64_t *)map_insert(&spins->open_holds, HOLD_KEY(EVENT_FIELDS(tree_lock, event), event,
							    write)) = event->time;
}

static void release(struct spins *spins, const struct event *event, bool write)
{
	const struct tree_lock *lock = EVENT_FIELDS(tree_lock, event);
	int64_t *start = map_find(&spins->open_holds, HOLD_KEY(lock, event, write));

	if (!start)
		return;
	if (event->pid > 0 && time_ranges_overlap(spins->windows, *start, event->time) &&
	    !task_states_has_gap(spins->states, *start, event->time)) {
		struct past_holds *holds = map_insert(&spins->past_holds, BLOCK_KEY(lock));

		*VECTOR_PUSH(holds) = (struct past_hold){ *start, event->time, event->pid, write };
		spins->kept++;
	}
	map_remove(&spins->open_holds, start);
}

static void on_try_write_lock(void *spins, const struct event *event)
{
	acquire(spins, event, true);
}

static void on_try_read_lock(void *spins, const struct event *event)
{
	acquire(spins, event, false);
}

static void on_write_lock(void *spins, const struct event *event)
{
	add_holders(spins, event, true);
	acquire(spins, event, true);
}

static void on_read_lock(void *spins, const struct event *event)
{
	add_holders(spins, event, false);
	acquire(spins, event, false);
}

static void on_write_unlock(void *spins, const struct event *event)
{
	release(spins, event, true);
}

static void on_read_unlock(void *spins, const struct event *event)
{
	release(spins, event, false);
}

static void end_boost(struct spins *spins, struct boost *boost, int64_t time)
{
	int32_t waiter = (int32_t)*map_key(&spins->boosts, boost);

	if (!task_states_has_gap(spins->states, boost->time, time)) {
		add_spin(spins, waiter, boost->holder, boost->time, time);
		add_wait(spins, waiter, boost->time, time);
	}
	map_remove(&spins->boosts, boost);
}

static struct boost *boost_given_to(const struct spins *spins, int32_t holder)
{
	MAP_EACH(struct boost, boost, &spins->boosts) {
		if (boost->holder == holder)
			return boost;
	}
	return NULL;
}

/* A waiter lends its priority to the holder, who gives it back on releasing the lock. */
static void on_setprio(void *state, const struct event *event)
{
	struct spins *spins = state;
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);
	const struct task *waiter = task_states_find(spins->states, event->pid);

	if (change->newprio > change->oldprio) {
		for (struct boost *boost; (boost = boost_given_to(spins, change->pid));)
			end_boost(spins, boost, event->time);
		return;
	}
	if (!waiter || waiter->who.prio != change->newprio || change->pid == event->pid ||
	    change->pid <= 0 || event->context > CONTEXT_TASK)
		return;

	struct boost *earlier = map_find(&spins->boosts, MAP_KEY(event->pid));

	/* If the holder waits for a lock too, the boost passes on at once to the next holder. */
	if (earlier && earlier->holder != change->pid && earlier->time >= waiter->since)
		return;
	/* Boosts whose ends went missing must not pile up. */
	if (spins->boosts.count == CPUS_MAX)
		map_clear(&spins->boosts);
	*(struct boost *)map_insert(&spins->boosts, MAP_KEY(event->pid)) =
		(struct boost){ event->time, change->pid };
}

/* The holder wakes the waiter when it lets go, also one that never slept. */
static void on_waking(void *state, const struct event *event)
{
	struct spins *spins = state;
	struct boost *boost = map_find(&spins->boosts, MAP_KEY(EVENT_FIELDS(wakeup, event)->pid));

	if (boost)
		end_boost(spins, boost, event->time);
}

const struct subscription spin_events[] = {
	{ &btrfs_tree_lock, on_write_lock },
	{ &btrfs_tree_read_lock, on_read_lock },
	{ &btrfs_try_tree_write_lock, on_try_write_lock },
	{ &btrfs_try_tree_read_lock, on_try_read_lock },
	{ &btrfs_tree_read_lock_atomic, on_try_read_lock },
	{ &btrfs_tree_unlock, on_write_unlock },
	{ &btrfs_tree_read_unlock, on_read_unlock },
	{ &btrfs_tree_read_unlock_blocking, on_read_unlock },
	{ &contention_begin, on_contention_begin },
	{ &contention_end, on_contention_end },
	{ &sched_pi_setprio, on_setprio },
	{ &sched_waking, on_waking },
	{ NULL },
};

const struct cpu_log *spins_of(const struct spins *spins, int32_t pid)
{
	return map_find(&spins->by_waiter, MAP_KEY(pid));
}

int64_t spins_time_in_waits(const struct spins *spins, int32_t pid, int64_t start, int64_t end)
{
	const struct cpu_log *waits = map_find(&spins->waits, MAP_KEY(pid));
	int64_t time = 0;

	for (int64_t until = start; waits && start < end; start = until) {
		if (cpu_log_next(waits, &until, end))
			time += until - start;
	}
	return time;
}

static size_t forget_in_each(struct map *by_pid, int64_t time)
{
	size_t kept = 0;

	MAP_EACH(struct cpu_log, occupants, by_pid) {
		VECTOR_FORGET(occupants, time);
		kept += occupants->count + 1;
	}
	return kept;
}

void spins_forget(struct spins *spins, int64_t time)
{
	struct map remaining;

	spins->kept = forget_in_each(&spins->by_waiter, time) + forget_in_each(&spins->waits, time);
	map_init(&remaining, 2, sizeof(struct past_holds));
	MAP_EACH(struct past_holds, holds, &spins->past_holds) {
		VECTOR_FORGET(holds, time);
		spins->kept += holds->count;
		if (holds->count)
			*(struct past_holds *)map_insert(
				&remaining, map_key(&spins->past_holds, holds), 2) = *holds;
		else
			free(holds->at);
	}
	map_deinit(&spins->past_holds);
	spins->past_holds = remaining;
}

void spins_init(struct spins *spins, const struct time_ranges *windows,
		const struct task_states *states)
{
	*spins = (struct spins){ windows, states };
	map_init(&spins->by_waiter, 1, sizeof(struct cpu_log));
	map_init(&spins->open_holds, 3, sizeof(int64_t));
	map_init(&spins->past_holds, 2, sizeof(struct past_holds));
	map_init(&spins->boosts, 1, sizeof(struct boost));
	map_init(&spins->waits, 1, sizeof(struct cpu_log));
	map_init(&spins->contended, 2, sizeof(struct contended));
}

void spins_deinit(struct spins *spins)
{
	MAP_EACH(struct cpu_log, holders, &spins->by_waiter)
		free(holders->at);
	MAP_EACH(struct past_holds, holds, &spins->past_holds)
		free(holds->at);
	MAP_EACH(struct cpu_log, waits, &spins->waits)
		free(waits->at);
	map_deinit(&spins->waits);
	map_deinit(&spins->contended);
	map_deinit(&spins->by_waiter);
	map_deinit(&spins->open_holds);
	map_deinit(&spins->past_holds);
	map_deinit(&spins->boosts);
}

/* btrfs tree locks: how long tasks waited for them, and held them. */
#include <inttypes.h>

#include "analyzer/locks/block_levels.h"
#include "analyzer/locks/blockers.h"
#include "analyzer/locks/lock_conflicts.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/machine/task_names.h"
#include "analyzer/machine/thread_exits.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"

enum {
	TREE,
	OWNER,
	MODE,
	FS,
	BLOCK,
	CPU,
	PID,
	COMM,
	BLOCKER_PID,
	BLOCKER_COMM,
	LEVEL,
	STACK,
	CALLER,
	KEYS
};
enum {
	WAIT,
	HOLD,
	ACQUIRES
};
#define CODE_KEYS (KEY_BIT(LEVEL) | KEY_BIT(STACK) | KEY_BIT(CALLER))
#define BLOCKER_KEYS (KEY_BIT(BLOCKER_PID) | KEY_BIT(BLOCKER_COMM))

enum {
	ROOT,
	EXTENT,
	SUBVOL,
	OTHER
};
static const char *const trees[] = { "root", "extent", "subvol", "other", NULL };
static const char *const modes[] = { "read", "write", NULL };

static const char *owner_name(key_value owner)
{
	static const char *const names[] = {
		[1] = "ROOT_TREE", "EXTENT_TREE",      "CHUNK_TREE",	   "DEV_TREE",
		"FS_TREE",	   [7] = "CSUM_TREE",  "QUOTA_TREE",	   "UUID_TREE",
		"FREE_SPACE_TREE", "BLOCK_GROUP_TREE", "RAID_STRIPE_TREE", "REMAP_TREE",
	};
	static const char *const negative_names[] = {
		[6] = "TREE_LOG", [8] = "TREE_RELOC", "DATA_RELOC_TREE"
	};

	if (owner < COUNT_OF(names))
		return names[owner];
	return -owner < COUNT_OF(negative_names) ? negative_names[-owner] : NULL;
}

static const struct key locks_keys[] = {
	[TREE] = { "tree", KEY_TEXT, "the kind of tree", trees },
	[OWNER] = { "owner", KEY_NUMBER, "the tree's name in the kernel, or the subvolume's id",
		    .label = owner_name },
	[MODE] = { "mode", KEY_TEXT, "the lock's mode", modes },
	[FS] = { "fs", KEY_TEXT, "the file system's UUID" },
	[BLOCK] = { "block", KEY_NUMBER, "the tree block's address" },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU that acquired; for a hold, the one that released" },
	[PID] = { "pid", KEY_NUMBER, "the thread that waited or held" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	[BLOCKER_PID] = { "blocker_pid", KEY_NUMBER,
			  "the last other thread to release the block during a wait; for the cause, see 'ftally explain'" },
	[BLOCKER_COMM] = { "blocker_comm", KEY_TEXT, "its name" },
	[LEVEL] = { "level", KEY_NUMBER, "the block's level in its tree; a leaf is 0",
		    .is_opt_in = true },
	STACK_KEYS(STACK, CALLER, "where the lock was acquired"),
	{ NULL },
};

static const struct measure locks_measures[] = {
	[WAIT] = { "wait", MEASURE_STRETCH, "time spent waiting for a lock", "waits" },
	[HOLD] = { "hold", MEASURE_STRETCH, "time from acquisition to release", "holds",
		   .lacks_keys = BLOCKER_KEYS },
	[ACQUIRES] = { "acquires", MEASURE_POINT, "acquisitions, with the try and atomic ones",
		       .lacks_keys = BLOCKER_KEYS },
	{ NULL },
};

struct locks {
	const struct context *context;
	struct map holds; /* the open ones, to their acquisitions */
	struct blockers blockers;
	struct block_levels levels;
	struct gaps gaps;
	VECTOR(struct gaps) cpu_gaps;
	struct suspends suspends;
	struct thread_exits exits;
	struct lock_conflicts conflicts;
	bool has_acquisitions;
	uint64_t releases[2], replaced[2]; /* by mode */
	uint64_t startless, across_gap, unacquired, blocker_forgotten;
	uint64_t waits_across_suspend, holds_across_suspend;
};

/* An acquisition that has had no release yet. */
struct hold {
	struct event acquisition; /* with the task's name at that time */
	uint64_t exits_mark;
	const char *frames, *caller; /* of the acquisition */
	bool write;
	bool is_refuted; /* by an acquisition that `conflicts` has forgotten since */
};

/* In place of a wait's length, for a try or an atomic variant. */
#define WAIT_NONE (-1)

#define HOLD_KEY(event, write)                                   \
	MAP_KEY((uintptr_t)EVENT_FIELDS(tree_lock, event)->fsid, \
		EVENT_FIELDS(tree_lock, event)->block, task_identity(event) << 1 | (write))

ALWAYS_INLINE void set_keys(key_value *keys, key_mask used, const struct event *event, bool write,
			    const char *comm)
{
	const struct tree_lock *lock = EVENT_FIELDS(tree_lock, event);
	uint64_t owner = lock->owner;
	/* Worked out with no branch, since the trees follow one another at random. */
	static const uint8_t low_trees[] = { OTHER, ROOT, EXTENT, OTHER, OTHER, SUBVOL, OTHER };
	bool is_high_subvolume = owner - 256 < (1ULL << 48) - 256;
	int tree = low_trees[MIN(owner, COUNT_OF(low_trees) - 1)] +
		   is_high_subvolume * (SUBVOL - OTHER);

	keys[TREE] = (uintptr_t)trees[tree];
	keys[OWNER] = owner;
	/* A new block is locked before its header is written, so its owner may be anything. */
	if (used & KEY_BIT(OWNER) && tree != SUBVOL && !owner_name(owner))
		keys[OWNER] = KEY_UNKNOWN;
	keys[MODE] = key_text(modes[write]);
	keys[FS] = key_text(lock->fsid);
	keys[BLOCK] = lock->block;
	keys[CPU] = event->cpu;
	keys[PID] = key_pid(event->pid);
	keys[COMM] = key_text(comm);
	keys[BLOCKER_PID] = keys[BLOCKER_COMM] = KEY_UNKNOWN;
}

/* HOLD is NULL for a wait. START is when the wait or the hold began. */
ALWAYS_INLINE void set_code_keys(const struct locks *locks, key_value *keys,
				 const struct event *event, const struct hold *hold, int64_t start)
{
	const struct context *context = locks->context;

	if (!(context->used_keys & CODE_KEYS))
		return;
	if (context->used_keys & KEY_BIT(LEVEL))
		keys[LEVEL] = block_level(&locks->levels, event, start);
	keys[STACK] = key_text(hold ? hold->frames : context->stack->frames);
	keys[CALLER] = key_text(hold ? hold->caller : context->stack->caller);
}

static void set_blocker(struct locks *locks, key_value *keys, const struct event *event, bool write,
			int64_t start)
{
	const struct release *last = blockers_find(&locks->blockers, event, write, start);

	locks->blocker_forgotten += !last && start <= locks->blockers.forgotten_until;
	/* A later release may be among the lost events. */
	if (last && !gaps_overlap(&locks->gaps, last->time, event->time)) {
		keys[BLOCKER_PID] = key_pid(last->pid);
		keys[BLOCKER_COMM] = key_text(last->comm);
	}
}

static bool is_refuted(const struct locks *locks, const struct hold *open)
{
	return open->is_refuted ||
	       lock_conflicts_refute(&locks->conflicts, &open->acquisition, open->write);
}

static void remember_conflict(struct locks *locks, const struct event *event, bool write)
{
	if (locks->conflicts.latest.count >= MAX(locks->holds.mask, 1024)) {
		MAP_EACH(struct hold, open, &locks->holds)
			open->is_refuted = is_refuted(locks, open);
		map_clear(&locks->conflicts.latest);
	}
	lock_conflicts_remember(&locks->conflicts, event, write);
}

ALWAYS_INLINE void open_hold(struct locks *locks, const struct event *event, bool write,
			     const char *comm)
{
	/* A recording of waits alone is no fault, however many blocks it names. */
	if (locks->holds.count == OPEN_MAX && !locks->releases[false] && !locks->releases[true]) {
		MAP_EACH(struct hold, open, &locks->holds)
			locks->replaced[open->write]++;
		map_clear(&locks->holds);
		memset(locks->conflicts.open, 0, sizeof(locks->conflicts.open));
	}
	if (locks->holds.count >= OPEN_MAX &&
	    feed_is_full(locks->context->feed, locks->holds.count, "holds"))
		return;

	uint32_t *rivals = lock_conflicts_open(&locks->conflicts, event);

	if (rivals[true] | (write ? rivals[false] : 0))
		remember_conflict(locks, event, write);

	bool was_open;
	struct hold *open = map_claim(&locks->holds, HOLD_KEY(event, write), &was_open);

	locks->replaced[write] += was_open;
	rivals[write] += !was_open;
	open->acquisition = *event;
	open->acquisition.comm = comm;
	open->exits_mark = thread_exits_mark(&locks->exits);
	open->frames = locks->context->stack->frames;
	open->caller = locks->context->stack->caller;
	open->write = write;
	open->is_refuted = false;
}

static void acquire(struct locks *locks, const struct event *event, bool write, int64_t wait)
{
	const struct context *context = locks->context;
	const char *comm = task_name(context, KEY_BIT(COMM), event);
	int64_t start = event->time - wait;
	key_value keys[KEYS];

	set_keys(keys, context->used_keys, event, write, comm);
	set_code_keys(locks, keys, event, NULL, MIN(start, event->time));
	feed_point(context->feed, ACQUIRES, keys, event->time, 1);
	if (wait >= 0 && suspends_overlap(&locks->suspends, start, event->time)) {
		locks->waits_across_suspend++;
	} else if (wait >= 0) {
		if (start < context->window_start)
			feed_reach_back(context->feed, start);
		if (context->used_keys & BLOCKER_KEYS)
			set_blocker(locks, keys, event, write, start);
		feed_stretch(context->feed, WAIT, keys, start, event->time);
	}
	locks->has_acquisitions = true;
	locks->startless += wait == WAIT_UNKNOWN;
	if (feed_takes(context->feed, HOLD))
		open_hold(locks, event, write, comm);
}

static bool gap_on(const struct locks *locks, unsigned int cpu, int64_t start, int64_t now)
{
	return cpu < locks->cpu_gaps.count && gaps_overlap(&locks->cpu_gaps.at[cpu], start, now);
}

static void release(struct locks *locks, const struct event *event, bool write)
{
	const struct context *context = locks->context;
	const char *comm = task_name(context, KEY_BIT(COMM) | KEY_BIT(BLOCKER_COMM), event);
	key_value keys[KEYS];

	locks->releases[write]++;
	if (context->used_keys & BLOCKER_KEYS)
		blockers_on_release(&locks->blockers, event, write, comm);
	if (!feed_takes(context->feed, HOLD))
		return;

	struct hold *open = map_find(&locks->holds, HOLD_KEY(event, write));

	if (!open) {
		locks->unacquired++;
		return;
	}
	set_keys(keys, context->used_keys, event, write, comm);
	set_code_keys(locks, keys, event, open, open->acquisition.time);
	if (locks->gaps.any &&
	    (gap_on(locks, open->acquisition.cpu, open->acquisition.time, event->time) ||
	     gap_on(locks, event->cpu, open->acquisition.time, event->time))) {
		locks->across_gap++;
		if (!is_refuted(locks, open))
			feed_unfinished(context->feed, HOLD, keys, open->acquisition.time,
					event->time);
	} else if (thread_has_exited(&locks->exits, event->pid, open->exits_mark)) {
		locks->replaced[write]++;
		locks->unacquired++;
	} else if (suspends_overlap(&locks->suspends, open->acquisition.time, event->time)) {
		locks->holds_across_suspend++;
	} else {
		feed_stretch(context->feed, HOLD, keys, open->acquisition.time, event->time);
	}
	lock_conflicts_open(&locks->conflicts, event)[write]--;
	map_remove(&locks->holds, open);
}

static void on_write_lock(void *locks, const struct event *event)
{
	acquire(locks, event, true, tree_lock_wait(EVENT_FIELDS(tree_lock, event)));
}

static void on_read_lock(void *locks, const struct event *event)
{
	acquire(locks, event, false, tree_lock_wait(EVENT_FIELDS(tree_lock, event)));
}

static void on_try_write_lock(void *locks, const struct event *event)
{
	acquire(locks, event, true, WAIT_NONE);
}

static void on_try_read_lock(void *locks, const struct event *event)
{
	acquire(locks, event, false, WAIT_NONE);
}

static void on_write_unlock(void *locks, const struct event *event)
{
	release(locks, event, true);
}

static void on_read_unlock(void *locks, const struct event *event)
{
	release(locks, event, false);
}

static void on_gap(void *state, const struct event *event)
{
	struct locks *locks = state;

	gaps_add(&locks->gaps, event);
	gaps_add(VECTOR_REACH(&locks->cpu_gaps, event->cpu), event);
}

/* An open hold is a stuck lock only if nothing else seems to be missing. Returns the others. */
static uint64_t count_stuck_holds(struct locks *locks)
{
	const struct pass_summary *found = &locks->context->recording->found;
	bool has_losses = locks->gaps.any || found->has_unplaced_loss;
	uint64_t unreleased = 0;
	key_value keys[KEYS];

	MAP_EACH(struct hold, open, &locks->holds) {
		bool write = open->write;

		if (!locks->releases[write] || locks->replaced[write] || is_refuted(locks, open) ||
		    thread_has_exited(&locks->exits, open->acquisition.pid, open->exits_mark) ||
		    suspends_overlap(&locks->suspends, open->acquisition.time, found->last)) {
			unreleased++;
			continue;
		}
		set_keys(keys, locks->context->used_keys, &open->acquisition, write,
			 open->acquisition.comm);
		set_code_keys(locks, keys, &open->acquisition, open, open->acquisition.time);
		unreleased += has_losses;
		if (has_losses)
			feed_unended(locks->context->feed, HOLD, keys, open->acquisition.time,
				     found->last);
		else if (open->acquisition.time <= locks->context->window_end)
			feed_stretch(locks->context->feed, HOLD, keys, open->acquisition.time,
				     locks->context->window_end);
	}
	return unreleased;
}

static void locks_finish(void *state)
{
	struct locks *locks = state;
	const struct context *context = locks->context;
	uint64_t unreleased = count_stuck_holds(locks);
	uint64_t stuck = locks->holds.count - unreleased;

	if (!locks->releases[false] && !locks->releases[true])
		feed_unavailable(context->feed, HOLD);
	if (!locks->has_acquisitions) {
		notes_add(context->warnings, "the recording has releases and no acquisition");
		for (unsigned int measure = 0; locks_measures[measure].name; measure++)
			feed_unavailable(context->feed, measure);
	}
	warn_of_dropped(context,
			(const struct dropped_count[]){
				{ locks->startless, "wait", "that began before tracing did" },
				{ locks->across_gap, "hold", "across a gap" },
				{ locks->waits_across_suspend, "wait", "across a suspend" },
				{ locks->holds_across_suspend, "hold", "across a suspend" },
				{ unreleased + locks->replaced[false] + locks->replaced[true],
				  "hold", "with no release" },
				{ locks->unacquired, "release", "with no acquisition" },
				{ locks->blocker_forgotten, "blocker",
				  "past the limit of blocks remembered" },
				{ 0 } });
	if (context->used_keys & KEY_BIT(LEVEL))
		block_levels_report(&locks->levels);
	if (stuck)
		notes_add(context->warnings,
			  "counted %" PRIu64 " hold%s still open at the end as lasting until then",
			  stuck, plural(stuck));
}

static void locks_start(void *state, const struct context *context)
{
	struct locks *locks = state;

	locks->context = context;
	map_init(&locks->holds, 3, sizeof(struct hold));
	blockers_init(&locks->blockers);
	block_levels_init(&locks->levels, context);
	thread_exits_init(&locks->exits);
	lock_conflicts_init(&locks->conflicts);
}

static void locks_release(void *state)
{
	struct locks *locks = state;

	map_deinit(&locks->holds);
	blockers_deinit(&locks->blockers);
	block_levels_deinit(&locks->levels);
	thread_exits_deinit(&locks->exits);
	lock_conflicts_deinit(&locks->conflicts);
	free(locks->cpu_gaps.at);
}

static const struct subscription locks_events[] = {
	{ &btrfs_tree_lock, on_write_lock },
	{ &btrfs_tree_read_lock, on_read_lock },
	{ &btrfs_try_tree_read_lock, on_try_read_lock },
	{ &btrfs_try_tree_write_lock, on_try_write_lock },
	{ &btrfs_tree_read_lock_atomic, on_try_read_lock },
	{ &btrfs_tree_unlock, on_write_unlock },
	{ &btrfs_tree_read_unlock, on_read_unlock },
	{ &btrfs_tree_read_unlock_blocking, on_read_unlock },
	{ GAPS, on_gap },
	{ TRACKER(block_level_events, locks, levels), .for_keys = KEY_BIT(LEVEL) },
	{ NOTE_SUSPENDS(locks, suspends) },
	{ NOTE_THREAD_EXITS(locks, exits) },
	{ NULL },
};

static const struct flag locks_flags[] = {
	{ "classic", 0, NULL, "the layout of btrfs-profiler's tree_lock_wait.py",
	  .offset = offsetof(struct settings, classic) },
	{ NULL },
};

static const struct option_set locks_options = { locks_flags };

/* clang-format off */
static const struct section_layout locks_section = {
	.title = "btrfs tree locks",
	.rank = 10,
	.charts = {
		{ "Lock wait by tree", CHART_STACK, QUANTITY_NS, "wait", { "owner" }, "trees",
		  .query = { CHART_ROWS("owner", "wait,hold") } },
		{ "Lock hold by tree", CHART_STACK, QUANTITY_NS, "hold", { "owner" }, "trees",
		  .query = { CHART_ROWS("owner", "wait,hold") }, .is_detail = true },
	},
	.lists = {
		{ "Longest lock waits", { LIST_WORST("owner,mode,cpu,pid,comm", "wait") },
		  { "Longest lock wait", "{comm} ({pid}) on CPU {cpu}[, tree {owner}]", "duration" },
		  .stall_rank = 20 },
		{ "Longest lock holds", { LIST_WORST("owner,mode,cpu,pid,comm", "hold") },
		  { "Longest lock hold", "{comm} ({pid}) on CPU {cpu}[, tree {owner}]", "duration" },
		  .chart = 1 },
		{ "Longest commits",
		  { .shape = SHAPE_WORST, .worst = 1000, .by = "pid,comm", .values = "span",
		    ONLY_WHERE("name=commit") },
		  { "Longest commit", "{comm} ({pid})", "duration" },
		  .table = "spans", .marks = "btrfs commit" },
		{ "Locks by tree", { LIST_TOTAL("owner", NULL) } },
		{ "Lock waits by caller", { LIST_TOTAL("caller", "wait,waits,wait_max") },
		  .needs = "caller" },
	},
};
/* clang-format on */

#define HOLD_PART .stretch = "hold", .part = "locks.hold", .part_event = &btrfs_tree_unlock

static const struct metric locks_metrics[] = {
	{ "locks.wait", "wait", DIMENSION_LOAD, ONE_MS_PER_S, METRIC_SUM,
	  "the time spent waiting for a btrfs tree's locks" },
	{ "locks.wait_peak", "wait", DIMENSION_TIME, NS_PER_MS, METRIC_SUM | METRIC_PEAK,
	  "that time in its worst bucket" },
	{ "locks.wait_mean", "wait_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED, "the mean wait",
	  .stretch = "wait" },
	{ "locks.wait_p99", "wait_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "the 99th percentile of the waits", .stretch = "wait" },
	{ "locks.wait_max", "wait_max", DIMENSION_TIME, 10 * NS_PER_US, 0, "the longest wait",
	  .stretch = "wait" },
	{ "locks.acquires", "acquires", DIMENSION_RATE, 10 * ONE_PER_S, METRIC_SUM | METRIC_VITAL,
	  "how often its locks are taken" },
	{ "locks.hold", "hold", DIMENSION_LOAD, ONE_MS_PER_S, METRIC_SUM,
	  "the time for which they are held", HOLD_PART },
	{ "locks.hold_mean", "hold_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED, "the mean hold",
	  HOLD_PART },
	{ "locks.hold_max", "hold_max", DIMENSION_TIME, 10 * NS_PER_US, 0, "the longest hold",
	  HOLD_PART },
	{ NULL },
};

const struct analysis locks_analysis = {
	.name = "locks",
	.summary = "btrfs tree locks: time waited and held",
	.examples = { { "--wide -I 50ms", "wait time for each tree, ready to chart" },
		      { "--worst 10 --format table",
			"the ten longest waits; 'ftally explain --of locks' says why" } },
	.keys = locks_keys,
	.measures = locks_measures,
	.default_keys = "tree",
	.default_values = "wait,hold,acquires,wait_max,hold_max",
	.wide_key = "tree",
	.options = OPTION_SETS(&locks_options),
	.section = &locks_section,
	.metrics = &(const struct metric_set){ .rank = 30, .by = "tree", .metrics = locks_metrics },
	.stall = &(const struct stall_kind){ "wait", "waited", "for a lock of tree {}", "owner" },
	.events = locks_events,
	.needs = { ANY_OF(&btrfs_tree_lock, &btrfs_tree_read_lock, &btrfs_try_tree_read_lock,
			  &btrfs_try_tree_write_lock, &btrfs_tree_read_lock_atomic,
			  &btrfs_tree_unlock, &btrfs_tree_read_unlock,
			  &btrfs_tree_read_unlock_blocking) },
	.naming_keys = KEY_BIT(COMM) | KEY_BIT(BLOCKER_COMM),
	.state_size = sizeof(struct locks),
	.start = locks_start,
	.finish = locks_finish,
	.release = locks_release,
};

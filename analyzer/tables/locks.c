/* btrfs tree locks: how long tasks waited for them, and held them. */
#include <inttypes.h>

#include "analyzer/locks/block_levels.h"
#include "analyzer/locks/blockers.h"
#include "analyzer/locks/tree_holds.h"
#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/machine/task_names.h"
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
	STACK_KEY_PLACES(STACK),
	TGID,
	CGROUP,
	KEYS
};
enum {
	WAIT,
	HOLD,
	ACQUIRES
};
#define COSTLY_KEYS (KEY_BIT(LEVEL) | STACK_KEY_BITS(STACK) | KEY_BIT(TGID) | KEY_BIT(CGROUP))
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
		    .is_costly = true },
	STACK_KEYS(STACK, "where the lock was acquired"),
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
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
	struct tree_holds holds;
	struct blockers blockers;
	struct block_levels levels;
	bool has_acquisitions, has_releases[2]; /* the latter by mode */
	uint64_t startless, unacquired, blocker_forgotten, waits_across_suspend;
	uint64_t paired[PAIRINGS];
};

/* In place of a wait's length, for a try or an atomic variant. */
#define WAIT_NONE (-1)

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
	if (used == KEY_BIT(TREE))
		return;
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
ALWAYS_INLINE void set_costly_keys(const struct locks *locks, key_value *keys,
				   const struct event *event, const struct hold *hold,
				   int64_t start)
{
	const struct context *context = locks->context;

	if (!(context->used_keys & COSTLY_KEYS))
		return;
	if (context->used_keys & KEY_BIT(LEVEL))
		keys[LEVEL] = block_level(&locks->levels, event, start);
	set_stack_keys(&keys[STACK], hold ? hold->stack : context->stack);
	keys[TGID] = task_tgid(context, TGID, event->pid);
	keys[CGROUP] = task_cgroup(context, CGROUP, event->pid, start, NULL);
}

static void set_blocker(struct locks *locks, key_value *keys, const struct event *event, bool write,
			int64_t start)
{
	const struct release *last = blockers_find(&locks->blockers, event, write, start);

	locks->blocker_forgotten += !last && start <= locks->blockers.forgotten_until;
	/* A later release may be among the lost events. */
	if (last && !gaps_overlap(&locks->holds.gaps, last->time, event->time)) {
		keys[BLOCKER_PID] = key_pid(last->pid);
		keys[BLOCKER_COMM] = key_text(last->comm);
	}
}

ALWAYS_INLINE void open_hold(struct locks *locks, const struct event *event, const char *comm)
{
	if (locks->holds.open.count >= OPEN_MAX) {
		/* A recording of waits alone is no fault, however many blocks it names. */
		if (!locks->has_releases[false] && !locks->has_releases[true])
			tree_holds_clear(&locks->holds);
		if (feed_is_full(locks->context->feed, locks->holds.open.count, "holds"))
			return;
	}

	struct hold *open = tree_holds_open(&locks->holds, event);

	open->acquisition.comm = comm;
	open->stack = locks->context->stack->kept;
}

static void acquire(struct locks *locks, const struct event *event, int64_t wait)
{
	bool write = locks->holds.writes[event->type];
	const struct context *context = locks->context;
	const char *comm = task_name(context, KEY_BIT(COMM), event);
	int64_t start = event->time - wait;
	key_value keys[KEYS];

	set_keys(keys, context->used_keys, event, write, comm);
	set_costly_keys(locks, keys, event, NULL, MIN(start, event->time));
	feed_point(context->feed, ACQUIRES, keys, event->time, 1);
	if (wait >= 0 && suspends_overlap(&locks->holds.suspends, start, event->time)) {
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
		open_hold(locks, event, comm);
}

static void on_lock(void *locks, const struct event *event)
{
	acquire(locks, event, tree_lock_wait(EVENT_FIELDS(tree_lock, event)));
}

static void on_try_lock(void *locks, const struct event *event)
{
	acquire(locks, event, WAIT_NONE);
}

static void on_unlock(void *state, const struct event *event)
{
	struct locks *locks = state;
	const struct context *context = locks->context;
	const char *comm = task_name(context, KEY_BIT(COMM) | KEY_BIT(BLOCKER_COMM), event);
	bool write = locks->holds.writes[event->type];
	key_value keys[KEYS];

	locks->has_releases[write] = true;
	if (context->used_keys & BLOCKER_KEYS)
		blockers_on_release(&locks->blockers, event, write, comm);
	if (!feed_takes(context->feed, HOLD))
		return;

	struct hold *open = tree_holds_find(&locks->holds, event);

	if (!open) {
		locks->unacquired++;
		return;
	}

	enum pairing pairing = tree_holds_judge(&locks->holds, open, event);
	int64_t start = open->acquisition.time;

	set_keys(keys, context->used_keys, event, write, comm);
	set_costly_keys(locks, keys, event, open, start);
	if (pairing == PAIR_WHOLE) {
		feed_stretch(context->feed, HOLD, keys, start, event->time);
	} else {
		locks->paired[pairing]++;
		locks->holds.replaced[write] += pairing == PAIR_ACROSS_EXIT;
		if (pairing == PAIR_ACROSS_GAP && !tree_holds_refute(&locks->holds, open))
			feed_unfinished(context->feed, HOLD, keys, start, event->time);
	}
	tree_holds_close(&locks->holds, open);
}

/* An open hold is a stuck lock only if nothing else seems to be missing. Returns the others. */
static uint64_t count_stuck_holds(struct locks *locks, uint64_t *stuck)
{
	const struct pass_summary *found = &locks->context->recording->found;
	bool has_losses = locks->holds.gaps.any || found->has_unplaced_loss;
	uint64_t unreleased = 0;
	key_value keys[KEYS];

	MAP_EACH(struct hold, open, &locks->holds.open) {
		bool write = open->write;

		if (open->acquisition.time > locks->context->window_end)
			continue;
		if (!locks->has_releases[write] || locks->holds.replaced[write] ||
		    tree_holds_refute(&locks->holds, open) ||
		    thread_has_exited(&locks->holds.exits, open->acquisition.pid,
				      open->exits_mark) ||
		    suspends_overlap(&locks->holds.suspends, open->acquisition.time, found->last)) {
			unreleased++;
			continue;
		}
		set_keys(keys, locks->context->used_keys, &open->acquisition, write,
			 open->acquisition.comm);
		set_costly_keys(locks, keys, &open->acquisition, open, open->acquisition.time);
		unreleased += has_losses;
		if (has_losses)
			feed_unended(locks->context->feed, HOLD, keys, open->acquisition.time,
				     found->last);
		else
			feed_stretch(locks->context->feed, HOLD, keys, open->acquisition.time,
				     locks->context->window_end);
		*stuck += !has_losses;
	}
	return unreleased;
}

static void locks_finish(void *state)
{
	struct locks *locks = state;
	const struct context *context = locks->context;
	const struct recording *recording = context->recording;
	uint64_t stuck = 0, unreleased = count_stuck_holds(locks, &stuck);

	/* An export of a quiet window has neither, though both were recorded. */
	if (recording->cutting.end) {
		locks->has_acquisitions |= recording_holds(recording, &btrfs_tree_lock) ||
					   recording_holds(recording, &btrfs_tree_read_lock);
		locks->has_releases[true] |= recording_holds(recording, &btrfs_tree_unlock);
		locks->has_releases[false] |= recording_holds(recording, &btrfs_tree_read_unlock);
	}
	if (!locks->has_releases[false] && !locks->has_releases[true])
		feed_unavailable(context->feed, HOLD);
	if (!locks->has_acquisitions) {
		notes_add(context->warnings, "the recording has releases and no acquisition");
		for (unsigned int measure = 0; locks_measures[measure].name; measure++)
			feed_unavailable(context->feed, measure);
	}
	warn_of_dropped(
		context,
		(const struct dropped_count[]){
			{ locks->startless, "wait", "that began before tracing did" },
			{ locks->paired[PAIR_ACROSS_GAP], "hold", "across a gap" },
			{ locks->waits_across_suspend, "wait", "across a suspend" },
			{ locks->paired[PAIR_ACROSS_SUSPEND], "hold", "across a suspend" },
			{ unreleased + locks->holds.replaced[false] + locks->holds.replaced[true],
			  "hold", "with no release" },
			{ locks->unacquired + locks->paired[PAIR_ACROSS_EXIT], "release",
			  "with no acquisition" },
			{ locks->blocker_forgotten, "blocker",
			  "past the limit of blocks remembered" },
			{ 0 } });
	if (context->used_keys & KEY_BIT(LEVEL) && !locks->levels.uses)
		notes_add(context->warnings,
			  "level is empty: the recording has no btrfs_cow_block");
	if (stuck)
		notes_add(context->warnings,
			  "counted %" PRIu64 " hold%s still open at the end as lasting until then",
			  stuck, plural(stuck));
}

static void locks_start(void *state, const struct context *context)
{
	struct locks *locks = state;

	locks->context = context;
	tree_holds_init(&locks->holds, context->recording);
	blockers_init(&locks->blockers);
	block_levels_init(&locks->levels, context);
}

static void locks_release(void *state)
{
	struct locks *locks = state;

	tree_holds_deinit(&locks->holds);
	blockers_deinit(&locks->blockers);
	block_levels_deinit(&locks->levels);
}

static const struct subscription locks_events[] = {
	TREE_LOCKS(on_lock, on_try_lock, on_unlock),
	{ TRACKER(block_level_events, locks, levels), .for_keys = KEY_BIT(LEVEL) },
	{ TRACKER(tree_hold_events, locks, holds) },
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
		  { "Longest lock wait", "{comm} ({pid})[, tree {owner}]", "duration" },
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
	  "the time spent waiting for a tree's locks in the worst bucket" },
	{ "locks.wait_mean", "wait_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED,
	  "the mean wait for a tree's lock", .stretch = "wait" },
	{ "locks.wait_p99", "wait_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "a wait for a tree's lock: 99th percentile", .stretch = "wait" },
	{ "locks.wait_max", "wait_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "the longest wait for a tree's lock", .stretch = "wait" },
	{ "locks.acquires", "acquires", DIMENSION_RATE, 10 * ONE_PER_S, METRIC_SUM | METRIC_VITAL,
	  "how often a tree's locks are taken", .phrase = "the rate of locking in the tree {}" },
	{ "locks.hold", "hold", DIMENSION_LOAD, ONE_MS_PER_S, METRIC_SUM,
	  "the time for which a tree's locks are held", HOLD_PART },
	{ "locks.hold_mean", "hold_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED,
	  "the mean hold of a tree's lock", HOLD_PART },
	{ "locks.hold_max", "hold_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "the longest hold of a tree's lock", HOLD_PART },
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
	.stall =
		&(const struct stall_kind){ "wait", "waited", "for a lock of tree {}", "owner",
					    .least_excess = 5 * NS_PER_MS,
					    .title = "A wait for a lock of the tree {}", .rank = 50,
					    .lock_track = "Waits for btrfs tree locks" },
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

#include "analyzer/locks/block_levels.h"

#include "analyzer/tally/feed.h"
#include "formats/events/locking.h"

/* The kernel's BTRFS_MAX_LEVEL. */
#define LEVELS 8

struct cow {
	const char *fsid;
	uint64_t buf_start, cow_start;
	int32_t buf_level, cow_level;
};

/* clang-format off */
static const struct tracepoint btrfs_cow_block = {
	"btrfs", "btrfs_cow_block",
	FIELDS(FIELD(cow, fsid, FIELD_UUID, OPTIONAL(0)),
	       FIELD(cow, buf_start, FIELD_UNSIGNED, .text_name = "orig_buf"),
	       FIELD(cow, buf_level, FIELD_INT, .text_name = "orig_level"),
	       FIELD(cow, cow_start, FIELD_UNSIGNED, .text_name = "cow_buf"),
	       FIELD(cow, cow_level, FIELD_INT)),
};
/* clang-format on */

/* The time from the first to the last event that names an address at one level. */
struct block_use {
	int64_t first, last;
	int32_t allocator; /* the thread whose copy began it; PID_UNKNOWN if the block was there */
	int32_t level;
};

/* In time order. Most addresses have just one, so this grows one at a time at first. */
struct block_uses {
	struct block_use *at;
	uint32_t count;
};

static void note_block(struct block_levels *levels, const struct event *event, uint64_t block,
		       int32_t level, int32_t allocator)
{
	if (level < 0 || level >= LEVELS)
		return;

	struct block_uses *uses = map_insert(
		&levels->blocks, MAP_KEY((uintptr_t)EVENT_FIELDS(cow, event)->fsid, block));

	if (uses->count && uses->at[uses->count - 1].level == level) {
		uses->at[uses->count - 1].last = event->time;
		return;
	}
	if (!(uses->count & (uses->count - 1)))
		uses->at = xrealloc(uses->at, MAX(2 * uses->count, 1), sizeof(*uses->at));
	uses->at[uses->count++] = (struct block_use){ event->time, event->time, allocator, level };
	if (++levels->uses > BLOCK_USES_MAX)
		feed_fail(levels->context->feed,
			  error_new("the key level passes the limit of %d million tree blocks",
				    BLOCK_USES_MAX / 1000000));
}

static void on_cow(void *levels, const struct event *event)
{
	const struct cow *cow = EVENT_FIELDS(cow, event);

	note_block(levels, event, cow->buf_start, cow->buf_level, PID_UNKNOWN);
	note_block(levels, event, cow->cow_start, cow->cow_level, event->pid);
}

const struct subscription block_level_events[] = {
	{ &btrfs_cow_block, on_cow, .is_early = true },
	{ NULL },
};

key_value block_level(const struct block_levels *levels, const struct event *lock, int64_t start)
{
	const struct tree_lock *fields = EVENT_FIELDS(tree_lock, lock);
	const struct block_uses *uses =
		map_find(&levels->blocks, MAP_KEY((uintptr_t)fields->fsid, fields->block));

	if (!uses)
		return KEY_UNKNOWN;

	/* The first use that lasts until START or later. */
	size_t index = COUNT_BEFORE(uses->at, uses->count, item->last < start);

	if (index == uses->count)
		return uses->at[index - 1].level;

	const struct block_use *use = &uses->at[index];
	/* A copy is locked just before the event that names it. */
	bool is_allocation = use->allocator == lock->pid && lock->pid != PID_UNKNOWN;

	/* Between two uses at different levels, nothing says when the address changed hands. */
	return !index || use->first <= lock->time || is_allocation ? (key_value)use->level
								   : KEY_UNKNOWN;
}

void block_levels_init(struct block_levels *levels, const struct context *context)
{
	levels->context = context;
	map_init(&levels->blocks, 2, sizeof(struct block_uses));
}

void block_levels_deinit(struct block_levels *levels)
{
	MAP_EACH(struct block_uses, uses, &levels->blocks)
		free(uses->at);
	map_deinit(&levels->blocks);
}

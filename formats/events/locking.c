#include "formats/events/locking.h"

/* clang-format off */
/* Perfetto leaves out arrays such as fsid. */
#define TREE_LOCK_FIELDS                                 \
	FIELD(tree_lock, fsid, FIELD_UUID, OPTIONAL(0)), \
	FIELD(tree_lock, block, FIELD_UNSIGNED),         \
	FIELD(tree_lock, owner, FIELD_UNSIGNED)

static const struct field_declaration plain[] = { TREE_LOCK_FIELDS, { NULL } }, timed[] = {
	TREE_LOCK_FIELDS,
	FIELD(tree_lock, start_ns, FIELD_UNSIGNED, OPTIONAL(0)),
	FIELD(tree_lock, end_ns, FIELD_UNSIGNED, OPTIONAL(0)),
	{ NULL },
};

const struct tracepoint
	btrfs_tree_lock = { "btrfs", "btrfs_tree_lock", timed },
	btrfs_tree_read_lock = { "btrfs", "btrfs_tree_read_lock", timed },
	btrfs_try_tree_read_lock = { "btrfs", "btrfs_try_tree_read_lock", plain },
	btrfs_try_tree_write_lock = { "btrfs", "btrfs_try_tree_write_lock", plain, TRACEPOINT_RARE },
	btrfs_tree_read_lock_atomic = { "btrfs", "btrfs_tree_read_lock_atomic", plain, TRACEPOINT_RARE },
	btrfs_tree_unlock = { "btrfs", "btrfs_tree_unlock", plain },
	btrfs_tree_read_unlock = { "btrfs", "btrfs_tree_read_unlock", plain },
	btrfs_tree_read_unlock_blocking = { "btrfs", "btrfs_tree_read_unlock_blocking", plain, TRACEPOINT_RARE };

const struct tracepoint contention_begin = {
	"lock", "contention_begin",
	FIELDS(FIELD(contended_lock, lock_addr, FIELD_ADDRESS),
	       FIELD_IN(contended_lock, symbol, "lock_addr", FIELD_VARIABLE),
	       FIELD(contended_lock, flags, FIELD_UNSIGNED)),
};

const struct tracepoint contention_end = {
	"lock", "contention_end",
	FIELDS(FIELD(contended_lock, lock_addr, FIELD_ADDRESS)),
};
/* clang-format on */

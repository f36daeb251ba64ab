#include "formats/events/catalog.h"

const struct event_kind event_catalog[] = {
	{ "sched", "sched_switch", EVENT_SWITCH },
	{ "sched", "sched_pi_setprio", EVENT_SETPRIO },
	{ "sched", "sched_waking", EVENT_WAKING },
	{ "sched", "sched_wakeup", EVENT_WAKEUP },
	{ "sched", "sched_process_fork", EVENT_FORK },
	{ "task", "task_rename", EVENT_RENAME },
	{ "power", "cpu_frequency", EVENT_FREQUENCY },
	{ "power", "cpu_idle", EVENT_IDLE },
	{ "cpuhp", "cpuhp_enter", EVENT_HOTPLUG_ENTER },
	{ "cpuhp", "cpuhp_multi_enter", EVENT_HOTPLUG_ENTER },
	{ "cpuhp", "cpuhp_exit", EVENT_HOTPLUG_EXIT },
	{ "btrfs", "btrfs_tree_lock", EVENT_TREE_LOCK, TRAIT_WRITE | TRAIT_TIMED },
	{ "btrfs", "btrfs_tree_read_lock", EVENT_TREE_LOCK, TRAIT_TIMED },
	{ "btrfs", "btrfs_try_tree_read_lock", EVENT_TREE_LOCK },
	{ "btrfs", "btrfs_try_tree_write_lock", EVENT_TREE_LOCK, TRAIT_WRITE | TRAIT_RARE },
	{ "btrfs", "btrfs_tree_read_lock_atomic", EVENT_TREE_LOCK, TRAIT_RARE },
	{ "btrfs", "btrfs_tree_unlock", EVENT_TREE_UNLOCK, TRAIT_WRITE },
	{ "btrfs", "btrfs_tree_read_unlock", EVENT_TREE_UNLOCK },
	{ "btrfs", "btrfs_tree_read_unlock_blocking", EVENT_TREE_UNLOCK, TRAIT_RARE },
	{ "block", "block_rq_issue", EVENT_BLOCK_ISSUE },
	{ "block", "block_rq_requeue", EVENT_BLOCK_REQUEUE },
	{ "block", "block_rq_complete", EVENT_BLOCK_COMPLETE },
	{ "lock", "contention_begin", EVENT_CONTENTION_BEGIN },
	{ "lock", "contention_end", EVENT_CONTENTION_END },
	{ "ftrace", "funcgraph_entry", EVENT_FUNCTION_ENTRY },
	{ "ftrace", "fgraph_retaddr_entry", EVENT_FUNCTION_ENTRY, TRAIT_RARE },
	{ "ftrace", "funcgraph_exit", EVENT_FUNCTION_EXIT },
	{ "ftrace", "print", EVENT_MARKER },
	{ "ftrace", "bprint", EVENT_MARKER },
	{ "ftrace", "bputs", EVENT_MARKER },
	{ NULL },
};

const struct event_kind *catalog_find(const char *name, size_t length)
{
	for (const struct event_kind *kind = event_catalog; kind->name; kind++) {
		if (strlen(kind->name) == length && memcmp(kind->name, name, length) == 0)
			return kind;
	}
	return NULL;
}

void catalog_list(struct text *list, event_mask types)
{
	for (const struct event_kind *kind = event_catalog; kind->name; kind++) {
		if (types >> kind->type & 1 && !(kind->traits & TRAIT_RARE))
			text_list(list, "%s", kind->name);
	}
}

enum block_op block_op_parse(const char *rwbs, size_t length)
{
	length = length ? strnlen(rwbs, length) : 0;
	/* An F before the operation is a flush ahead of it; alone or before flags it is the flush.
	 */
	if (length > 1 && rwbs[0] == 'F' && strchr("RWDFNZ", rwbs[1])) {
		rwbs++;
		length--;
	}
	switch (length ? rwbs[0] : 'N') {
	case 'R':
		return BLOCK_READ;
	case 'W':
		return length > 1 && rwbs[1] == 'Z' ? BLOCK_ZEROES : BLOCK_WRITE;
	case 'F':
		return BLOCK_FLUSH;
	case 'D':
		return BLOCK_DISCARD;
	case 'Z':
		return BLOCK_ZONE;
	default:
		return BLOCK_OTHER;
	}
}

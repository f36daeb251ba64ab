#include "analyzer/machine/skipped_frames.h"

#include "util/text.h"

/*
 * A pattern also covers its helpers with underscores in front, so "schedule" covers "__schedule".
 * Patterns stay narrow: schedule_work() and lock_extent_buffer_for_io() are callers like any other.
 */
/* clang-format off */
static const char *const tracing[] = {
	"trace_*", "traceiter_*", "perf_trace_*", "bpf_trace_*", "ftrace_*", "[FTRACE TRAMPOLINE]",
	"event_triggers_*", "stacktrace_trigger", "stacktrace_count_trigger", "stack_trace_save*",
	"function_stack_trace_call", "return_to_handler", "kprobe_*", "kretprobe_*",
	"aggr_pre_handler", "opt_pre_handler", "optimized_callback", "probestub_*",
	NULL,
};

static const char *const waiting[] = {
	/* Spinning locks. */
	"raw_spin_*", "raw_read_*lock*", "raw_write_*lock*", "do_raw_*lock", "*queued_spin_lock_slowpath",
	"queued_read_lock_slowpath", "queued_write_lock_slowpath", "osq_lock",

	/* Sleeping locks. */
	"mutex_lock*", "mutex_optimistic_spin", "ww_mutex_lock*", "rt_mutex_*", "rtlock_*",
	"rt_spin_lock*", "rt_read_lock", "rt_write_lock", "rwbase_*", "rwsem_*", "down", "down_common",
	"down_interruptible", "down_killable", "down_timeout", "down_read*", "down_write*",
	"percpu_down_*", "percpu_rwsem_wait",

	/* Scheduling, and the general ways to wait. */
	"schedule", "schedule_idle", "schedule_preempt_disabled", "schedule_rtlock", "schedule_timeout*",
	"schedule_hrtimeout*", "io_schedule*", "preempt_schedule*", "arm64_preempt_schedule_irq",
	"cond_resched*", "dynamic_cond_resched", "dynamic_preempt_schedule*", "switch_to",
	"context_switch", "finish_task_switch", "wait_for_completion*", "wait_for_common*",
	"do_wait_for_common", "bit_wait*", "wait_on_bit*", "out_of_line_wait_on_bit*", "wait_woken",

	/* Locking and searching a btrfs tree. */
	"btrfs_tree_lock*", "btrfs_tree_read_lock*", "btrfs_try_tree_*_lock", "btrfs_tree_unlock",
	"btrfs_tree_read_unlock*", "btrfs_lock_root_node", "btrfs_read_lock_root_node",
	"btrfs_search_slot", "btrfs_search_slot_get_root", "btrfs_search_old_slot",
	"btrfs_search_forward", "btrfs_next_old_leaf", "btrfs_next_leaf", "btrfs_insert_empty_items",
	NULL,
};
/* clang-format on */

static bool is_among(const char *const *patterns, const char *name)
{
	name += strspn(name, "_");
	while (*patterns && !text_matches(*patterns, name))
		patterns++;
	return *patterns;
}

bool function_is_tracing(const char *name)
{
	return is_among(tracing, name);
}

bool function_is_skipped(const char *name)
{
	return is_among(tracing, name) || is_among(waiting, name);
}

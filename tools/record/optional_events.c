#include "tools/record/optional_events.h"

const struct optional_event events_for_code[] = {
	{ "sched", "sched_switch", .wants_stack = true },
	{ "sched", "sched_blocked_reason", .is_rare = true },
	{ "raw_syscalls", "sys_enter" },
	{ "raw_syscalls", "sys_exit" },
	{ "exceptions", "page_fault_user", .is_rare = true },
	{ "filemap", "mm_filemap_fault", .is_rare = true },
	{ "vmscan", "mm_vmscan_direct_reclaim_begin" },
	{ "vmscan", "mm_vmscan_direct_reclaim_end" },
	{ "vmscan", "mm_vmscan_memcg_reclaim_begin", .is_rare = true },
	{ "vmscan", "mm_vmscan_memcg_reclaim_end", .is_rare = true },
	{ "compaction", "mm_compaction_begin", .is_rare = true },
	{ "compaction", "mm_compaction_end", .is_rare = true },
	{ "workqueue", "workqueue_queue_work" },
	{ "workqueue", "workqueue_execute_start" },
	{ "workqueue", "workqueue_execute_end" },
	{ "timer", "timer_start" },
	{ "timer", "timer_expire_entry" },
	{ "timer", "timer_expire_exit" },
	{},
};

const struct optional_event events_for_cgroups[] = {
	{ "cgroup", "cgroup_attach_task" },
	{ "cgroup", "cgroup_notify_populated", .is_rare = true },
	{ "task", "task_newtask" },
	{ "sched", "sched_process_fork" },
	{ "sched", "sched_process_exit" },
	{},
};

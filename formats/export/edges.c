#include "formats/export/edges.h"

#include "formats/events/locking.h"
#include "formats/events/sched.h"
#include "util/number.h"

/* What follows at once on the last event, such as its stack, belongs with it. */
#define LEAD_OUT NS_PER_MS
/* Events in interrupts that lie further apart belong to two of them. */
#define INTERRUPT_PAUSE (NS_PER_MS / 2)

enum action {
	IS_PASSED_OVER,
	SETS, /* a state, of which only the last one counts */
	OPENS,
	CLOSES,
	STAYS, /* It is rare, and may matter for good. */
};

/* What the events of one family are about. Those from FIRST_OF_THREADS on go by a pid alone. */
enum family {
	OWN_TYPE,
	GAP,
	STRANGER,
	ASYNC_SPAN,
	TREE_LOCK,
	CONTENTION,
	REQUEST,
	TIMER,
	HARD_HANDLER,
	SOFT_HANDLER,
	LIFE, /* A thread ran in the window, so its later exit is kept, or it would seem to hang. */
	LAST_SWITCH,
	FIRST_OF_THREADS = LAST_SWITCH,
	WAKING,
	WAKEUP,
	BOOST,
	NAME,
	FORK,
	NEW_TASK,
	SYSTEM_CALL,
	WORK_ITEM,
	RECLAIM,
	COMPACTION,
	BLOCKED_REASON,
	/* These nest. */
	MARKED_SPAN,
	PROBE,
	FUNCTION,
	FAMILIES
};

/* They stand for the event's own thread or CPU among the keys. */
static const char logger[] = "(logger)", own_cpu[] = "(cpu)";

struct edge_rule {
	const char *names; /* a pattern */
	enum action action;
	enum family family;
	const char *keys[2];
	bool is_for_threads;
	bool needs_no_end; /* Alone, what closes it would mislead. */
};

/* The first that matches counts. */
static const struct edge_rule all_rules[] = {
	{ "cpu_frequency", SETS, OWN_TYPE, { "cpu_id" } },
	{ "cpu_idle", SETS, OWN_TYPE, { "cpu_id" } },
	{ "cpuhp_*", SETS, OWN_TYPE, { "cpu" } },
	{ "thermal_temperature", SETS, OWN_TYPE, { "thermal_zone", "id" } },
	{ "cdev_update", SETS, OWN_TYPE, { "type" } },
	{ "devfreq_*", SETS, OWN_TYPE, { "dev_name" } },
	{ "cl*k_set_rate", SETS, OWN_TYPE, { "name" } },
	{ "gpu_frequency", SETS, OWN_TYPE, { "gpu_id" } },
	{ "kgsl_pwrlevel", SETS, OWN_TYPE, { "device_name" } },
	{ "*_gpu_freq_change", SETS, OWN_TYPE },
	{ "suspend_resume*", STAYS },
	{ "cgroup_*", STAYS, .is_for_threads = true },
	{ "thread_move_*", STAYS, .is_for_threads = true },
	{ "btrfs_tree_*unlock*", CLOSES, TREE_LOCK, { "block", logger }, true },
	{ "btrfs_*tree_*lock*", OPENS, TREE_LOCK, { "block", logger }, true },
	{ "contention_begin", OPENS, CONTENTION, { "lock_addr", logger }, true },
	{ "contention_end", CLOSES, CONTENTION, { "lock_addr", logger }, true },
	{ "block_rq_issue", OPENS, REQUEST, { "dev", "sector" }, true },
	{ "block_rq_*", CLOSES, REQUEST, { "dev", "sector" }, true },
	{ "hrtimer_start", OPENS, TIMER, { "hrtimer" }, true },
	{ "hrtimer_cancel", CLOSES, TIMER, { "hrtimer" }, true, true },
	{ "hrtimer_expire_entry", CLOSES, TIMER, { "hrtimer" }, true, true },
	{ "hrtimer_*" },
	{ "softirq_entry", OPENS, SOFT_HANDLER, { own_cpu } },
	{ "softirq_exit", CLOSES, SOFT_HANDLER, { own_cpu } },
	{ "sched_waking", SETS, WAKING, { "pid" }, true },
	{ "sched_wakeup*", SETS, WAKEUP, { "pid" }, true },
	{ "sched_pi_setprio", SETS, BOOST, { "pid" } },
	{ "task_rename", SETS, NAME, { "pid" }, true },
	{ "sched_process_fork", SETS, FORK, { "child_pid" }, true },
	{ "task_newtask", SETS, NEW_TASK, { "pid" }, true },
	{ "sched_blocked_reason", SETS, BLOCKED_REASON, { "pid" }, true },
	{ "sched_*" },
	{ "sys_enter", OPENS, SYSTEM_CALL, { logger }, true },
	{ "sys_exit", CLOSES, SYSTEM_CALL, { logger }, true },
	{ "workqueue_execute_start", OPENS, WORK_ITEM, { logger }, true },
	{ "workqueue_execute_end", CLOSES, WORK_ITEM, { logger }, true },
	{ "mm_vmscan_*_begin", OPENS, RECLAIM, { logger }, true },
	{ "mm_vmscan_*_end", CLOSES, RECLAIM, { logger }, true },
	{ "mm_compaction_begin", OPENS, COMPACTION, { logger }, true },
	{ "mm_compaction_end", CLOSES, COMPACTION, { logger }, true },
	{ "f*graph_*entry", OPENS, FUNCTION, { logger } },
	{ "funcgraph_exit", CLOSES, FUNCTION, { logger } },
	{ "*_begin", OPENS, PROBE, { logger } },
	{ "*_end", CLOSES, PROBE, { logger } },
	/* Those of devices, of IPIs and of x86's own vectors. */
	{ "*_entry", OPENS, HARD_HANDLER, { own_cpu } },
	{ "*_exit", CLOSES, HARD_HANDLER, { own_cpu } },
};

struct held_event {
	struct event event;
	uint64_t sequence;
};

struct edge_cpu {
	struct held_event last_switch; /* up to the end of what is kept whole; or of sequence 0 */
	uint64_t
		belied; /* the sequence of the last switch that an event has shown to be outdated */
	bool has_later_switch, has_later_gap;
	int64_t interrupt_start, interrupt_last; /* of the events since it last ran a task */
	bool keeps_interrupt;
};

static void bind_rule(struct bound_rule *bound, const struct tracepoint *tracepoint,
		      bool keeps_threads)
{
	const struct edge_rule *rule = all_rules;

	while (rule < all_rules + COUNT_OF(all_rules) &&
	       !text_matches(rule->names, tracepoint->name))
		rule++;
	if (rule == all_rules + COUNT_OF(all_rules) || (rule->is_for_threads && !keeps_threads) ||
	    rule->action == IS_PASSED_OVER || tracepoint->traits & TRACEPOINT_FROM_USER)
		return;
	bound->rule = rule;
	bound->tells_wait = tracepoint->fields == btrfs_tree_lock.fields;
	for (size_t i = 0; i < COUNT_OF(rule->keys) && rule->keys[i]; i++)
		bound->keys[i] = tracepoint_field(tracepoint, rule->keys[i]);
}

void edges_init(struct edges *edges, const struct recording *recording)
{
	const struct tracepoints *list = &recording->tracepoints;

	edges->whole_until = MAX(edges->cutting.end, edges->lead_out) + LEAD_OUT;
	for (unsigned int type = READER_EVENTS; type < list->count; type++)
		bind_rule(&edges->rules[type], list->at[type], edges->keeps_threads);
	edges->switch_type = tracepoints_type(list, &sched_switch);
	edges->waking_type = tracepoints_type(list, &sched_waking);
	edges->boost_type = tracepoints_type(list, &sched_pi_setprio);
	map_init(&edges->held, 3, sizeof(struct held_event));
	map_init(&edges->exits, 1, sizeof(struct held_event));
	map_init(&edges->depths, 2, sizeof(uint64_t));
}

void edges_scope_end(struct edges *edges)
{
	map_deinit(&edges->held);
	map_deinit(&edges->exits);
	map_deinit(&edges->depths);
	free(edges->for_good.at);
	free(edges->cpus.at);
}

struct type_set edges_wanted(const struct edges *edges)
{
	struct type_set wanted = type_set_of(edges->switch_type);

	type_set_add(&wanted, EVENT_SPAN_MARKER);
	type_set_add(&wanted, EVENT_COUNTER_MARKER);
	type_set_add(&wanted, EVENT_FREQUENCY_MARKER);
	for (unsigned int type = 0; type < TYPES_MAX; type++) {
		if (edges->rules[type].rule)
			type_set_add(&wanted, type);
	}
	return wanted;
}

static void keep(struct edges *edges, const struct event *event, int64_t since)
{
	edges->keep(edges->owner, event, since);
	edges->has_kept = true;
}

static bool is_after(const struct edges *edges, const struct event *event)
{
	return event->time > edges->whole_until;
}

static void hold(struct edges *edges, const struct event *event, uint64_t family, uint64_t first,
		 uint64_t second)
{
	*(struct held_event *)map_insert(&edges->held, MAP_KEY(family, first, second)) =
		(struct held_event){ *event, edges->sequence };
}

/* True if there was one, and it is among those that are kept. */
static bool let_go(struct edges *edges, uint64_t family, uint64_t first, uint64_t second)
{
	struct held_event *held = map_find(&edges->held, MAP_KEY(family, first, second));
	bool is_kept = held && !is_after(edges, &held->event);

	if (held)
		map_remove(&edges->held, held);
	return is_kept;
}

/* True if EVENT ends something whose begin is kept. */
static bool pair(struct edges *edges, const struct event *event, enum action action,
		 enum family family, uint64_t first, uint64_t second)
{
	if (family >= MARKED_SPAN) {
		uint64_t *depth = map_insert(&edges->depths, MAP_KEY(family, first));

		second = action == OPENS ? ++*depth : *depth;
		*depth -= action == CLOSES && *depth;
		if (!*depth)
			map_remove(&edges->depths, depth);
	}
	if (action == CLOSES)
		return let_go(edges, family, first, second);
	hold(edges, event, family, first, second);
	return false;
}

static void forget_thread(struct edges *edges, int32_t pid)
{
	for (enum family family = FIRST_OF_THREADS; family < FAMILIES; family++) {
		let_go(edges, family, pid, 0);
		while (family >= MARKED_SPAN && map_find(&edges->depths, MAP_KEY(family, pid)))
			pair(edges, NULL, CLOSES, family, pid, 0);
	}
}

static bool take_switch(struct edges *edges, struct edge_cpu *cpu, const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	bool is_first = !cpu->has_later_switch;

	if (is_after(edges, event)) {
		cpu->has_later_switch = true;
		return (change->prev_state == SWITCH_DEAD &&
			let_go(edges, LIFE, change->prev_pid, 0)) ||
		       is_first;
	}
	cpu->last_switch = (struct held_event){ *event, edges->sequence };
	if (cpu->belied)
		let_go(edges, STRANGER, event->cpu, 0);
	if (change->prev_state == SWITCH_DEAD && !edges->has_begun)
		*(struct held_event *)map_insert(&edges->exits, MAP_KEY(change->prev_pid)) =
			cpu->last_switch;
	if (change->prev_state == SWITCH_DEAD)
		forget_thread(edges, change->prev_pid);
	if (!edges->keeps_threads)
		return false;
	/* Only a waking that has yet to bring its thread onto a CPU tells something. */
	let_go(edges, WAKING, change->next_pid, 0);
	let_go(edges, WAKEUP, change->next_pid, 0);
	if (change->prev_pid <= 0 || change->prev_state == SWITCH_DEAD)
		return false;
	hold(edges, event, LAST_SWITCH, change->prev_pid, 0);
	if (edges->has_begun)
		hold(edges, event, LIFE, change->prev_pid, 0);
	return false;
}

/* Whether the run in which the window ends is still going on for PID. */
static bool is_still_running(const struct edges *edges, int32_t pid)
{
	VECTOR_EACH(cpu, &edges->cpus) {
		if (cpu->last_switch.sequence && !cpu->has_later_switch &&
		    EVENT_FIELDS(task_switch, &cpu->last_switch.event)->next_pid == pid)
			return true;
	}
	return false;
}

static bool take_span(struct edges *edges, const struct event *event)
{
	char phase = event->span.phase;
	enum action action = phase == 'B' || phase == 'S' ? OPENS : CLOSES;

	if (phase == 'B' || phase == 'E')
		return pair(edges, event, action, MARKED_SPAN, event->pid, 0);
	return pair(edges, event, action, ASYNC_SPAN,
		    map_hash(0, MAP_KEY((uintptr_t)event->span.key, event->span.process)),
		    event->span.cookie);
}

static uint64_t key_of(const struct bound_rule *bound, size_t index, const struct event *event)
{
	const char *key = bound->rule->keys[index];

	if (bound->keys[index] && bound->rule->family != NAME)
		return field_load(event, bound->keys[index]);
	if (bound->keys[index])
		return renamed_pid(event);
	/* Each CPU has an idle task of its own. */
	if (key == logger && event->pid)
		return event->pid;
	return key == logger || key == own_cpu ? 1ULL << 32 | event->cpu : 0;
}

/* The kernel logs a wait for a tree lock only at its end, which may come long after the window. */
static bool waited_in_window(const struct edges *edges, const struct event *event)
{
	return edges->rules[event->type].tells_wait &&
	       event->time - tree_lock_wait(EVENT_FIELDS(tree_lock, event)) <= edges->cutting.end;
}

/* A parent tells its children's cgroup and process, also once it has gone. */
static void keep_parent(struct edges *edges, int32_t pid)
{
	for (enum family family = FORK; family <= NEW_TASK; family++) {
		const struct held_event *birth = map_find(&edges->held, MAP_KEY(family, pid, 0));

		if (birth)
			*VECTOR_PUSH(&edges->for_good) = *birth;
		let_go(edges, family, pid, 0);
	}
}

static bool take_by_rule(struct edges *edges, const struct event *event)
{
	const struct bound_rule *bound = &edges->rules[event->type];
	const struct edge_rule *rule = bound->rule;
	uint64_t first = key_of(bound, 0, event), second = key_of(bound, 1, event);

	/* A flush is issued at sector 0, and completed at the last one. */
	if (rule->family == REQUEST && (second == UINT64_MAX || second == UINT32_MAX))
		second = 0;
	if (rule->action == STAYS) {
		if (!edges->has_begun)
			*VECTOR_PUSH(&edges->for_good) =
				(struct held_event){ *event, edges->sequence };
		return false;
	}
	if (rule->action == SETS && is_after(edges, event))
		return event->type == edges->waking_type
			       ? let_go(edges, LAST_SWITCH, first, 0)
			       : event->type == edges->boost_type &&
					 is_still_running(edges, (int32_t)first);
	if (rule->family == FORK && !edges->has_begun)
		keep_parent(edges, event->pid);
	if (rule->action == SETS) {
		hold(edges, event, rule->family ?: FAMILIES + (uint64_t)event->type, first, second);
		return false;
	}
	if (rule->family == TREE_LOCK && rule->action == OPENS && is_after(edges, event) &&
	    waited_in_window(edges, event)) {
		struct event kept = *event;

		/* So its release is kept too. */
		kept.time = edges->whole_until;
		hold(edges, &kept, TREE_LOCK, first, second);
		return true;
	}
	return pair(edges, event, rule->action, rule->family, first, second) && !rule->needs_no_end;
}

/* Notes EVENT. True if, were it after the window, it would be needed. */
static bool note(struct edges *edges, struct edge_cpu *cpu, const struct event *event)
{
	if (event->type == edges->switch_type)
		return take_switch(edges, cpu, event);
	if (event->type == EVENT_SPAN_MARKER)
		return take_span(edges, event);
	if (edges->rules[event->type].rule)
		return take_by_rule(edges, event);
	if (event->type == EVENT_GAP && is_after(edges, event)) {
		bool is_first = !cpu->has_later_gap;

		cpu->has_later_gap = true;
		return is_first;
	}
	if (edges->has_begun)
		return false;
	if (event->type == EVENT_GAP)
		hold(edges, event, GAP, event->cpu,
		     type_set_has(&event->gap.concerns, edges->switch_type));
	else if (event->type == EVENT_COUNTER_MARKER)
		hold(edges, event, FAMILIES + event->type, (uintptr_t)event->counter.name,
		     event->counter.process);
	else if (event->type == EVENT_FREQUENCY_MARKER)
		hold(edges, event, FAMILIES + event->type, event->frequency.cpu, 0);
	return false;
}

static int by_sequence(const void *a, const void *b)
{
	return ORDER(((const struct held_event *)a)->sequence,
		     ((const struct held_event *)b)->sequence);
}

/* A thread that is seen to live, and not to exit, would seem to hang. */
static void keep_exit(struct edges *edges, int32_t pid)
{
	struct held_event *exit = map_find(&edges->exits, MAP_KEY(pid));

	if (!exit)
		return;
	*VECTOR_PUSH(&edges->for_good) = *exit;
	map_remove(&edges->exits, exit);
}

static void keep_exits(struct edges *edges, struct event event)
{
	const struct bound_rule *bound = &edges->rules[event.type];

	keep_exit(edges, event.pid);
	if (event.type == edges->switch_type) {
		keep_exit(edges, EVENT_FIELDS(task_switch, &event)->prev_pid);
		keep_exit(edges, EVENT_FIELDS(task_switch, &event)->next_pid);
	} else if (bound->rule && bound->rule->family >= FIRST_OF_THREADS) {
		keep_exit(edges, (int32_t)key_of(bound, 0, &event));
	}
}

static void begin(struct edges *edges)
{
	uint64_t last = 0;

	MAP_EACH(struct held_event, held, &edges->held)
		*VECTOR_PUSH(&edges->for_good) = *held;
	VECTOR_EACH(cpu, &edges->cpus)
		*VECTOR_PUSH(&edges->for_good) = cpu->last_switch;
	for (size_t i = 0; i < edges->for_good.count; i++)
		keep_exits(edges, edges->for_good.at[i].event);
	VECTOR_SORT(&edges->for_good, by_sequence);
	VECTOR_EACH(held, &edges->for_good) {
		if (held->sequence > last)
			keep(edges, &held->event, held->event.time);
		last = held->sequence;
	}
	edges->has_begun = true;
}

/* A waking in an interrupt says what its thread waited for only with the rest of that interrupt. */
static void follow_interrupt(struct edge_cpu *cpu, const struct event *event)
{
	bool is_in_task = event->context <= CONTEXT_TASK;

	if (is_in_task || !cpu->interrupt_last ||
	    event->time - cpu->interrupt_last > INTERRUPT_PAUSE) {
		cpu->interrupt_start = event->time;
		cpu->keeps_interrupt = false;
	}
	cpu->interrupt_last = is_in_task ? 0 : event->time;
}

/* True for the first event of another thread than the one switched in, as a switch is then missing.
 */
static bool belies_last_switch(struct edges *edges, struct edge_cpu *cpu, const struct event *event)
{
	const struct held_event *last = &cpu->last_switch;

	if (!last->sequence || cpu->has_later_switch || cpu->belied == last->sequence ||
	    event->type == edges->switch_type || event->pid < 0 ||
	    event->pid == EVENT_FIELDS(task_switch, &last->event)->next_pid)
		return false;
	cpu->belied = last->sequence;
	if (!edges->has_begun)
		hold(edges, event, STRANGER, event->cpu, 0);
	return true;
}

void edges_take(struct edges *edges, const struct event *event)
{
	if (!edges->has_begun && event->time >= edges->cutting.whole_from)
		begin(edges);
	edges->sequence++;
	if (event->cpu == CPU_UNKNOWN)
		return;

	if (!edges->has_kept)
		edges->last = *event;

	struct edge_cpu *cpu = VECTOR_REACH(&edges->cpus, event->cpu);
	bool is_needed = note(edges, cpu, event);

	is_needed |= belies_last_switch(edges, cpu, event);
	if (!is_after(edges, event)) {
		if (edges->has_begun)
			keep(edges, event, event->time);
		return;
	}
	follow_interrupt(cpu, event);
	cpu->keeps_interrupt |=
		is_needed && event->type == edges->waking_type && cpu->interrupt_last;
	if (is_needed || cpu->keeps_interrupt)
		keep(edges, event, cpu->keeps_interrupt ? cpu->interrupt_start : event->time);
}

void edges_finish(struct edges *edges)
{
	if (!edges->has_begun)
		begin(edges);
	/* No program opens a file without a record. */
	if (!edges->has_kept && edges->cpus.count)
		keep(edges, &edges->last, edges->last.time);
}

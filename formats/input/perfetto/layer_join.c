#include "formats/input/perfetto/layer_join.h"

#include "formats/events/sched.h"

struct joined_cpu {
	bool knows_task;
	int32_t pid;
	int64_t since;
	/* As the task came, which is what a compact switch repeats, and as it is now. */
	const char *first_comm, *comm;
	int32_t first_prio, prio;
};

static void complete_switch(struct joined_cpu *cpu, struct event *event)
{
	struct task_switch *change = EVENT_FIELDS_TO_SET(task_switch, event);

	if (cpu->knows_task && cpu->pid == change->prev_pid) {
		if (change->prev_comm == cpu->first_comm)
			change->prev_comm = cpu->comm;
		if (change->prev_prio == cpu->first_prio)
			change->prev_prio = cpu->prio;
	}
	cpu->knows_task = true;
	cpu->pid = change->next_pid;
	cpu->since = event->time;
	cpu->first_comm = cpu->comm = change->next_comm;
	cpu->first_prio = cpu->prio = change->next_prio;
}

static void complete(struct layer_join *join, struct event *event)
{
	struct joined_cpu *cpu = VECTOR_REACH(&join->cpus, event->cpu);

	if (event->type == EVENT_GAP) {
		cpu->knows_task &= !type_set_has(&event->gap.concerns, join->switch_type);
	} else if (event->type == join->switch_type) {
		complete_switch(cpu, event);
	} else if (event->type == join->rename_type) {
		if (renamed_pid(event) == cpu->pid)
			cpu->comm = EVENT_FIELDS(rename, event)->newcomm;
	} else if (event->type == join->setprio_type) {
		if (EVENT_FIELDS(priority_change, event)->pid == cpu->pid)
			cpu->prio = EVENT_FIELDS(priority_change, event)->newprio;
	} else if (event->pid == PID_UNKNOWN && cpu->knows_task && event->time > cpu->since &&
		   event->type != EVENT_FREQUENCY_MARKER) {
		/* What has the time of the switch may be of that record, and no task logs a poll.
		 */
		event->pid = cpu->pid;
	}
}

static struct error *consume(void *context, const struct event *events, size_t count)
{
	struct layer_join *join = context;
	const struct request *original = join->original;

	for (size_t i = 0; i < count; i++) {
		struct event event = events[i];

		if (event.cpu != CPU_UNKNOWN)
			complete(join, &event);
		if (event.type == EVENT_GAP || request_wants(original, event.type))
			TRY(original->consume(original->context, &event, 1));
	}
	return NULL;
}

static unsigned int want(struct request *request, const struct recording *recording,
			 const struct tracepoint *tracepoint)
{
	unsigned int type = tracepoints_type(&recording->tracepoints, tracepoint);

	if (type != TYPE_UNLISTED)
		type_set_add(&request->wanted, type);
	return type;
}

void layer_join_init(struct layer_join *join, const struct recording *recording,
		     const struct request *request)
{
	*join = (struct layer_join){ request, *request };
	join->request.needs_only_last_switches = false;
	join->request.context = join;
	join->request.consume = consume;
	join->switch_type = want(&join->request, recording, &sched_switch);
	join->rename_type = want(&join->request, recording, &task_rename);
	join->setprio_type = want(&join->request, recording, &sched_pi_setprio);
}

void layer_join_scope_end(struct layer_join *join)
{
	free(join->cpus.at);
}

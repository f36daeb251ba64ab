#include "analyzer/timeline/labels.h"

#include <stdio.h>

struct sampled_cpu {
	int64_t since, time;
	int32_t pid; /* 0 if the run has had no sample */
	struct label code;
};

static void add_label(struct labels *labels, enum timeline_kind kind, int32_t pid, int64_t start,
		      int64_t end, struct label label, uint8_t state)
{
	struct entry *entry = timeline_add(labels->timeline, kind, pid, start, end);

	entry->label = label;
	entry->state = state;
}

static void on_span_piece(struct innermost_spans *spans, const struct frame *frame, int64_t start,
			  int64_t end)
{
	add_label((struct labels *)spans, ENTRY_SPAN, frame->pid, start, end,
		  (struct label){ frame->name, frame->parent ? frame->parent->name : NULL }, 0);
}

static void on_far_end(struct open_spans *spans, int32_t pid, int64_t start,
		       const struct event *end)
{
	struct labels *labels = (struct labels *)spans;
	struct sleep_reason reason = sleep_reason_for(&labels->machine->reasons, end);

	/* With nothing to say otherwise, a marker is a task's, and so is the end of its own begin.
	 */
	if (reason.blind_spot == BLIND_NO_CONTEXT &&
	    (end->type == EVENT_SPAN_MARKER || end->pid == pid))
		reason = (struct sleep_reason){ SLEPT_FOR_TASK, .pid = end->pid };
	timeline_add(labels->timeline, ENTRY_FAR_END, pid, start, end->time)->reason = reason;
}

static const char *numbered_call(const struct labels *labels, int32_t number)
{
	char name[32];

	return names_intern(labels->timeline->recording->names, name,
			    snprintf(name, sizeof(name), NUMBERED_CALL "%d", number));
}

static void on_activity(void *labels, const struct slice *slice)
{
	enum activity_kind kind = slice->activity.kind;
	const char *name =
		kind == IN_SYSTEM_CALL || kind == IN_WORK_ITEM ? slice->activity.name : NULL;

	if (kind == IN_SYSTEM_CALL && !name)
		name = numbered_call(labels, slice->activity.number);
	add_label(labels, ENTRY_ACTIVITY, slice->task.pid, slice->start, slice->end,
		  (struct label){ name, .call_start = kind == IN_SYSTEM_CALL
							      ? slice->activity.call_start
							      : 0 },
		  kind);
}

static void on_fault(void *labels, const struct slice *fault)
{
	add_label(labels, ENTRY_FAULT, fault->task.pid, fault->end, fault->end + 1,
		  (struct label){ 0 }, fault->is_file_fault);
}

static void on_blocked_reason(void *labels, const struct slice *sleep)
{
	const char *caller = sleep->blocked.caller;

	/* An address would only be a number that Perfetto has made up, or one that nobody can read.
	 */
	add_label(labels, ENTRY_BLOCKED_REASON, sleep->task.pid, sleep->start, sleep->end,
		  (struct label){ caller && !is_digit(*caller) ? caller : NULL },
		  sleep->blocked.is_io);
}

static void add_code(struct labels *labels, int32_t pid, int64_t start, int64_t end,
		     struct label code)
{
	bool is_known;
	struct stack_activity *shown =
		map_claim(&labels->chains, MAP_KEY((uintptr_t)code.outer), &is_known);

	if (!is_known)
		*shown = activity_of_stack(code.outer ?: "", labels->timeline->recording->names);
	code.call = shown->call;
	add_label(labels, ENTRY_CODE, pid, start, end, code, shown->kind);
}

static void on_stay(void *labels, const struct slice *stay)
{
	const struct throttling *held = &stay->thread->throttling;
	const struct current_stack *stack = stay->stay.stack;
	struct cgroups *cgroups = &((struct labels *)labels)->machine->cgroups;

	for (int64_t start = stay->start, end; cgroups->changes && start < stay->end; start = end) {
		end = stay->end;

		const char *cgroup = thread_cgroup(cgroups, stay->thread, start, &end);

		if (start > stay->start)
			add_label(labels, ENTRY_CGROUP, stay->task.pid, start, end,
				  (struct label){ cgroup }, 0);
	}
	if (held->limit)
		add_label(labels, ENTRY_THROTTLING, stay->task.pid, held->start, held->end,
			  (struct label){ 0 }, held->limit);
	if (stack && state_is_asleep(stay->stay.state))
		add_code(labels, stay->task.pid, stay->start, stay->end,
			 (struct label){ stack->caller ?: stack->user_symbol, stack->callchain,
					 stack->user_symbol });
}

/* Each moment of a run goes by the nearest sample. */
static void on_sample(void *state, const struct slice *sample)
{
	struct labels *labels = state;

	if (sample->cpu == CPU_UNKNOWN || sample->task.pid <= 0)
		return;

	struct sampled_cpu *cpu = VECTOR_REACH(&labels->cpus, sample->cpu);
	int64_t middle = cpu->time + (sample->end - cpu->time) / 2;

	if (cpu->pid == sample->task.pid)
		add_code(labels, cpu->pid, cpu->since, middle, cpu->code);
	*cpu = (struct sampled_cpu){ cpu->pid ? middle : cpu->since,
				     sample->end,
				     sample->task.pid,
				     { sample->sample.symbol, sample->sample.callchain,
				       sample->sample.user_symbol } };
}

static void on_run(void *state, const struct slice *run)
{
	struct labels *labels = state;
	struct sampled_cpu *cpu = VECTOR_REACH(&labels->cpus, run->cpu);

	if (cpu->pid && run->run.is_known && cpu->pid == run->task.pid && run->end >= cpu->time)
		add_code(labels, cpu->pid, MAX(cpu->since, run->start), run->end, cpu->code);
	if (run->end >= cpu->time)
		*cpu = (struct sampled_cpu){ run->end };
}

const struct subscription label_events[] = {
	{ .tracker = innermost_spans_events },
	{ SLICES(activity_events, SLICE_ACTIVITY, on_activity) },
	{ SLICES(activity_events, SLICE_FAULT, on_fault) },
	{ SLICES(activity_events, SLICE_BLOCKED_REASON, on_blocked_reason) },
	{ .part = throttle_events },
	{ STAYS(on_stay), .wants_stacks = true },
	{ SAMPLES(on_sample) },
	{ RUNS(on_run) },
	{ NULL },
};

void labels_init(struct labels *labels, const struct context *context, struct timeline *timeline)
{
	labels->timeline = timeline;
	labels->machine = context->machine;
	innermost_spans_init(&labels->spans, context, true);
	map_init(&labels->chains, 1, sizeof(struct stack_activity));
	labels->spans.on_piece = on_span_piece;
	labels->spans.spans.on_far_end = on_far_end;
}

void labels_deinit(struct labels *labels)
{
	innermost_spans_deinit(&labels->spans);
	map_deinit(&labels->chains);
	free(labels->cpus.at);
}

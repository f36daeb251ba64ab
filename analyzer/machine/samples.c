#include "analyzer/machine/samples.h"

/* A sample carries its own stack, so the pass need not join any events to theirs. */
static void on_sample(void *state, const struct event *event)
{
	struct cpu_samples *samples = state;
	const struct current_stack *stack = &samples->stacks.current;

	stack_tracker_take(&samples->stacks, &event->stack);
	hand_out(samples->watchers,
		 &(struct slice){
			 .start = event->time,
			 .end = event->time,
			 .task = { .comm = event->comm, .pid = event->pid },
			 .cpu = event->cpu,
			 .kind = SLICE_SAMPLE,
			 .sample = { stack->symbol, stack->callchain, stack->user_symbol },
		 });
}

const struct subscription sample_events[] = {
	{ CPU_SAMPLES, on_sample },
	{ NULL },
};

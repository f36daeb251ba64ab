#include "analyzer/explain/code.h"

/* A system call and a work item go by their own names. */
static const char *const activity_names[] = {
	[IN_USER_CODE] = "user",
	[IN_PAGE_FAULT] = "page fault",
	[IN_RECLAIM] = "reclaim",
	[IN_COMPACTION] = "compaction",
};

void code_find(struct code *code, struct past_thread *thread, int64_t time, int64_t *until)
{
	if (!(thread->label_kinds & ~(1U << ENTRY_SPAN)))
		return;

	const struct past_label *activity = label_at(thread, ENTRY_ACTIVITY, time, until);
	const struct past_label *stack = label_at(thread, ENTRY_CODE, time, until);
	const struct past_label *blocked = label_at(thread, ENTRY_BLOCKED_REASON, time, until);

	if (stack) {
		code->symbol = stack->label.name;
		code->callchain = stack->label.outer;
		code->user_symbol = stack->label.user_symbol;
		code->kind = stack->state;
		code->activity = stack->label.call;
	}
	if (blocked && !code->symbol)
		code->callchain = code->symbol = blocked->label.name;
	if (activity && activity->state >= code->kind) {
		code->kind = activity->state;
		code->activity = activity->label.name;
		code->call_start = activity->label.call_start;
	}
	code->activity = code->activity ?: activity_names[code->kind];
}

bool code_find_span(struct code *code, struct past_thread *thread, int64_t time, int64_t *until)
{
	const struct past_label *span = label_at(thread, ENTRY_SPAN, time, until);

	if (span) {
		code->span = span->label.name;
		code->outer_span = span->label.outer;
	}
	return span;
}

void code_count_faults(struct piece *piece, struct past_thread *thread)
{
	__auto_type faults = &thread->labels[ENTRY_FAULT - ENTRY_SPAN];

	for (size_t i = VECTOR_SEEK(faults, piece->start);
	     i < faults->count && faults->at[i].start < piece->end; i++)
		++*(faults->at[i].state ? &piece->file_faults : &piece->faults);
}

bool code_equal(const struct code *a, const struct code *b)
{
	return a->span == b->span && a->outer_span == b->outer_span && a->cgroup == b->cgroup &&
	       a->activity == b->activity && a->symbol == b->symbol &&
	       a->callchain == b->callchain && a->call_start == b->call_start;
}

#include "analyzer/spans/nesting.h"

struct task_stack {
	struct frame *top, *lanes[LANES_MAX];
};

#define NAME_KEY(frame) \
	MAP_KEY((frame)->task << 8 | (frame)->lane, (uintptr_t)(frame)->name ^ (frame)->variant)

void nesting_init(struct nesting *nesting, struct feed *feed)
{
	nesting->feed = feed;
	map_init(&nesting->tasks, 1, sizeof(struct task_stack));
	map_init(&nesting->names, 2, sizeof(struct frame *));
	map_init(&nesting->last_ends, 2, sizeof(int64_t));
	nesting->forgotten_until = INT64_MIN;
}

void nesting_deinit(struct nesting *nesting)
{
	nesting_drain(nesting, NULL, NULL);
	map_deinit(&nesting->tasks);
	map_deinit(&nesting->names);
	map_deinit(&nesting->last_ends);
}

struct frame *nesting_push(struct nesting *nesting, const struct event *event, unsigned int lane,
			   const char *name, uint64_t variant)
{
	struct task_stack *stack = map_insert(&nesting->tasks, MAP_KEY(task_identity(event)));
	struct frame *frame = xrealloc(NULL, 1, sizeof(*frame));

	*frame = (struct frame){
		.name = name,
		.start = event->time,
		.pid = event->pid,
		.cpu = event->cpu,
		.lane = lane,
		.number = nesting->begun++,
		.task = task_identity(event),
		.variant = variant,
		.parent = stack->top,
		.below_in_lane = stack->lanes[lane],
	};
	if (stack->top)
		stack->top->child = frame;
	stack->top = stack->lanes[lane] = frame;

	struct frame **innermost = map_insert(&nesting->names, NAME_KEY(frame));

	frame->same_outside = *innermost;
	*innermost = frame;
	nesting->open++;
	return frame;
}

struct frame *nesting_top(const struct nesting *nesting, const struct event *event,
			  unsigned int lane)
{
	const struct task_stack *stack = map_find(&nesting->tasks, MAP_KEY(task_identity(event)));

	return stack ? stack->lanes[lane] : NULL;
}

struct frame *nesting_innermost(const struct nesting *nesting, int32_t pid)
{
	const struct task_stack *stack = map_find(&nesting->tasks, MAP_KEY(pid));

	return stack ? stack->top : NULL;
}

struct frame *nesting_find(const struct nesting *nesting, const struct event *event,
			   unsigned int lane, const char *name)
{
	const struct frame like = { name, .lane = lane, .task = task_identity(event) };
	struct frame **innermost = map_find(&nesting->names, NAME_KEY(&like));

	return innermost ? *innermost : NULL;
}

static void remember_end(struct nesting *nesting, const struct frame *frame, int64_t end)
{
	if (nesting->last_ends.count == OPEN_MAX) {
		map_clear(&nesting->last_ends);
		nesting->forgotten_until = end;
	}
	*(int64_t *)map_insert(&nesting->last_ends, NAME_KEY(frame)) = end;
}

bool nesting_hides_repeat(const struct nesting *nesting, const struct frame *frame)
{
	const int64_t *last_end = map_find(&nesting->last_ends, NAME_KEY(frame));

	return frame->start < (last_end ? *last_end : nesting->forgotten_until);
}

void nesting_claim(struct nesting *nesting, struct frame *frame, int64_t end)
{
	struct frame *parent = frame->parent;

	if (frame->has_unseen_caller)
		remember_end(nesting, frame, end);
	if (!parent)
		return;
	if (parent->has_children)
		segments_add(&parent->between_children, nesting->feed, parent->resumed,
			     frame->start, 0);
	else
		parent->first_child = frame->start;
	parent->has_children = true;
	parent->resumed = end;
}

void nesting_pop(struct nesting *nesting, struct frame *frame)
{
	struct task_stack *stack = map_find(&nesting->tasks, MAP_KEY(frame->task));
	struct frame **innermost = map_find(&nesting->names, NAME_KEY(frame));

	if (!stack || !innermost)
		abort();
	*innermost = frame->same_outside;
	if (!*innermost)
		map_remove(&nesting->names, innermost);
	stack->lanes[frame->lane] = frame->below_in_lane;
	/* A span of another lane may have begun inside this one and outlast it. */
	*(frame->child ? &frame->child->parent : &stack->top) = frame->parent;
	if (frame->parent)
		frame->parent->child = frame->child;
	if (!stack->top)
		map_remove(&nesting->tasks, stack);
	nesting->open--;
	free(frame->between_children.at);
	free(frame->repeats.at);
	free(frame->passed_over.at);
	free(frame->field_keys);
	free(frame);
}

void nesting_drain(struct nesting *nesting, void (*visit)(void *owner, struct frame *frame),
		   void *owner)
{
	SCOPED(free) VECTOR(struct frame *) tops = { 0 };

	MAP_EACH(struct task_stack, stack, &nesting->tasks)
		*VECTOR_PUSH(&tops) = stack->top;
	VECTOR_EACH(top, &tops) {
		for (struct frame *frame = *top, *parent; frame; frame = parent) {
			parent = frame->parent;
			if (visit)
				visit(owner, frame);
			nesting_pop(nesting, frame);
		}
	}
}

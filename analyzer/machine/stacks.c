#include "analyzer/machine/stacks.h"

#include "analyzer/machine/skipped_frames.h"
#include "formats/events/stack.h"

struct stack_choices {
	VECTOR(const char *) skipped; /* patterns */
};

static struct error *add_skipped(void *target, const char *pattern)
{
	if (!*pattern || strpbrk(pattern, ", ;"))
		return error_new("'%s' can match no function; give one pattern, such as "
				 "'btrfs_lookup_*', and repeat the option for more",
				 pattern);
	*VECTOR_PUSH(&((struct stack_choices *)target)->skipped) = pattern;
	return NULL;
}

static void release_choices(void *choices)
{
	free(((struct stack_choices *)choices)->skipped.at);
}

static const struct flag stack_flags[] = {
	{ "skip-frames", 0, "GLOB",
	  "also pass over these functions to find the caller; may be repeated", add_skipped },
	{ NULL },
};

const struct option_set stack_options = { stack_flags, sizeof(struct stack_choices),
					  release_choices };

static bool is_skipped(const struct settings *settings, struct frame_name frame)
{
	const struct stack_choices *choices = settings_options(settings, &stack_options);
	SCOPED(free) char *name = xstrndup(frame.at, frame.length);
	SCOPED(free) char *bare = xstrndup(frame.at, frame_bare_length(frame));

	VECTOR_EACH(pattern, &choices->skipped) {
		if (text_matches(*pattern, name) || text_matches(*pattern, bare))
			return true;
	}
	return function_is_skipped(bare);
}

static const char *intern_frame(const struct stack_tracker *tracker, struct frame_name frame)
{
	return names_intern(tracker->recording->names, frame.at, frame.length);
}

static const char *find_caller(const struct stack_tracker *tracker, const char *frames)
{
	struct frame_name rest = stack_whole(frames), frame;

	/* A frame without a name may be plumbing or may be the caller. */
	while (stack_pop(&rest, &frame) && !frame_is_address(frame)) {
		if (!is_skipped(tracker->settings, frame))
			return intern_frame(tracker, frame);
	}
	return NULL;
}

static const char *caller_of(struct stack_tracker *tracker, const char *frames)
{
	bool was_known;
	const char **caller = map_claim(&tracker->callers, MAP_KEY((uintptr_t)frames), &was_known);

	if (!was_known) {
		*caller = find_caller(tracker, frames);
		tracker->without_symbols += text_after(frames, "0x") || strstr(frames, ";0x");
	}
	return *caller;
}

/* FRAMES may be NULL. */
static const char *innermost(const struct stack_tracker *tracker, const char *frames,
			     bool skips_tracing)
{
	struct frame_name rest = stack_whole(frames ?: ""), frame;

	while (stack_pop(&rest, &frame)) {
		SCOPED(free) char *bare = xstrndup(frame.at, frame_bare_length(frame));

		if (!skips_tracing || !function_is_tracing(bare))
			return intern_frame(tracker, frame);
	}
	return NULL;
}

static const char *find_symbol(const struct stack_tracker *tracker, const struct stack_trace *trace)
{
	/* A CPU sample that lands in the tracing code shows what tracing costs. */
	bool skips_tracing = !trace->is_cpu_sample && !trace->is_sampled_in_user;

	if (!trace->sampled && !trace->frames)
		return innermost(tracker, trace->user_frames, false);
	return innermost(tracker, trace->sampled, skips_tracing)
		       ?: innermost(tracker, trace->frames, skips_tracing);
}

static const char *join_frames(const struct stack_tracker *tracker, const char *outer,
			       const char *inner)
{
	if (!outer || !inner)
		return outer ?: inner;

	SCOPED(free) char *both = xasprintf("%s;%s", outer, inner);

	return intern_frame(tracker, stack_whole(both));
}

static struct current_stack *describe(struct stack_tracker *tracker,
				      const struct stack_trace *trace)
{
	struct current_stack *stack = NEW(struct current_stack);
	const char *in_user = trace->is_sampled_in_user ? trace->sampled : NULL;
	const char *in_kernel = trace->is_sampled_in_user ? NULL : trace->sampled;

	*stack = (struct current_stack){
		.frames = trace->frames,
		.caller = trace->frames ? caller_of(tracker, trace->frames) : NULL,
		.symbol = find_symbol(tracker, trace),
		.callchain = join_frames(tracker, trace->user_frames ?: in_user,
					 trace->frames ?: in_kernel),
		.user_symbol = in_user ?: innermost(tracker, trace->user_frames, false),
		.kept = stack,
	};
	tracker->has_unnamed_sample |= in_kernel && frame_is_address(stack_whole(in_kernel));
	return stack;
}

void stack_tracker_take(struct stack_tracker *tracker, const struct stack_trace *trace)
{
	if (!trace->frames && !trace->user_frames && !trace->sampled) {
		tracker->current = (struct current_stack){ NULL };
		return;
	}

	struct current_stack **known = map_insert(
		&tracker->known, MAP_KEY((uintptr_t)trace->frames, (uintptr_t)trace->user_frames,
					 (uintptr_t)trace->sampled,
					 2 * trace->is_sampled_in_user + trace->is_cpu_sample));

	if (!*known)
		*known = describe(tracker, trace);
	tracker->current = **known;
}

static void on_stack(void *tracker, const struct event *event)
{
	stack_tracker_take(tracker, &event->stack);
}

const struct subscription stack_tracker_events[] = {
	{ STACKS, on_stack },
	{ NULL },
};

void stack_tracker_init(struct stack_tracker *tracker, const struct settings *settings,
			const struct recording *recording)
{
	*tracker = (struct stack_tracker){ .settings = settings, .recording = recording };
	map_init(&tracker->known, 4, sizeof(struct current_stack *));
	map_init(&tracker->callers, 1, sizeof(const char *));
}

void stack_tracker_deinit(struct stack_tracker *tracker)
{
	if (tracker->known.count) {
		MAP_EACH(struct current_stack *, stack, &tracker->known)
			free(*stack);
	}
	map_deinit(&tracker->known);
	map_deinit(&tracker->callers);
}

void stack_tracker_report(const struct stack_tracker *tracker, unsigned int asked,
			  struct notes *warnings)
{
	const char *how_to_record = "record with 'ftally-record --stack EVENT', 'trace-cmd record "
				    "-e EVENT -R stacktrace' or 'perf record -g'";
	const char *how_to_name =
		tracker->settings->kallsyms
			? "check that the --kallsyms file is from the boot that was recorded"
			: "give --kallsyms a copy of /proc/kallsyms from the boot that was recorded";

	if (asked & NEEDS_KERNEL_STACK && !tracker->callers.count)
		notes_add(warnings,
			  "stack and caller are empty: none of the table's events has a kernel "
			  "stack trace; %s",
			  how_to_record);
	if (asked & NEEDS_SYMBOLS && !tracker->known.count)
		notes_add(warnings,
			  "symbol and callchain are empty: none of the table's events has a stack "
			  "trace or is a sample; %s",
			  how_to_record);
	if (tracker->without_symbols)
		notes_add(warnings, "%zu of %zu distinct stacks have frames with no symbol; %s",
			  tracker->without_symbols, tracker->callers.count, how_to_name);
	else if (tracker->has_unnamed_sample)
		notes_add(warnings, "some samples in the kernel have no symbol; %s", how_to_name);
}

unsigned int keys_stack_needs(const struct analysis *analysis, key_mask used)
{
	unsigned int needs = 0;

	for (unsigned int key = 0; used && analysis->keys[key].name; key++) {
		if (used & KEY_BIT(key))
			needs |= analysis->keys[key].stack_need;
	}
	return needs;
}

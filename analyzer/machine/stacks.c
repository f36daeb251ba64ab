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

static const char *find_caller(const struct current_stack *stack, const char *frames)
{
	struct frame_name rest = stack_whole(frames), frame;

	/* A frame without a name may be plumbing or may be the caller. */
	while (stack_pop(&rest, &frame) && !frame_is_address(frame)) {
		if (!is_skipped(stack->settings, frame))
			return names_intern(stack->recording->names, frame.at, frame.length);
	}
	return NULL;
}

static void on_stack(void *state, const struct event *event)
{
	struct current_stack *stack = state;
	const char *frames = event->stack.frames;

	stack->frames = frames;
	stack->caller = NULL;
	if (!frames)
		return;

	bool was_known;
	const char **caller = map_claim(&stack->callers, MAP_KEY((uintptr_t)frames), &was_known);

	if (!was_known) {
		*caller = find_caller(stack, frames);
		stack->without_symbols += text_after(frames, "0x") || strstr(frames, ";0x");
	}
	stack->caller = *caller;
}

const struct subscription current_stack_events[] = {
	{ STACKS, on_stack },
	{ NULL },
};

void current_stack_init(struct current_stack *stack, const struct settings *settings,
			const struct recording *recording)
{
	*stack = (struct current_stack){ .settings = settings, .recording = recording };
	map_init(&stack->callers, 1, sizeof(const char *));
}

void current_stack_deinit(struct current_stack *stack)
{
	map_deinit(&stack->callers);
}

void current_stack_report(const struct current_stack *stack, bool was_asking,
			  struct notes *warnings)
{
	if (was_asking && !stack->callers.count)
		notes_add(
			warnings,
			"stack and caller are empty: none of the table's events has a kernel stack "
			"trace; record with 'ftally-record --stack EVENT', 'trace-cmd record -e EVENT "
			"-R stacktrace' or 'perf record -g'");
	if (stack->without_symbols)
		notes_add(
			warnings, "%zu of %zu distinct stacks have frames with no symbol; %s",
			stack->without_symbols, stack->callers.count,
			stack->settings->kallsyms
				? "check that the --kallsyms file is from the boot that was recorded"
				: "give --kallsyms a copy of /proc/kallsyms from the boot that was recorded");
}

bool keys_need_stack(const struct analysis *analysis, key_mask used)
{
	for (unsigned int key = 0; used && analysis->keys[key].name; key++) {
		if (used & KEY_BIT(key) && analysis->keys[key].needs_stack)
			return true;
	}
	return false;
}

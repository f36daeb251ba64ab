#include "tools/record/top_level.h"

#include "tools/record/older_records.h"
#include "tools/record/say.h"
#include "util/text.h"

#define SIZE_FILE "buffer_size_kb"
#define PAGE_SIZE_FILE "buffer_subbuf_size_kb"

/*
 * set_event also lists events that only have a trigger. Triggers on functions show in
 * set_ftrace_filter.
 */
static bool is_in_use(const struct tracing *tracing)
{
	SCOPED(free) char *tracer = tracing_read(tracing->top, "current_tracer");
	SCOPED(free) char *events = tracing_read(tracing->top, "set_event");
	SCOPED(free) char *functions = tracing_read(tracing->top, "set_ftrace_filter");

	return *events || (*tracer && !text_equal(tracer, "nop\n")) ||
	       strstr(functions, ":traceo") || strstr(functions, ":snapshot") ||
	       strstr(functions, ":stacktrace");
}

/* Reading a buffer empties it, so the top-level one is ours only if nobody else is using it. */
struct error *top_level_decide(struct tracing *tracing, enum marker_wish wish)
{
	if (wish == MARKERS_UNWANTED)
		return NULL;
	tracing->keeps_markers = !tracing->markers_are_taken && !is_in_use(tracing);
	if (tracing->keeps_markers)
		return NULL;

	const char *user =
		tracing->markers_are_taken
			? "another recorder is using it"
			: "it has a tracer or events on, which 'trace-cmd reset' would end";

	if (wish >= MARKERS_ASKED_FOR)
		return error_new("%s needs the top-level buffer, but %s",
				 wish == MARKERS_ASKED_FOR ? "'spans'" : "--stop-on", user);
	tracing->skips_markers = true;
	say("note: skipping %s, for lack of the top-level buffer: %s",
	    wish == MARKERS_OPTIONAL ? "the programs' markers" : "'spans'", user);
	return NULL;
}

/* Has top_level_give_back() write back to FILE what it holds now. */
static void remember(struct top_level *level, const char *file)
{
	*VECTOR_PUSH(&level->borrowed) =
		(struct borrowed_setting){ xstrdup(file),
					   tracing_read_setting(level->tracing->top, file) };
}

/* Changes a setting. One that this kernel lacks is passed over. */
static struct error *borrow(struct top_level *level, const char *file, const char *value)
{
	SCOPED(free) char *old = tracing_read_setting(level->tracing->top, file);

	if (!*old || text_equal(old, value))
		return NULL;
	remember(level, file);
	return tracing_set(level->tracing->top, file, value);
}

static struct error *follow_instance(struct top_level *level, const char *file)
{
	SCOPED(free) char *value = tracing_read_setting(level->tracing->own, file);

	return borrow(level, file, value);
}

/* FILE is the size of all CPUs' buffers, or of one. */
static struct error *grow(struct top_level *level, const char *file, const char *size)
{
	SCOPED(free) char *old = tracing_read_setting(level->tracing->top, file);

	return strtoull(old, NULL, 10) < level->tracing->buffer_kb ? borrow(level, file, size)
								   : NULL;
}

/* A buffer that shrinks loses records, and the snapshot shrinks with it. */
static struct error *set_size(struct top_level *level, bool may_shrink)
{
	SCOPED(free) char *old = tracing_read_setting(level->tracing->top, SIZE_FILE);
	SCOPED(free) char *size = xasprintf("%u", level->tracing->buffer_kb);

	/* It reads as X when the CPUs' sizes differ. */
	if (text_equal(old, "X")) {
		VECTOR_EACH(cpu, &level->tracing->cpus) {
			SCOPED(free) char *file = xasprintf("per_cpu/cpu%u/" SIZE_FILE, *cpu);

			if (may_shrink)
				remember(level, file);
			else
				TRY(grow(level, file, size));
		}
	} else if (may_shrink) {
		remember(level, SIZE_FILE);
	} else {
		TRY(grow(level, SIZE_FILE, size));
	}
	return may_shrink ? tracing_set(level->tracing->top, SIZE_FILE, size) : NULL;
}

static bool counts_nanoseconds(const char *clock)
{
	SCOPED(recording) struct recording *trial = recording_create();
	SCOPED(error) struct error *refusal = recording_set_clock(trial, clock, strlen(clock));

	return *clock && !refusal;
}

/* Empties the buffer. *IN_SNAPSHOT tells whether records of the user's stay in the snapshot. */
static struct error *make_room(struct top_level *level, const char *clock, bool *in_snapshot)
{
	struct tracing *tracing = level->tracing;
	enum snapshot_state snapshot = snapshot_state(tracing);
	uint64_t count = older_records_count(tracing);
	bool can_keep = counts_nanoseconds(clock);

	if (count && can_keep && snapshot == SNAPSHOT_FREE && older_records_swap_out(tracing)) {
		level->records_aside = count;
		*in_snapshot = true;
		return NULL;
	}
	*in_snapshot = snapshot == SNAPSHOT_HOLDS_RECORDS && can_keep;
	if (snapshot == SNAPSHOT_HOLDS_RECORDS && !can_keep)
		TRY(older_records_save(tracing, "snapshot"));
	if (count)
		TRY(older_records_save(tracing, "trace"));
	if (tracefs_instance_file_clear(tracing->top, "trace") < 0)
		return error_errno("cannot empty '%s/trace'", tracing->folder);
	return NULL;
}

/*
 * The file has one clock and one page size. Changing either empties the snapshot too, so while that
 * holds records it is our instance that follows the top level.
 */
static struct error *lead_instance(struct tracing *tracing, const char *clock)
{
	SCOPED(free) char *page_size = tracing_read_setting(tracing->top, PAGE_SIZE_FILE);

	if (!text_equal(clock, tracing->clock))
		say("note: recording on the clock '%s', as a change to '%s' would discard the older "
		    "records of the top level",
		    clock, tracing->clock);
	free(tracing->clock);
	tracing->clock = xstrdup(clock);
	return *page_size ? tracing_set(tracing->own, PAGE_SIZE_FILE, page_size) : NULL;
}

struct error *top_level_borrow(struct top_level *level, struct tracing *tracing)
{
	SCOPED(free) char *clock = tracing_read_setting(tracing->top, "trace_clock");
	bool in_snapshot = false;

	level->tracing = tracing;
	remember(level, "tracing_on");
	TRY(tracing_switch(tracing->top, false));
	/* Before the swap: older kernels apply the mask only to the buffer that is in place. */
	TRY(follow_instance(level, "tracing_cpumask"));
	TRY(make_room(level, clock, &in_snapshot));
	if (in_snapshot) {
		TRY(lead_instance(tracing, clock));
	} else {
		TRY(borrow(level, "trace_clock", tracing->clock));
		TRY(follow_instance(level, PAGE_SIZE_FILE));
	}
	TRY(set_size(level, !in_snapshot));
	for (size_t i = 0; i < NEEDED_OPTIONS; i++)
		TRY(borrow(level, needed_options[i].file, needed_options[i].value));
	return NULL;
}

void top_level_give_back(struct top_level *level)
{
	if (level->records_aside) {
		say_error(error_wrap(tracing_switch(level->tracing->top, false), "warning"));
		older_records_swap_in(level->tracing, level->records_aside);
	}
	while (level->borrowed.count) {
		struct borrowed_setting *setting = &level->borrowed.at[--level->borrowed.count];

		say_error(
			error_wrap(tracing_set(level->tracing->top, setting->file, setting->value),
				   "warning"));
		free(setting->file);
		free(setting->value);
	}
	free(level->borrowed.at);
	*level = (struct top_level){};
}

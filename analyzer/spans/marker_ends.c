#include "analyzer/spans/marker_ends.h"

#include "util/text.h"

/* Of the different ends that one span has passed over, this many are remembered. */
#define PASSED_OVER_MAX 16
/*
 * Once this many spans have skipped an end of one name, that end may be taken as theirs at once.
 * Otherwise they would pile up until the trace ends.
 */
#define SKIPS_MAX 64

struct end_name {
	uint64_t skips; /* the spans that passed it over */
	uint64_t bare_ends; /* those of them that a bare end closed later */
	bool is_stray; /* one of them was closed by its name */
};

/* A key in `late_facts`: ends with this name close the innermost span. */
static const char closing_name;
#define CLOSING_FACT(name) MAP_KEY((uintptr_t)&closing_name, (uintptr_t)(name))

void marker_ends_init(struct marker_ends *ends, const struct context *context)
{
	ends->late_facts = context->late_facts;
	map_init(&ends->names, 1, sizeof(struct end_name));
}

void marker_ends_deinit(struct marker_ends *ends)
{
	map_deinit(&ends->names);
}

/*
 * Markers may have more fields. Chrome repeats the first, which is the name, at the end.
 * OpenHarmony repeats the last, which is a level.
 */
static bool shares_a_field(const char *end, const char *begin)
{
	size_t length = strcspn(end, "|");
	const char *last = strrchr(begin, '|');

	return (strcspn(begin, "|") == length && !memcmp(begin, end, length)) ||
	       (last && text_equal(last + 1, end));
}

/* One letter is added, missing, wrong, or swapped with the next. Another digit is no mistake. */
static bool is_misspelling(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	if (is_digit(*a) || is_digit(*b))
		return false;
	if ((*a && text_equal(a + 1, b)) || (*b && text_equal(a, b + 1)))
		return true;
	return *a && *b &&
	       (text_equal(a + 1, b + 1) ||
		(a[0] == b[1] && a[1] == b[0] && text_equal(a + 2, b + 2)));
}

static bool closes_spans(const struct end_name *name)
{
	return !name->is_stray && 2 * name->bare_ends < name->skips;
}

static void learn_that_it_closes(const struct marker_ends *ends, const char *name)
{
	map_insert(ends->late_facts, CLOSING_FACT(name));
}

static void pass_over(struct marker_ends *ends, struct frame *frame, const char *name)
{
	VECTOR_EACH(earlier, &frame->passed_over) {
		if (*earlier == name)
			return;
	}
	if (frame->passed_over.count == PASSED_OVER_MAX)
		return;
	*VECTOR_PUSH(&frame->passed_over) = name;

	struct end_name *known = map_insert(&ends->names, MAP_KEY((uintptr_t)name));

	if (++known->skips >= SKIPS_MAX && closes_spans(known))
		learn_that_it_closes(ends, name);
}

/* FRAME got its own end after all, so the ends that it skipped were probably stray. */
static void note_own_end(struct marker_ends *ends, const struct frame *frame, bool is_named)
{
	/*
	 * If the enclosing span is piling up unclosed, a bare end more likely belongs to that one.
	 */
	bool piles_up = frame->below_in_lane && frame->below_in_lane->same_outside;

	VECTOR_EACH(name, &frame->passed_over) {
		struct end_name *known = map_insert(&ends->names, MAP_KEY((uintptr_t)*name));

		known->is_stray |= is_named;
		known->bare_ends += !piles_up;
	}
}

struct frame *marker_ends_find(struct marker_ends *ends, const struct nesting *nesting,
			       const struct event *event, unsigned int lane)
{
	const char *name = event->span.name;
	struct frame *top = nesting_top(nesting, event, lane), *frame = top;
	bool is_named = name && *name;

	if (!top)
		return NULL;
	if (is_named && name != top->name)
		frame = nesting_find(nesting, event, lane, name);
	if (!frame && top->name &&
	    (shares_a_field(name, top->name) || is_misspelling(name, top->name)))
		frame = top;
	if (frame) {
		note_own_end(ends, frame, is_named);
		return frame;
	}
	if (map_find(ends->late_facts, CLOSING_FACT(name)))
		return top;
	pass_over(ends, top, name);
	return NULL;
}

void marker_ends_finish(const struct marker_ends *ends)
{
	MAP_EACH(const struct end_name, known, &ends->names) {
		if (closes_spans(known))
			learn_that_it_closes(
				ends, (const char *)(uintptr_t)*map_key(&ends->names, known));
	}
}

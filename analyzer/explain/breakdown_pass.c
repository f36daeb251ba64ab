#include "analyzer/explain/breakdown_pass.h"

#include "analyzer/explain/explain.h"
#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/selection.h"
#include "analyzer/tally/tally.h"
#include "formats/events/activity.h"
#include "util/cache.h"
#include "util/prefetch.h"

/* So many stalls are followed together. */
#define BATCH_STALLS 4096
/* Each has a batch and an excerpt of its own. */
#define THREADS_MAX 4

struct batch {
	struct stalls stalls; /* The `tag` of each is the index of its subject. */
	struct error *failure;
};

/* What one thread has summed. */
struct summer {
	const struct measuring *measuring;
	struct part_sums *sums;
	struct excerpt excerpt;
	struct gathered {
		const char *name, *stable;
	} gathered[128]; /* by a hash of a task's name */
};

struct measuring {
	const struct breakdown_plan *plan;
	const struct timeline *timeline;
	struct breakdown *sides[2]; /* They have the same splits. The second may be NULL. */
	struct map chosen; /* the stalls of the second side */
	VECTOR(struct stretch_reader) lists; /* one for each split */
	struct map by_name; /* from a side, a split and a name, to the index of a subject + 1 */
	VECTOR(struct found_subject {
		size_t side;
		size_t split;
		struct split_subject subject;
	})
	subjects;
	/* A long stall would have each batch read much of the timeline, so those go together. */
	struct stalls long_ones;
	int64_t last_began; /* the first end in the batch before */
	struct summer own, threads[THREADS_MAX];
};

static void summer_deinit(struct summer *summer)
{
	part_sums_scope_end(&summer->sums);
	excerpt_scope_end(&summer->excerpt);
}

static void measuring_scope_end(struct measuring *measuring)
{
	breakdown_scope_end(&measuring->sides[0]);
	breakdown_scope_end(&measuring->sides[1]);
	map_deinit(&measuring->chosen);
	VECTOR_EACH(list, &measuring->lists)
		stretch_reader_scope_end(list);
	free(measuring->lists.at);
	map_deinit(&measuring->by_name);
	free(measuring->subjects.at);
	stalls_scope_end(&measuring->long_ones);
	summer_deinit(&measuring->own);
	for (size_t i = 0; i < THREADS_MAX; i++)
		summer_deinit(&measuring->threads[i]);
}

static void summer_init(struct summer *summer, const struct measuring *measuring)
{
	summer->measuring = measuring;
	excerpt_init(&summer->excerpt, measuring->timeline);
	summer->sums = part_sums_create(STORED_PART_MASK | measuring->plan->request.more_keys);
}

static const char *gathered_task(struct summer *summer, const char *name)
{
	struct gathered *known = &summer->gathered[(map_hash(0, MAP_KEY((uintptr_t)name)) >> 48) %
						   COUNT_OF(summer->gathered)];

	if (known->name != name)
		*known = (struct gathered){ name, name ? stable_task_name(name) : NULL };
	return known->stable;
}

/* Within one run, spans that differ only in a number at their end are one subject. */
static const char *gathered_span(const struct measuring *measuring, const char *name)
{
	if (!name || !measuring->sides[1])
		return name;

	SCOPED(free) char *pattern = numbered_name_pattern(name);

	return pattern ? breakdown_keep(measuring->sides[0], pattern) : name;
}

static const char *detail_of(const struct stall *stall, const struct piece *piece)
{
	const struct sched_task *who = &stall->links.at[piece->link].who;

	if (piece->cause == CAUSE_UNKNOWN)
		return blind_spot_brief(piece->blind_spot);
	if (piece->cause == CAUSE_TIMER && piece->is_blocked)
		return DETAIL_IMPOSED;
	if (piece->cause == CAUSE_PREEMPTED && piece->is_long_wait && !piece->was_moved &&
	    who->prio >= FIRST_NORMAL_PRIO && piece->culprit.prio > who->prio)
		return DETAIL_UNFAIR;
	return NULL;
}

static void take_piece(void *owner, const struct stall *stall, const struct piece *piece)
{
	struct summer *summer = owner;
	const struct code *code = &piece->code;
	const char *comm = gathered_task(summer, stall->links.at[piece->link].who.comm);
	const char *span = code->span == stall->detail.text
				   ? gathered_span(summer->measuring, code->span)
				   : code->span;
	struct time_part part = {
		{ [PART_SPAN] = span,
		  [PART_CAUSE] = cause_names[piece->cause],
		  [PART_CULPRIT] = piece->cause == CAUSE_IDLE
					   ? NULL
					   : gathered_task(summer, piece->culprit.comm),
		  [PART_WAITED_FOR] = piece->link ? comm ?: "another thread" : NULL,
		  [PART_DETAIL] = detail_of(stall, piece),
		  [PART_ACTIVITY] = code->activity,
		  [PART_SYMBOL] = code->symbol,
		  [PART_COMM] = comm,
		  [PART_CALLCHAIN] = code->callchain,
		  [PART_CGROUP] = code->cgroup },
		stall->tag,
		piece->end - piece->start - piece->spun
	};

	if (part.amount)
		part_sums_add(summer->sums, &part);
	part.keys[PART_DETAIL] = DETAIL_SPIN;
	part.amount = piece->spun;
	if (part.amount)
		part_sums_add(summer->sums, &part);
}

static void follow_batch(void *context, unsigned int thread, void *slot)
{
	struct measuring *measuring = context;
	struct summer *summer = &measuring->threads[thread];
	struct explain_request request = { .take_piece = take_piece,
					   .owner = summer,
					   .assumes_wakers =
						   measuring->plan->request.assumes_wakers };
	struct batch *batch = slot;

	if (!summer->sums)
		summer_init(summer, measuring);
	batch->failure = explain_stalls_with(&summer->excerpt, &request, &batch->stalls);
}

/* Counts one more stall or call of the subject, and gives its index. */
static uint32_t count_subject(struct measuring *measuring, size_t side, size_t split,
			      const char *name)
{
	size_t *place = map_insert(&measuring->by_name, MAP_KEY(side, split, (uintptr_t)name));

	if (!*place) {
		*VECTOR_PUSH(&measuring->subjects) =
			(struct found_subject){ side, split, { name } };
		*place = measuring->subjects.count;
	}
	measuring->subjects.at[*place - 1].subject.count++;
	return *place - 1;
}

/* With nothing to split it by, a run on a CPU needs no following. */
static bool can_be_split(const struct measuring *measuring, const struct stall *run)
{
	const struct timeline *timeline = measuring->timeline;

	return measuring->plan->request.more_keys ||
	       timeline->has_code[run->pid % COUNT_OF(timeline->has_code)];
}

static void take_stall(struct measuring *measuring, size_t split, struct stalls *batch)
{
	const struct split_kind *kind = &measuring->sides[0]->splits.at[split].kind;
	struct stall *stall = VECTOR_PUSH(batch);
	const char *name = listed_stall(kind->table, &measuring->lists.at[split].entry, stall);
	size_t side = measuring->chosen.count &&
		      map_find(&measuring->chosen, MAP_KEY(stall->pid, stall->start, stall->end));

	fetch_all_to_write(stall, 8 * sizeof(*stall), sizeof(*stall));
	batch->count--;
	if (stall->least && !side)
		return;
	name = !stall->table || stall->table->stall->is_by_thread
		       ? gathered_task(&measuring->own, name)
		       : gathered_span(measuring, name);
	stall->tag = count_subject(measuring, side, split, name ?: "unknown");
	measuring->subjects.at[stall->tag].subject.is_async |= stall->is_async;
	if (stall->is_cpu_time && !can_be_split(measuring, stall))
		part_sums_add(measuring->own.sums,
			      &(struct time_part){ { [PART_CAUSE] = cause_names[CAUSE_RUNNING],
						     [PART_CULPRIT] = name },
						   stall->tag,
						   stall->end - stall->start });
	else if (stall->start < measuring->last_began)
		*VECTOR_PUSH(&measuring->long_ones) = *stall;
	else
		batch->count++;
}

static int64_t end_of(const struct stretch_reader *list)
{
	return list->entry.start + (int64_t)list->entry.size.low;
}

/* The tables' stalls are taken by their ends, so that one batch serves all for some time. */
static bool fill_batch(void *context, size_t lane UNUSED, void *slot)
{
	struct measuring *measuring = context;
	struct stalls *batch = &((struct batch *)slot)->stalls, *long_ones = &measuring->long_ones;
	size_t size = measuring->timeline->is_tiny ? 3 : BATCH_STALLS;

	batch->count = 0;
	while (batch->count < size && long_ones->count < size) {
		struct stretch_reader *next = NULL;

		VECTOR_EACH(list, &measuring->lists)
			next = list->has_entry && (!next || end_of(list) < end_of(next)) ? list
											 : next;
		if (!next)
			break;
		take_stall(measuring, next - measuring->lists.at, batch);
		stretch_reader_next(next);
	}
	if (batch->count) {
		measuring->last_began = batch->at->end;
		return true;
	}

	struct stalls empty = *batch;

	*batch = *long_ones;
	*long_ones = empty;
	return batch->count;
}

static void release_batch(void *slot)
{
	stalls_scope_end(&((struct batch *)slot)->stalls);
	error_destroy(((struct batch *)slot)->failure);
}

static struct error *follow_all(struct measuring *measuring, unsigned int threads)
{
	SCOPED(prefetch)
	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = measuring,
		.lanes = 1,
		.depth = threads + 1,
		.slot_size = sizeof(struct batch),
		.threads = threads,
		.claim = fill_batch,
		.prepare = follow_batch,
		.release = release_batch,
	});

	for (struct batch *batch; (batch = prefetch_next(prefetch, 0));)
		TRY(TAKE(batch->failure));
	VECTOR_EACH(list, &measuring->lists)
		TRY(spill_reader_error(list->bytes));
	return NULL;
}

static void add_split(struct measuring *measuring, const struct split_kind *kind,
		      const struct window *window)
{
	for (size_t side = 0; side < 2 && measuring->sides[side]; side++)
		*VECTOR_PUSH(&measuring->sides[side]->splits) =
			(struct split){ *kind, MAX(window->end - window->start - window->lost, 1) };
}

/* An activity comes in parts, of which only the first starts with its call. */
static bool count_call(void *owner, const struct entry *entry)
{
	struct measuring *measuring = owner;

	if (entry->kind == ENTRY_ACTIVITY && entry->state == IN_SYSTEM_CALL &&
	    entry->label.call_start == entry->start && entry->label.name)
		part_sums_add(measuring->own.sums,
			      &(struct time_part){
				      .owner = count_subject(measuring, 0,
							     measuring->sides[0]->splits.count - 1,
							     entry->label.name),
				      .amount = 1 });
	return true;
}

static struct error *count_calls(struct measuring *measuring, const struct window *window)
{
	struct split_kind kind;

	if (!recording_holds(measuring->timeline->recording, &sys_enter) ||
	    !split_kind_find(CALLS_SPLIT, &kind))
		return NULL;
	add_split(measuring, &kind, window);
	return timeline_read(measuring->timeline, (struct time_range){ window->start, window->end },
			     TIME_TRACKS, count_call, measuring);
}

/* Until now, the text belonged to the recording. */
static struct error *gather(struct measuring *measuring)
{
	SCOPED(free) struct time_parts parts = { 0 };

	for (size_t i = 0; i < THREADS_MAX; i++) {
		if (measuring->threads[i].sums)
			TRY(part_sums_finish(measuring->threads[i].sums, &parts));
	}
	VECTOR_EACH(part, &parts)
		part_sums_add(measuring->own.sums, part);
	parts.count = 0;
	TRY(part_sums_finish(measuring->own.sums, &parts));
	VECTOR_EACH(part, &parts) {
		struct found_subject *found = VECTOR_REACH(&measuring->subjects, part->owner);

		for (enum part_key key = 0; key < PART_KEYS; key++)
			part->keys[key] =
				breakdown_keep(measuring->sides[found->side], part->keys[key]);
		part->owner = 0;
		*VECTOR_PUSH(&found->subject.parts) = *part;
	}
	VECTOR_EACH(found, &measuring->subjects) {
		struct breakdown *side = measuring->sides[found->side];

		found->subject.name = breakdown_keep(side, found->subject.name) ?: "";
		*VECTOR_PUSH(&side->splits.at[found->split].subjects) = found->subject;
	}
	for (size_t side = 0; side < 2 && measuring->sides[side]; side++) {
		TRY(names_check(measuring->sides[side]->names));
		breakdown_sort(measuring->sides[side]);
	}
	return NULL;
}

struct error *breakdown_measure_apart(const struct breakdown_plan *plan,
				      const struct results *results, const struct stalls *chosen,
				      struct breakdown *ret[2])
{
	const struct answer *answers =
		results->answers + results->answer_count - plan->queries.count;
	SCOPED(measuring)
	struct measuring measuring = { plan,
				       results->timeline,
				       { breakdown_create(), chosen ? breakdown_create() : NULL } };
	unsigned int threads = 1;
	const struct window *window = NULL;
	bool has_work = false;

	summer_init(&measuring.own, &measuring);
	map_init(&measuring.chosen, 3, 0);
	map_init(&measuring.by_name, 3, sizeof(size_t));
	for (size_t i = 0; chosen && i < chosen->count; i++)
		map_insert(&measuring.chosen,
			   MAP_KEY(chosen->at[i].pid, chosen->at[i].start, chosen->at[i].end));
	for (size_t i = 0; i < plan->queries.count; i++) {
		const struct split_kind *kind = &plan->kinds.at[i];

		if (!answers[i].tally || (has_work && text_equal(kind->name, WAITS_SPLIT)))
			continue;
		has_work |= kind->rank <= LAST_RANK_OF_WORK && answers[i].tally->list.count;
		window = tally_window(answers[i].tally);
		threads = MIN(MAX(answers[i].tally->threads, 1), THREADS_MAX);
		add_split(&measuring, kind, window);
		stretch_reader_init(VECTOR_PUSH(&measuring.lists), &answers[i].tally->list,
				    plan->queries.at[i]);
	}
	TRY(follow_all(&measuring, threads));
	if (window && !chosen)
		TRY(count_calls(&measuring, window));
	TRY(gather(&measuring));
	ret[0] = TAKE(measuring.sides[0]);
	ret[1] = TAKE(measuring.sides[1]);
	return NULL;
}

struct error *breakdown_measure(const struct breakdown_plan *plan, const struct results *results,
				struct breakdown **ret)
{
	struct breakdown *sides[2];

	TRY(breakdown_measure_apart(plan, results, NULL, sides));
	*ret = sides[0];
	return NULL;
}

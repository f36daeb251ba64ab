#include "analyzer/report/misses.h"

#include "analyzer/explain/explain.h"
#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/selection.h"
#include "analyzer/report/blames.h"
#include "analyzer/report/headings.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/tally.h"

/* About a screenful. */
#define ROWS_MAX 30
#define LOOPS_MAX 20
/* If each miss has a row, up to this many threads get a sentence each. More share one. */
#define SENTENCES_MAX 3
/* Misses are explained in batches of this many. */
#define BATCH_STALLS 4096

struct late_loop {
	struct stall worst;
	int64_t responses, misses;
	struct shares culprits; /* of all its misses, if they are summed */
	VECTOR(int64_t) main_counts; /* how many misses each was the main cause of */
	struct map places; /* from a cause and a culprit, to its index + 1 */
};

#define LOOP_KEY(stall) MAP_KEY((stall)->pid, (uintptr_t)(stall)->comm, (stall)->deadline)

void misses_scope_end(struct misses *misses)
{
	VECTOR_EACH(loop, &misses->loops) {
		map_deinit(&(*loop)->places);
		free((*loop)->culprits.at);
		free((*loop)->main_counts.at);
		free(*loop);
	}
	free(misses->loops.at);
	stalls_scope_end(&misses->rows);
}

static bool is_summed(const struct misses *misses)
{
	return misses->count > ROWS_MAX;
}

struct miss_search {
	struct misses *misses;
	const struct timeline *timeline;
	struct map loops; /* by LOOP_KEY() */
	struct stalls batch; /* The `tag` of each is its loop's index. */
};

struct loop_count {
	int64_t responses;
	struct late_loop *late; /* NULL until it misses */
	size_t index;
};

static void miss_search_scope_end(struct miss_search *search)
{
	map_deinit(&search->loops);
	stalls_scope_end(&search->batch);
}

static struct error *count_response(struct miss_search *search, const struct stall *response)
{
	struct loop_count *loop = map_insert(&search->loops, LOOP_KEY(response));
	struct misses *misses = search->misses;

	loop->responses++;
	if (!stall_missed_deadline(response))
		return NULL;
	if (!loop->late) {
		loop->late = *VECTOR_PUSH(&misses->loops) = NEW(struct late_loop);
		map_init_small(&loop->late->places, 3, sizeof(size_t));
	}
	if (!loop->late->misses++ || stall_length(response) > stall_length(&loop->late->worst))
		loop->late->worst = *response;
	if (misses->count++ < ROWS_MAX)
		*VECTOR_PUSH(&misses->rows) = *response;
	return NULL;
}

static void sum_culprits(void *owner, const struct stall *miss)
{
	struct late_loop *loop = ((struct misses *)owner)->loops.at[miss->tag];
	SCOPED(free) struct shares culprits = shares_by_culprit(miss);

	VECTOR_EACH(share, &culprits) {
		size_t *place = map_insert(&loop->places, CULPRIT_KEY(&share->piece));

		if (!*place) {
			*VECTOR_PUSH(&loop->culprits) = (struct share){ share->piece };
			*place = loop->culprits.count;
		}
		loop->culprits.at[*place - 1].time += share->time;
		*VECTOR_REACH(&loop->main_counts, *place - 1) += share == culprits.at;
	}
}

static struct error *follow_batch(struct miss_search *search)
{
	TRY(explain_stalls(
		search->timeline,
		&(struct explain_request){ .take = sum_culprits, .owner = search->misses },
		&search->batch));
	search->batch.count = 0;
	return NULL;
}

static struct error *follow_response(struct miss_search *search, const struct stall *response)
{
	const struct loop_count *loop = map_insert(&search->loops, LOOP_KEY(response));

	if (!stall_missed_deadline(response) || loop->index >= LOOPS_MAX)
		return NULL;
	*VECTOR_PUSH(&search->batch) = *response;
	search->batch.at[search->batch.count - 1].tag = loop->index;
	return search->batch.count == BATCH_STALLS ? follow_batch(search) : NULL;
}

static struct error *each_response(struct miss_search *search, const struct tally *responses,
				   struct error *(*take)(struct miss_search *,
							 const struct stall *))
{
	const struct analysis *table = analysis_find(responses->query->analysis->name);
	SCOPED(stretch_reader) struct stretch_reader list = { 0 };

	for (stretch_reader_init(&list, &responses->list, responses->query); list.has_entry;
	     stretch_reader_next(&list)) {
		struct stall response;

		listed_candidate(table, &list.entry, &response);
		TRY(take(search, &response));
	}
	return spill_reader_error(list.bytes);
}

static int in_time_order(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;

	return ORDER(a->start, b->start) ?: ORDER(a->pid, b->pid);
}

static int most_misses_first(const void *left, const void *right)
{
	const struct late_loop *a = *(struct late_loop *const *)left,
			       *b = *(struct late_loop *const *)right;

	return ORDER(b->misses, a->misses) ?: in_time_order(&a->worst, &b->worst);
}

struct error *misses_find(struct misses *misses, const struct timeline *timeline,
			  const struct tally *responses)
{
	SCOPED(miss_search) struct miss_search search = { misses, timeline };

	map_init(&search.loops, 3, sizeof(struct loop_count));
	TRY(each_response(&search, responses, count_response));
	VECTOR_SORT(&misses->loops, most_misses_first);
	VECTOR_EACH(late, &misses->loops) {
		struct loop_count *loop = map_insert(&search.loops, LOOP_KEY(&(*late)->worst));

		loop->index = late - misses->loops.at;
		(*late)->responses = loop->responses;
	}
	if (is_summed(misses)) {
		misses->rows.count = MIN(misses->loops.count, LOOPS_MAX);
		VECTOR_EACH(row, &misses->rows)
			*row = misses->loops.at[row - misses->rows.at]->worst;
		TRY(each_response(&search, responses, follow_response));
		TRY(follow_batch(&search));
	}
	VECTOR_SORT(&misses->rows, in_time_order);
	return NULL;
}

/*
 * One long miss can dominate the sum, so each culprit also gets the number of misses that it was
 * the main cause of.
 */
static struct blames summed_blames(const struct late_loop *loop)
{
	SCOPED(free) struct shares largest = shares_sum(&loop->culprits, BY_CULPRIT);
	struct blames blames = blames_of(&largest);
	int64_t rest = loop->misses;

	VECTOR_EACH(blame, &blames) {
		const size_t *place =
			map_find(&loop->places, CULPRIT_KEY(&largest.at[blame - blames.at].piece));

		blame->misses_led =
			blame->kind == SERIES_OTHER ? rest : loop->main_counts.at[*place - 1];
		rest -= blame->misses_led;
	}
	return blames;
}

static char *thread_text(const struct stall *stall)
{
	struct text text = { 0 };

	word_thread(&text, &(struct sched_task){ stall->comm, stall->pid }, false);
	return text.at;
}

static void add_rows(struct listing *listing, const struct misses *misses)
{
	static const struct column columns[] = {
		{ "start", COLUMN_INSTANT },  { "response", COLUMN_DURATION },
		{ "pid", COLUMN_ID },	      { "comm", COLUMN_TEXT },
		{ "deadline_ns", COLUMN_ID }, { "note", COLUMN_TEXT },
	};
	struct grid *grid = listing->grid = grid_create();
	bool has_notes = false;

	listing->title =
		xstrdup(is_summed(misses) ? "The worst miss of each thread" : "Every miss");
	listing->of_stretches = listing->has_causes = true;
	VECTOR_EACH(miss, &misses->rows)
		has_notes |= miss->least != 0;
	grid->sink.begin(&grid->sink, columns, COUNT_OF(columns) - !has_notes);
	VECTOR_EACH(miss, &misses->rows) {
		const struct cell cells[] = {
			cell_number(miss->start),    cell_number(stall_length(miss)),
			cell_number(miss->pid),	     cell_text(miss->comm),
			cell_number(miss->deadline), cell_text(miss->least ? UNFINISHED_NOTE : NULL)
		};

		grid->sink.row(&grid->sink, cells);
		*VECTOR_PUSH(&listing->stretches) = (struct listed_stretch){ thread_text(miss) };
	}
	headings_add(listing);
}

static struct late_thread late_thread_of(const struct late_loop *loop)
{
	SCOPED(free) char *thread = thread_text(&loop->worst);

	return (struct late_thread){
		xasprintf("%s missed its deadline of %s in %s of %s response%s.", thread,
			  duration_text(loop->worst.deadline).at, count_text(loop->misses).at,
			  count_text(loop->responses).at, plural(loop->responses)),
		summed_blames(loop)
	};
}

void misses_add(struct missed_deadlines *shown, const struct misses *misses)
{
	size_t loops = MIN(misses->loops.count, LOOPS_MAX);
	int64_t rest = 0;
	struct text note = { 0 };

	if (!loops)
		return;
	if (!is_summed(misses) && loops > SENTENCES_MAX) {
		*VECTOR_PUSH(&shown->threads) = (struct late_thread){ xasprintf(
			"%zu threads missed %s deadlines.", misses->loops.count,
			count_text(misses->count).at) };
	} else {
		rest = misses->count;
		for (size_t i = 0; i < loops; i++) {
			*VECTOR_PUSH(&shown->threads) = late_thread_of(misses->loops.at[i]);
			rest -= misses->loops.at[i]->misses;
		}
	}
	add_rows(&shown->listing, misses);
	if (rest)
		text_printf(&note,
			    "%zu more thread%s had %s more; 'ftally periodic --total' lists them. ",
			    misses->loops.count - loops, plural(misses->loops.count - loops),
			    count_text(rest).at);
	text_printf(&note, "A thread's deadline is its period, unless --deadline gives another.");
	shown->note = note.at;
}

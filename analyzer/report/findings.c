#include "analyzer/report/findings.h"

#include "analyzer/explain/explain.h"
#include "analyzer/explain/shares.h"
#include "analyzer/explain/wording.h"
#include "analyzer/report/chain_threads.h"

#define FINDINGS_MAX 3
#define BLAMES_MAX 4
/* Its lanes take memory for each switch during a stall, and a span may last a whole recording. */
#define RECORDS_MAX 1000000

const struct list_layout *stall_list_of(const struct analysis *table)
{
	for (const struct list_layout *list = table->section->lists; list->title; list++) {
		if (list->stall_rank)
			return list;
	}
	return NULL;
}

static int64_t length_of(const struct stall *stall)
{
	return stall->end - stall->start;
}

static int by_stall_rank(const void *a, const void *b)
{
	return ORDER(stall_list_of(*(const struct analysis *const *)a)->stall_rank,
		     stall_list_of(*(const struct analysis *const *)b)->stall_rank);
}

const struct analysis **tables_with_stall_lists(void)
{
	VECTOR(const struct analysis *) tables = { 0 };

	for (const struct analysis *const *table = analyses; *table; table++) {
		if ((*table)->section && stall_list_of(*table))
			*VECTOR_PUSH(&tables) = *table;
	}
	VECTOR_SORT(&tables, by_stall_rank);
	*VECTOR_PUSH(&tables) = NULL;
	return tables.at;
}

/* Keeps the stalls that fit into RECORDS_MAX, if the records are spread evenly over time. */
static void drop_costly(struct stalls *stalls, const struct pass_summary *found,
			struct notes *warnings)
{
	double per_ns = (double)found->records / MAX(found->last - found->first, 1), records = 0;
	size_t kept = 0;

	VECTOR_EACH(stall, stalls) {
		double more = per_ns * length_of(stall);

		if (found->records <= RECORDS_MAX || records + more <= RECORDS_MAX) {
			records += more;
			stalls->at[kept++] = *stall;
		} else {
			notes_add(warnings,
				  "%s: some stretches are too long to explain in a report; try "
				  "'ftally explain --of %s'",
				  stall->table->name, stall->table->name);
		}
	}
	stalls->count = kept;
}

struct error *findings_explain(struct results *results, struct stalls *stalls)
{
	drop_costly(stalls, &results->recording->found, &results->warnings);
	return explain_stalls(results->timeline, &(struct explain_request){ .keeps_pieces = true },
			      stalls);
}

/* The wording of a piece is about the thread on the path, which a bar does not show. */
static char *blame_text(const struct piece *piece)
{
	const struct sched_task *culprit = &piece->culprit;
	const char *name = culprit->comm ?: "a thread";
	struct text text = { 0 };

	if (piece->cause == CAUSE_RUNNING)
		text_printf(&text, "%s (%d) running", name, (int)culprit->pid);
	else if (piece->cause == CAUSE_TIMER)
		text_printf(&text, "%s (%d) asleep on a timer", name, (int)culprit->pid);
	else if (piece->cause == CAUSE_PREEMPTED && culprit->pid != PID_UNKNOWN)
		text_printf(&text, "preempted by %s (%d)", name, (int)culprit->pid);
	else if (piece->cause == CAUSE_IRQ && culprit->comm)
		text_printf(&text, "the interrupt %s", name);
	else if (piece->cause == CAUSE_UNKNOWN)
		text_printf(&text, "unknown");
	else
		word_piece(piece, &text);
	return text.at;
}

static void add_blames(struct explained_stall *explained, const struct stall *stall)
{
	SCOPED(free) struct shares shares = shares_by_culprit(stall);
	size_t named = shares.count <= BLAMES_MAX + 1 ? shares.count : BLAMES_MAX;
	int64_t rest = length_of(stall);

	for (size_t i = 0; i < named; i++) {
		const struct piece *piece = &shares.at[i].piece;
		const char *task = piece->culprit.pid != PID_UNKNOWN ? piece->culprit.comm : NULL;

		/* A task that is a culprit in two ways has its own colour only the first time. */
		VECTOR_EACH(earlier, &explained->blames) {
			if (task && earlier->task && text_equal(earlier->task, task))
				task = NULL;
		}
		*VECTOR_PUSH(&explained->blames) =
			(struct blame){ blame_text(piece), task ? xstrdup(task) : NULL,
					piece->cause == CAUSE_UNKNOWN ? SERIES_UNKNOWN
								      : SERIES_NAMED,
					shares.at[i].time };
		rest -= shares.at[i].time;
	}
	if (named < shares.count)
		*VECTOR_PUSH(&explained->blames) =
			(struct blame){ xasprintf("%zu smaller causes", shares.count - named), NULL,
					SERIES_OTHER, rest };
}

/* Why most of STALL has no known cause, or BLIND_NOWHERE if most of it has one. */
static enum blind_spot main_blind_spot(const struct stall *stall)
{
	int64_t times[BLIND_SPOTS] = { 0 };
	enum blind_spot main = BLIND_NOWHERE + 1;

	VECTOR_EACH(share, &stall->shares)
		times[share->piece.blind_spot] += share->time;
	for (enum blind_spot spot = main; spot < BLIND_SPOTS; spot++)
		main = times[spot] > times[main] ? spot : main;
	return times[BLIND_NOWHERE] < length_of(stall) / 2 ? main : BLIND_NOWHERE;
}

static char *sentence_for(const struct stall *stall)
{
	enum blind_spot spot = main_blind_spot(stall);
	struct text text = { 0 };

	word_headline(stall, &text);
	text_printf(&text, " ");
	word_main_cause(stall, &text);
	if (spot)
		text_printf(&text, " %s", blind_spot_advice(spot));
	return text.at;
}

/* Finds the row that lists STALL, fills in STRETCH from it, and sets *PLACE to its index. */
static bool find_listed(const struct document *document, const struct stall *stall,
			struct highlight *stretch, size_t *place)
{
	const struct list_layout *layout = stall_list_of(stall->table);

	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(listing, &section->listings) {
			for (size_t row = 0; text_equal(listing->title, layout->title) &&
					     row < listing->grid->row_count;
			     row++) {
				const struct cell *cells = grid_row(listing->grid, row);

				if (cells[0].number != stall->start ||
				    cells[1].number != stall_length(stall))
					continue;
				*place = row;
				*stretch = (struct highlight){
					row ? xasprintf("%s, no. %zu", layout->title, row + 1)
					    : xstrdup(layout->highlight.label),
					xstrdup(listing->captions.at[row]),
					QUANTITY_NS,
					stall_length(stall),
					true,
					stall->start,
					section - document->sections.at,
					listing->chart,
					stall->least || (!row && listing->may_lack_rows),
				};
				return true;
			}
		}
	}
	return false;
}

struct candidate {
	const struct stall *stall;
	size_t index; /* among the document's stalls */
	size_t place; /* in its table's list */
	int64_t longest; /* of those */
};

/*
 * Threads that one culprit holds up at the same time make one finding. So do the stalls of one
 * table whose main culprit is the same task, or is no task at all.
 */
static bool tell_the_same(const struct explained_stall *a, const struct explained_stall *b)
{
	const struct highlight *first = &a->stretch, *second = &b->stretch;
	bool has_same_culprit = text_equal(a->blames.at->text, b->blames.at->text);

	if (first->section == second->section)
		return has_same_culprit || (!a->blames.at->task && !b->blames.at->task);
	return has_same_culprit && first->start < second->start + second->amount &&
	       second->start < first->start + first->amount;
}

static bool repeats_a_finding(const struct document *document, const struct explained_stall *stall)
{
	VECTOR_EACH(other, &document->stalls) {
		if (other->is_finding && tell_the_same(other, stall))
			return true;
	}
	return false;
}

/*
 * Takes the worst stall of each table, then the next ones that are at least half as long. A stall
 * whose cause is unknown is taken only if there is no other, to say what to record.
 */
static void choose_findings(struct document *document, const struct candidate *candidates,
			    size_t count)
{
	size_t chosen = 0;

	for (size_t place = 0; place < FINDINGS_MAX; place++) {
		for (const struct candidate *one = candidates;
		     one < candidates + count && chosen < FINDINGS_MAX; one++) {
			struct explained_stall *stall = &document->stalls.at[one->index];

			if (one->place != place || length_of(one->stall) < one->longest / 2 ||
			    main_blind_spot(one->stall) || repeats_a_finding(document, stall))
				continue;
			stall->is_finding = true;
			chosen++;
		}
	}
	if (count && !chosen)
		document->stalls.at[candidates->index].is_finding = true;
}

struct error *findings_add(struct document *document, const struct timeline *timeline,
			   const struct stalls *stalls)
{
	SCOPED(free) VECTOR(struct candidate) candidates = { 0 };
	const struct stall *longest = NULL;

	VECTOR_EACH(stall, stalls) {
		struct explained_stall explained = { 0 };
		size_t place;

		if (!longest || longest->table != stall->table)
			longest = stall;
		if (!stall->shares.count ||
		    !find_listed(document, stall, &explained.stretch, &place))
			continue;
		explained.sentence = sentence_for(stall);
		add_blames(&explained, stall);
		*VECTOR_PUSH(&candidates) = (struct candidate){ stall, document->stalls.count,
								place, length_of(longest) };
		*VECTOR_PUSH(&document->stalls) = explained;
		TRY(chain_threads_add(&document->stalls.at[document->stalls.count - 1], timeline,
				      stalls, stall));
	}
	choose_findings(document, candidates.at, candidates.count);
	return NULL;
}

#include "analyzer/report/findings.h"

#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/shares.h"
#include "analyzer/explain/standouts.h"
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

struct error *findings_explain(struct results *results, const struct stalls *listed,
			       struct stalls *stalls)
{
	bool is_calm;

	TRY(standouts_choose(results->timeline, false, FINDINGS_MAX, stalls, &is_calm));

	size_t findings = stalls->count = is_calm ? 0 : stalls->count;

	VECTOR_EACH(stall, listed) {
		bool is_new = true;

		for (const struct stall *other = stalls->at; other < stalls->at + findings; other++)
			is_new &= other->table != stall->table || other->start != stall->start ||
				  other->end != stall->end;
		if (is_new)
			*VECTOR_PUSH(stalls) = *stall;
	}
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
	if (stall->stands_out) {
		text_printf(&text, " ");
		word_standing(stall, &text);
		text.count -= text.at[text.count - 1] == ' ';
		text.at[text.count] = '\0';
	}
	if (spot)
		text_printf(&text, " %s", blind_spot_advice(spot));
	return text.at;
}

/* Fills in STRETCH from the row that lists STALL. False if there is none, unless it stands out. */
static bool find_listed(const struct document *document, const struct stall *stall,
			struct highlight *stretch)
{
	const struct list_layout *layout = stall_list_of(stall->table);

	*stretch = (struct highlight){ .quantity = QUANTITY_NS,
				       .amount = stall_length(stall),
				       .is_stretch = true,
				       .start = stall->start,
				       .is_lower_bound = stall->least };
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(listing, &section->listings) {
			if (!text_equal(listing->title, layout->title))
				continue;
			stretch->section = section - document->sections.at;
			stretch->chart = listing->chart;
			for (size_t row = 0; row < listing->grid->row_count; row++) {
				const struct cell *cells = grid_row(listing->grid, row);

				if (cells[0].number != stall->start ||
				    cells[1].number != stall_length(stall))
					continue;
				stretch->label =
					row ? xasprintf("%s, no. %zu", layout->title, row + 1)
					    : xstrdup(layout->highlight.label);
				stretch->detail = xstrdup(listing->captions.at[row]);
				stretch->is_lower_bound |= !row && listing->may_lack_rows;
				return true;
			}
		}
	}
	if (!stall->stands_out)
		return false;
	stretch->label = xstrdup(stall->deadline ? "Late response" : "Unusual stall");
	stretch->detail = xasprintf("%s (%d)", stall->comm ?: "thread", (int)stall->pid);
	return true;
}

struct error *findings_add(struct document *document, const struct timeline *timeline,
			   const struct stalls *stalls)
{
	VECTOR_EACH(stall, stalls) {
		struct explained_stall explained = { .is_finding = stall->stands_out };

		if (!stall->shares.count || !find_listed(document, stall, &explained.stretch))
			continue;
		explained.sentence = sentence_for(stall);
		add_blames(&explained, stall);
		*VECTOR_PUSH(&document->stalls) = explained;
		TRY(chain_threads_add(&document->stalls.at[document->stalls.count - 1], timeline,
				      stalls, stall));
	}
	return NULL;
}

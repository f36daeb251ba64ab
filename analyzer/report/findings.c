#include "analyzer/report/findings.h"

#include <ctype.h>

#include "analyzer/explain/code_words.h"
#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/standouts.h"
#include "analyzer/explain/wording.h"
#include "analyzer/report/blames.h"
#include "analyzer/report/chain_threads.h"
#include "analyzer/report/commands.h"
#include "analyzer/report/layout.h"
#include "analyzer/tables/registry.h"

/* Lanes and steps take memory for each record in a stall, and a span may last a whole recording. */
#define RECORDS_MAX 1000000

void findings_scope_end(struct findings *findings)
{
	stalls_scope_end(&findings->stalls);
	misses_scope_end(&findings->misses);
	free(findings->spans.at);
	free(findings->export_command.at);
}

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

/*
 * Limits memory: stalls keep their pieces until they cover RECORDS_MAX records in all. A stall's
 * records are estimated from its length.
 */
static void ration_pieces(struct stalls *stalls, const struct pass_summary *found)
{
	double per_ns = (double)found->records / MAX(found->last - found->first, 1), records = 0;

	VECTOR_EACH(stall, stalls) {
		double more = per_ns * length_of(stall);

		stall->keeps_no_pieces =
			found->records > RECORDS_MAX && records + more > RECORDS_MAX;
		records += stall->keeps_no_pieces ? 0 : more;
	}
}

static bool is_same_stall(const struct stall *a, const struct stall *b)
{
	return a->table == b->table && stall_listed_pid(a) == stall_listed_pid(b) &&
	       a->start == b->start && a->end == b->end &&
	       !cell_compare(&a->detail, &b->detail, COLUMN_TEXT);
}

struct error *findings_explain(const struct results *results, const struct stalls *listed,
			       struct stalls *stalls)
{
	bool is_calm;

	TRY(standouts_choose(results->timeline, false, DEFAULT_FINDINGS, stalls, &is_calm));
	if (is_calm)
		stalls->count = 0;
	VECTOR_EACH(stall, listed) {
		bool is_new = true;

		VECTOR_EACH(other, stalls)
			is_new &= !is_same_stall(stall, other);
		if (is_new)
			*VECTOR_PUSH(stalls) = *stall;
	}
	ration_pieces(stalls, &results->recording->found);
	return explain_stalls(results->timeline, &(struct explain_request){ .keeps_pieces = true },
			      stalls);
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
	word_main_cause_before_advice(stall, spot, &text);
	if (stall->stands_out || stall_missed_deadline(stall)) {
		text_printf(&text, " ");
		word_standing(stall, &text);
		text.count -= text.at[text.count - 1] == ' ';
		text.at[text.count] = '\0';
	}
	if (spot)
		text_printf(&text, " %s", blind_spot_advice(spot));
	return text.at;
}

static struct explained_stall explanation_of(const struct stall *stall)
{
	SCOPED(free) struct shares culprits = shares_by_culprit(stall);
	struct text cause = { 0 };

	if (culprits.count) {
		const struct share *main = culprits.at;
		SCOPED(free) struct shares parts = shares_of_culprit(&stall->shares, &main->piece);
		SCOPED(free)
		char *share = blame_share_text(&main->piece, main->time, length_of(stall));

		text_printf(&cause, "%s", share);
		word_code(&parts, &cause);
	}
	return (struct explained_stall){ sentence_for(stall), cause.at, blames_of(&culprits) };
}

static const struct cell *cell_in(const struct listing *listing, size_t row, const char *column)
{
	for (size_t i = 0; column && i < listing->grid->column_count; i++) {
		if (text_equal(listing->grid->columns[i].name, column))
			return &grid_row(listing->grid, row)[i];
	}
	return NULL;
}

static int32_t pid_in(const struct listing *listing, size_t row)
{
	const struct cell *pid = cell_in(listing, row, "pid");

	return pid && pid->is_number ? (int32_t)pid->number : PID_UNKNOWN;
}

/* Two tables may list one stretch. It then gets the explanation of the section's own, if any. */
static void link_rows(struct listing *listing, const struct section *section,
		      const struct stalls *stalls)
{
	VECTOR_EACH(stretch, &listing->stretches) {
		size_t row = stretch - listing->stretches.at;
		const struct cell *cells = grid_row(listing->grid, row);

		VECTOR_EACH(stall, stalls) {
			const struct cell *detail =
				cell_in(listing, row, stall->table->stall->detail);

			if (stall->shares.count && stall->start == cells[0].number &&
			    stall_length(stall) == cells[1].number &&
			    stall_listed_pid(stall) == pid_in(listing, row) &&
			    (!detail || !cell_compare(detail, &stall->detail, COLUMN_TEXT)) &&
			    (!stretch->stall || text_equal(stall->table->name, section->name)))
				stretch->stall = stall - stalls->at + 1;
		}
	}
}

/*
 * Whether the finding STALL already describes the same event as STRETCH. PID is the stretch's
 * thread, and OTHER is its own explanation or NULL.
 */
static bool covers(const struct stall *stall, const struct highlight *stretch, int32_t pid,
		   const struct stall *other)
{
	int64_t overlap = MIN(stall->end, stretch->start + stretch->amount) -
			  MAX(stall->start, stretch->start);
	SCOPED(free) struct shares main = main_cause(stall);
	SCOPED(free) struct shares others = other ? main_cause(other) : (struct shares){ 0 };

	if (overlap <= stretch->amount / 2 || pid == PID_UNKNOWN || !main.count)
		return false;
	return stall_has_on_path(stall, pid) || pid == stall_listed_pid(stall) ||
	       pid == main.at->piece.culprit.pid ||
	       (others.count && main.at->piece.culprit.pid > 0 &&
		has_same_culprit(&main.at->piece, &others.at->piece));
}

static const struct listing *listing_of(const struct document *document,
					const struct highlight *highlight)
{
	return &document->sections.at[highlight->section].listings.at[highlight->listing];
}

static bool is_repeat(const struct document *document, const struct highlight *highlight,
		      const struct stalls *stalls)
{
	int32_t pid = pid_in(listing_of(document, highlight), 0);

	VECTOR_EACH(stall, stalls) {
		if (stall->stands_out &&
		    covers(stall, highlight, pid,
			   highlight->stall ? &stalls->at[highlight->stall - 1] : NULL))
			return true;
	}
	VECTOR_EACH(later, &document->highlights) {
		if (later > highlight && later->is_stretch && later->start == highlight->start &&
		    later->amount == highlight->amount &&
		    pid_in(listing_of(document, later), 0) == pid)
			return true;
	}
	return false;
}

static void drop_repeats(struct document *document, const struct stalls *stalls)
{
	size_t kept = 0;

	VECTOR_EACH(highlight, &document->highlights) {
		if (highlight->is_stretch)
			highlight->stall = listing_of(document, highlight)->stretches.at->stall;
		if (highlight->is_stretch && is_repeat(document, highlight, stalls))
			highlight_release(highlight);
		else
			document->highlights.at[kept++] = *highlight;
	}
	document->highlights.count = kept;
}

static size_t section_of(const struct document *document, const struct analysis *table)
{
	size_t section = 0;

	while (section + 1 < document->sections.count &&
	       !text_equal(document->sections.at[section].name, table->name))
		section++;
	return section;
}

static struct error *add_finding(struct document *document, const struct findings *findings,
				 const struct results *results, const struct stall *stall)
{
	const struct stall_kind *kind = stall->table->stall;
	struct finding *finding = VECTOR_PUSH(&document->findings);
	struct text subject = { 0 }, command = { 0 };

	if (kind->is_span)
		text_printf(&subject, "%s", stall->detail.text ?: "a span with no name");
	else
		word_thread(&subject, &(struct sched_task){ stall->comm, stall->pid }, false);
	text_printf(&command, "%s", findings->export_command.at);
	command_add_stall(&command, stall, results->recording);
	text_printf(&command, " -o stall-%zu.pftrace", document->findings.count);
	*finding = (struct finding){
		{ xstrdup(standout_reason(stall)), subject.at, QUANTITY_NS, stall_length(stall),
		  .is_stretch = true, .start = stall->start,
		  .section = section_of(document, stall->table),
		  .chart = stall_list_of(stall->table)->chart,
		  .stall = stall - findings->stalls.at + 1, .is_lower_bound = stall->least },
		.command = command.at,
	};
	finding->stretch.label[0] = (char)toupper((unsigned char)finding->stretch.label[0]);
	return findings->has_spans ? steps_add(finding, &findings->stalls, stall, &findings->spans)
				   : NULL;
}

struct error *findings_add(struct document *document, const struct findings *findings,
			   const struct results *results, const struct document_limits *limits)
{
	const struct stalls *stalls = &findings->stalls;

	VECTOR_EACH(stall, stalls) {
		struct explained_stall *explained = VECTOR_PUSH(&document->stalls);

		*explained = explanation_of(stall);
		if (limits->zooms_to_stalls && !stall->keeps_no_pieces)
			TRY(chain_threads_add(explained, results->timeline, stalls, stall));
		if (stall->stands_out)
			TRY(add_finding(document, findings, results, stall));
	}
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(listing, &section->listings)
			link_rows(listing, section, stalls);
	}
	misses_add(&document->misses, &findings->misses);
	if (findings->misses.count) {
		document->misses.section = section_of(document, findings->misses.rows.at->table);
		link_rows(&document->misses.listing,
			  &document->sections.at[document->misses.section], stalls);
	}
	drop_repeats(document, stalls);
	return NULL;
}

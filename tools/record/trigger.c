#include "tools/record/trigger.h"

#include "analyzer/engine/run.h"
#include "analyzer/explain/explain.h"
#include "analyzer/explain/selection.h"
#include "analyzer/explain/wording.h"
#include "analyzer/tally/tally.h"

/* A search reaches back this many periods: enough to recognise a loop, with one to spare. */
#define LEAD_IN_PERIODS 6
#define HANG_DEADLINES 10

static struct error *refuse_word(void *target UNUSED, const char *word)
{
	return error_new("unexpected '%s'", word);
}

static struct error *parse_stall(struct trigger *trigger)
{
	struct stall_choice *choice = &trigger->choice;
	SCOPED(free) struct text tables = tables_with_stalls();
	SCOPED(free) struct flag_groups groups = {};

	TRY(definition_split(trigger->text, &trigger->words));
	choice->table =
		trigger->words.words.count ? analysis_find(trigger->words.words.at[0]) : NULL;
	if (!choice->table || !choice->table->stall)
		return error_new(
			"'%s' is not marker:TEXT or tracing-off, and does not start with a table "
			"of stalls; those are %s",
			trigger->text, tables.at);
	flag_groups_add(&groups, narrowing_flags, choice);
	flag_groups_add_stall_tables(&groups, &choice->settings);

	struct command_line line = { "explain", groups.at, refuse_word };

	TRY(flags_parse(&line, (int)trigger->words.words.count - 1, trigger->words.words.at + 1));
	if (line.wants_help)
		return error_new("'ftally explain --help' describes its options");
	TRY(stall_choice_settle(choice, false));
	trigger->lead_in = trigger_threshold(trigger);
	return candidate_query_create(choice->table, &choice->text, &trigger->query);
}

struct error *trigger_parse(const char *text, struct trigger **ret)
{
	SCOPED(trigger) struct trigger *trigger = NEW(struct trigger);

	stall_choice_init(&trigger->choice);
	/* The other CPUs belong to the workload. */
	trigger->choice.settings.threads = 1;
	trigger->text = text;
	trigger->marker = text_after(text, "marker:");
	trigger->kind = trigger->marker			  ? ON_MARKER
			: text_equal(text, "tracing-off") ? ON_TRACING_OFF
							  : ON_STALL;
	if (trigger->marker && !*trigger->marker)
		return error_new("no text follows 'marker:'");
	if (trigger->kind == ON_STALL)
		TRY(parse_stall(trigger));
	*ret = TAKE(trigger);
	return NULL;
}

void trigger_destroy(struct trigger *trigger)
{
	query_scope_end(&trigger->query);
	stall_choice_scope_end(&trigger->choice);
	definition_scope_end(&trigger->words);
	free(trigger);
}

bool trigger_has_condition(const struct trigger *trigger, const char *key)
{
	VECTOR_EACH(condition, &trigger->choice.where) {
		if (strstr(*condition, key))
			return true;
	}
	return false;
}

static struct error *take_marker(void *context, const struct event *events, size_t count)
{
	int64_t *time = context;

	for (size_t i = 0; i < count && !*time; i++)
		*time = events[i].type == EVENT_MARKER ? events[i].time : 0;
	return NULL;
}

static struct error *search_markers(struct trigger *trigger, struct trace *trace, struct hit *hit)
{
	int64_t time = 0;

	TRY(reader_read(trace->reader, &(struct request){ .wanted = type_set_of(EVENT_MARKER),
							  .needles = { trigger->marker },
							  .threads = 1,
							  .context = &time,
							  .consume = take_marker }));
	if (time)
		*hit = (struct hit){ trigger, time, time };
	return NULL;
}

/* The time at which STALL became too long, or 0. END is that of the recording. */
static int64_t due_time(struct trigger *trigger, const struct stall *stall, int64_t end)
{
	bool has_deadline = trigger_watches_loops(trigger) && !trigger->choice.text.has_longer_than;
	int64_t limit = has_deadline ? stall->deadline : trigger_threshold(trigger);

	if (has_deadline && !limit)
		return 0;
	/*
	 * A thread may take a while to exit after its last cycle. That counts as a hang only after
	 * HANG_DEADLINES deadlines.
	 */
	if (has_deadline && stall->least && stall->end < end &&
	    stall->least / HANG_DEADLINES <= limit) {
		trigger->has_late_exit |= stall->least > limit;
		return 0;
	}
	return (stall->least ?: stall->end - stall->start) > limit ? stall->start + limit : 0;
}

struct stall_search {
	struct trigger *trigger;
	struct results *results;
	struct stall first; /* the stall that became too long first */
	int64_t due;
	int64_t longest_period, longest_deadline;
};

static void stall_search_scope_end(struct stall_search *search)
{
	results_scope_end(&search->results);
}

struct cycle_count {
	int64_t first, last, count;
};

static void note_stall(struct stall_search *search, const struct stall *stall, struct map *loops)
{
	struct trigger *trigger = search->trigger;
	int64_t due = due_time(trigger, stall, recording_end(search->results->recording));

	if (due && (!search->due || due < search->due)) {
		search->first = *stall;
		search->due = due;
	}
	if (!stall->least && stall->end > trigger->searched_until) {
		trigger->seen++;
		trigger->longest = MAX(trigger->longest, stall->end - stall->start);
	}
	if (!trigger_watches_loops(trigger))
		return;

	struct cycle_count *loop = map_insert(loops, MAP_KEY(stall->pid));

	*loop = (struct cycle_count){ loop->first ?: stall->start, stall->start, loop->count + 1 };
	search->longest_deadline = MAX(search->longest_deadline, stall->deadline);
}

static struct error *search_stalls(struct stall_search *search, struct trace *trace,
				   bool wants_timeline)
{
	struct trigger *trigger = search->trigger;
	SCOPED(stretch_reader) struct stretch_reader list = {};
	struct map loops;

	TRY(run_pass((struct pass_plan){ trace, &trigger->choice.settings, &trigger->query, 1,
					 wants_timeline },
		     &search->results));

	const struct tally *tally = search->results->answers->tally;

	/* Nothing has happened in this time that the table takes. */
	if (!tally)
		return NULL;
	map_init(&loops, 1, sizeof(struct cycle_count));
	for (stretch_reader_init(&list, &tally->list, tally->query); list.has_entry;
	     stretch_reader_next(&list)) {
		struct stall stall;

		listed_candidate(trigger->choice.table, &list.entry, &stall);
		note_stall(search, &stall, &loops);
	}
	/* A thread with only one cycle may have a period as long as the whole search. */
	MAP_EACH(struct cycle_count, loop, &loops)
		search->longest_period =
			MAX(search->longest_period,
			    loop->count > 1 ? (loop->last - loop->first) / (loop->count - 1)
					    : recording_end(trace->recording) -
						      recording_start(trace->recording));
	map_deinit(&loops);
	return spill_reader_error(list.bytes);
}

struct error *trigger_search(struct trigger *trigger, struct trace *trace, struct hit *hit)
{
	SCOPED(stall_search) struct stall_search search = { trigger };

	if (trigger->kind == ON_MARKER)
		return search_markers(trigger, trace, hit);
	TRY(search_stalls(&search, trace, false));
	trigger->lead_in = MAX(trigger_threshold(trigger), search.longest_deadline) +
			   LEAD_IN_PERIODS * MIN(search.longest_period, TIME_MAX / 16);
	trigger->sees_loops = search.longest_period;
	trigger->longest_deadline = MAX(trigger->longest_deadline, search.longest_deadline);
	if (search.due)
		*hit = (struct hit){ trigger, search.due, search.first.start, search.first.least };
	return NULL;
}

struct error *hit_explain(const struct hit *hit, struct trace *trace, struct text *text)
{
	static void (*const sentences[])(const struct stall *, struct text *) = { word_headline,
										  word_main_cause,
										  word_standing };
	SCOPED(stall_search) struct stall_search search = { hit->trigger };
	SCOPED(stalls) struct stalls stalls = {};

	TRY(search_stalls(&search, trace, true));
	if (!search.due) {
		text_printf(
			text,
			"A stall from %s s had become too long by %s s. The file does not show it whole.\n",
			seconds_text(hit->start).at, seconds_text(hit->time).at);
		return NULL;
	}
	*VECTOR_PUSH(&stalls) = search.first;
	TRY(explain_stalls(
		search.results->timeline,
		&(struct explain_request){ .assumes_wakers = hit->trigger->choice.assumes_wakers },
		&stalls));
	for (size_t i = 0; i < COUNT_OF(sentences); i++) {
		SCOPED(free) struct text sentence = {};

		sentences[i](stalls.at, &sentence);
		if (!sentence.count)
			continue;
		text_add_escaped(text, sentence.at);
		text_printf(text, "\n");
	}
	return NULL;
}

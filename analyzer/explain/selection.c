#include "analyzer/explain/selection.h"

#include "analyzer/tables/registry.h"
#include "analyzer/tally/tally.h"

enum {
	PID,
	COMM,
	DETAIL,
	SOURCE
};

/* Past the limit on subjects, so many of the other stalls are kept. */
#define WITHOUT_SUBJECT_MAX 16

/* CHOICE, with the table's own conditions if it has none. */
static struct query_text or_usual_where(const struct analysis *table, struct query_text choice)
{
	if (!choice.where_count && table->stall->where) {
		choice.where = table->stall->where;
		while (choice.where[choice.where_count])
			choice.where_count++;
	}
	return choice;
}

struct error *standout_query_create(const struct analysis *table, struct settings *settings,
				    struct query **ret)
{
	const struct stall_kind *kind = table->stall;
	const char *detail = kind->detail ?: kind->deadline;
	SCOPED(free)
	char *keys = xasprintf("pid,comm%s%s%s", detail ? "," : "", detail ?: "",
			       kind->is_span ? ",source" : "");
	struct query_text text = {
		SHAPE_WORST,	       .takes_unfinished = true,     .by = keys,
		.values = kind->value, .worst = WITHOUT_SUBJECT_MAX, .settings = settings
	};

	if (!kind->is_span)
		text = or_usual_where(table, text);
	TRY(query_create(table, &text, ret));
	(*ret)->subject_columns = kind->is_by_thread << COMM | (kind->detail != NULL) << DETAIL;
	(*ret)->is_unasked = true;
	return NULL;
}

/* DETAIL is a third key, or NULL. */
static struct error *chosen_query_create(const struct analysis *table, const char *detail,
					 const struct query_text *choice, struct query **ret)
{
	const struct stall_kind *kind = table->stall;
	SCOPED(free) char *keys = xasprintf("pid,comm%s%s", detail ? "," : "", detail ?: "");
	struct query_text text = {
		.shape = SHAPE_WORST,
		.takes_unfinished = true,
		.by = keys,
		.values = kind->value,
		.where = choice->where,
		.where_count = choice->where_count,
		.worst = choice->worst,
		.has_longer_than = true,
		.longer_than = choice->has_longer_than ? choice->longer_than : 0,
		.settings = choice->settings,
	};

	return query_create(table, &text, ret);
}

struct error *stall_query_create(const struct analysis *table, const struct query_text *choice,
				 struct query **ret)
{
	struct query_text text = or_usual_where(table, *choice);

	return chosen_query_create(table, table->stall->detail, &text, ret);
}

struct error *listed_query_create(const struct analysis *table, const struct query_text *list,
				  struct query **ret)
{
	return chosen_query_create(table, table->stall->detail ?: table->stall->deadline, list,
				   ret);
}

struct error *candidate_query_create(const struct analysis *table, const struct query_text *choice,
				     struct query **ret)
{
	struct query_text text = or_usual_where(table, *choice);

	text.has_longer_than = false;
	text.worst = 1;
	TRY(chosen_query_create(table, table->stall->detail ?: table->stall->deadline, &text, ret));
	(*ret)->lists = LISTS_STRETCHES;
	return NULL;
}

struct error *response_query_create(const struct analysis *table, struct query **ret)
{
	TRY(candidate_query_create(table, &(struct query_text){ 0 }, ret));
	(*ret)->takes_unfinished = false;
	(*ret)->is_unasked = true;
	return NULL;
}

/* A task's name is the subject where that is among the keys already. */
static struct error *list_query_create(const struct analysis *table, const char *subject,
				       struct query_text text, struct query **ret)
{
	bool is_comm = text_equal(subject, "comm");
	SCOPED(free)
	char *keys = xasprintf("pid,comm%s%s%s", is_comm ? "" : ",", is_comm ? "" : subject,
			       table->stall->is_span ? ",source" : "");

	text.shape = SHAPE_WORST;
	text.worst = 1;
	text.by = keys;
	text.values = table->stall->value;
	TRY(query_create(table, &text, ret));
	(*ret)->lists = LISTS_STRETCHES;
	return NULL;
}

struct error *every_stall_query_create(const struct analysis *table,
				       const struct query_text *choice, struct query **ret)
{
	return list_query_create(table, table->metrics->by,
				 table->stall->is_span ? *choice : or_usual_where(table, *choice),
				 ret);
}

/* `rt` would have only the real-time tasks. */
struct error *cpu_time_query_create(const struct query_text *choice, struct query **ret)
{
	SCOPED(free) const char **where = xcalloc(choice->where_count + 1, sizeof(*where));
	struct query_text text = *choice;

	for (size_t i = 0; i < text.where_count; i++)
		where[i] = choice->where[i];
	where[text.where_count++] = "state=running";
	text.where = where;
	text.recorded_only = true;
	TRY(list_query_create(analysis_find("states"), "comm", text, ret));
	(*ret)->lists = LISTS_TIME;
	return NULL;
}

static const char *text_of(key_value key)
{
	return key == KEY_UNKNOWN ? NULL : (const char *)(uintptr_t)key;
}

static void set_stall(struct stall *stall, const struct analysis *table,
		      const struct worst_entry *entry)
{
	memset(stall, 0, sizeof(*stall));
	stall->table = table;
	if (entry->query->key_count > DETAIL && table->stall->detail)
		key_to_cell(&stall->detail, shown_key(entry->query, DETAIL), entry->keys[DETAIL]);
	stall->start = entry->start;
	stall->end = entry->seen_until ?: entry->start + (int64_t)entry->size.low;
	stall->least = entry->seen_until ? (int64_t)entry->size.low : 0;
	stall->pid = entry->keys[PID] > INT32_MAX ? PID_UNKNOWN : (int32_t)entry->keys[PID];
	stall->comm = text_of(entry->keys[COMM]);
	stall->is_async = entry->query->key_count > SOURCE &&
			  text_equal(text_of(entry->keys[SOURCE]), "async");
}

static int64_t deadline_of(const struct analysis *table, const struct worst_entry *entry)
{
	return table->stall->deadline && entry->keys[DETAIL] != KEY_UNKNOWN
		       ? (int64_t)entry->keys[DETAIL]
		       : 0;
}

void listed_candidate(const struct analysis *table, const struct worst_entry *entry,
		      struct stall *ret)
{
	set_stall(ret, table, entry);
	ret->deadline = deadline_of(table, entry);
}

const char *listed_stall(const struct analysis *table, const struct worst_entry *entry,
			 struct stall *ret)
{
	set_stall(ret, table, entry);
	ret->is_cpu_time = entry->query->lists == LISTS_TIME;
	ret->table = ret->is_cpu_time ? NULL : table;
	return entry->query->key_count > DETAIL ? ret->detail.text : ret->comm;
}

void stalls_add(struct stalls *stalls, const struct tally *tally)
{
	/* The query's analysis may be a copy, which does not outlive it. */
	const struct analysis *table = analysis_find(tally->query->analysis->name);
	struct map earlier;

	map_init(&earlier, 3, 0);
	VECTOR_EACH(stall, stalls)
		map_insert(&earlier, MAP_KEY(stall->pid, stall->start, stall->end));
	VECTOR_EACH(entry, &tally->worst) {
		struct stall stall;

		set_stall(&stall, table, entry);
		if (entry->usual)
			stall.usual = *entry->usual;
		/* A loop may just have ended, and only a search for findings looks into that. */
		if (tally->query->key_count > DETAIL &&
		    (tally->query->subject_columns || !stall.least))
			stall.deadline = deadline_of(table, entry);
		if (!map_find(&earlier, MAP_KEY(stall.pid, stall.start, stall.end)))
			*VECTOR_PUSH(stalls) = stall;
	}
	map_deinit(&earlier);
}

struct error *stalls_add_all(struct stalls *stalls, const struct tally *tally)
{
	if (tally->worst.count == WORST_MAX)
		return error_new("the stalls pass the limit of %d; raise --longer-than",
				 WORST_MAX - 1);
	stalls_add(stalls, tally);
	return NULL;
}

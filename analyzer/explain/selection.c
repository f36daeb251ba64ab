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

struct error *standout_query_create(const struct analysis *table, struct settings *settings,
				    struct query **ret)
{
	const struct stall_kind *kind = table->stall;
	const char *detail = kind->detail ?: kind->deadline;
	SCOPED(free)
	char *keys = xasprintf("pid,comm%s%s%s", detail ? "," : "", detail ?: "",
			       kind->is_span ? ",source" : "");
	struct query_text text = { SHAPE_WORST,		 .takes_unfinished = true,
				   .by = keys,		 .values = kind->value,
				   .where = kind->where, .worst = WITHOUT_SUBJECT_MAX,
				   .settings = settings };

	while (!kind->is_span && kind->where && kind->where[text.where_count])
		text.where_count++;
	TRY(query_create(table, &text, ret));
	(*ret)->subject_columns = kind->is_by_thread << COMM | (kind->detail != NULL) << DETAIL;
	(*ret)->is_unasked = true;
	return NULL;
}

struct error *stall_query_create(const struct analysis *table, const struct query_text *choice,
				 struct query **ret)
{
	const struct stall_kind *kind = table->stall;
	SCOPED(free)
	char *keys = xasprintf("pid,comm%s%s", kind->detail ? "," : "", kind->detail ?: "");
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

	if (!text.where_count && kind->where) {
		text.where = kind->where;
		while (kind->where[text.where_count])
			text.where_count++;
	}
	return query_create(table, &text, ret);
}

static const char *text_of(key_value key)
{
	return key == KEY_UNKNOWN ? NULL : (const char *)(uintptr_t)key;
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
		struct stall stall = {
			.table = table,
			.detail = table->stall->detail ? key_cell(shown_key(tally->query, DETAIL),
								  entry->keys[DETAIL])
						       : cell_text(NULL),
			.start = entry->start,
			.end = entry->seen_until ?: entry->start + (int64_t)entry->size.low,
			.least = entry->seen_until ? (int64_t)entry->size.low : 0,
			.pid = entry->keys[PID] > INT32_MAX ? PID_UNKNOWN
							    : (int32_t)entry->keys[PID],
			.comm = text_of(entry->keys[COMM]),
		};

		if (tally->query->subject_columns) {
			stall.usual = entry->usual ? *entry->usual : stall.usual;
			stall.deadline =
				table->stall->deadline && entry->keys[DETAIL] != KEY_UNKNOWN
					? (int64_t)entry->keys[DETAIL]
					: 0;
			stall.is_async = table->stall->is_span &&
					 text_equal(text_of(entry->keys[SOURCE]), "async");
		}
		if (!map_find(&earlier, MAP_KEY(stall.pid, stall.start, stall.end)))
			*VECTOR_PUSH(stalls) = stall;
	}
	map_deinit(&earlier);
}

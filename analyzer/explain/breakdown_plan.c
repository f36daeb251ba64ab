#include "analyzer/explain/breakdown_plan.h"

#include "analyzer/explain/selection.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/filter.h"

static struct error *add_query(struct breakdown_plan *plan, const char *name)
{
	const struct breakdown_request *request = &plan->request;
	struct split_kind kind;
	struct query *query;

	if (!split_kind_find(name, &kind) ||
	    (request->kind ? !text_equal(request->kind, name) : !kind.rank))
		return NULL;
	TRY(text_equal(name, CPU_TIME_SPLIT)
		    ? cpu_time_query_create(&request->choice, &query)
		    : every_stall_query_create(kind.table, &request->choice, &query));
	query->is_unasked = !request->choice.where_count;
	*VECTOR_PUSH(&plan->queries) = query;
	*VECTOR_PUSH(&plan->kinds) = kind;
	return NULL;
}

struct error *breakdown_plan_init(struct breakdown_plan *plan,
				  const struct breakdown_request *request)
{
	plan->request = *request;
	for (const struct analysis *const *table = analyses; *table; table++)
		TRY(add_query(plan, (*table)->name));
	return add_query(plan, WAITS_SPLIT);
}

void breakdown_plan_scope_end(struct breakdown_plan *plan)
{
	VECTOR_EACH(query, &plan->queries)
		query_destroy(*query);
	free(plan->queries.at);
	free(plan->kinds.at);
}

struct error *split_narrow(struct split *split, const struct query *query, size_t count)
{
	/* See list_query_create(). */
	unsigned int key = query->keys[MIN(query->key_count - 1, 2)];
	struct filter filter;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (query->conditions.at[i].key != key)
			return error_new("--where can choose only by %s in it",
					 query_key(query, key)->name);
	}
	if (!split)
		return NULL;
	filter_init(&filter, query);
	VECTOR_EACH(subject, &split->subjects) {
		if (filter_judge(&filter, key, key_text(subject->name)))
			split->subjects.at[kept++] = *subject;
		else
			free(subject->parts.at);
	}
	split->subjects.count = kept;
	filter_deinit(&filter);
	return NULL;
}

#include "analyzer/engine/many_traces.h"

#include "util/prefetch.h"

struct outcome {
	const char *path;
	struct results *results;
	struct error *error;
};

struct many_traces {
	const char *const *paths;
	size_t path_count, claimed, handed;
	struct query *const *queries;
	size_t query_count;
	struct settings each; /* a shallow copy, with each run's share of the threads */
	void (*progress)(uint64_t done, uint64_t total);
	struct prefetch *prefetch;
};

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct many_traces *many = context;

	if (many->claimed == many->path_count)
		return false;
	((struct outcome *)slot)->path = many->paths[many->claimed++];
	return true;
}

static void prepare(void *context, unsigned int thread UNUSED, void *slot)
{
	struct many_traces *many = context;
	struct outcome *outcome = slot;

	outcome->error = run_trace(outcome->path, &many->each, many->queries, many->query_count,
				   &outcome->results);
}

static void release(void *slot)
{
	struct outcome *outcome = slot;

	if (outcome->results)
		results_destroy(outcome->results);
	error_destroy(outcome->error);
}

struct many_traces *many_traces_create(const char *const *paths, size_t path_count,
				       const struct settings *settings,
				       struct query *const *queries, size_t query_count)
{
	struct many_traces *many = NEW(struct many_traces);
	unsigned int at_once = MAX(MIN(settings->threads, path_count), 1);

	*many = (struct many_traces){ paths, path_count, .queries = queries,
				      .query_count = query_count, .each = *settings };
	many->each.threads = settings->threads / at_once;
	/* Progress is for the calling thread to show, so with several traces it goes by their
	 * count. */
	if (path_count > 1)
		many->progress = TAKE(many->each.progress);
	many->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = many,
		.lanes = 1,
		.depth = 2 * at_once,
		.slot_size = sizeof(struct outcome),
		.threads = at_once,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return many;
}

void many_traces_destroy(struct many_traces *many)
{
	prefetch_destroy(many->prefetch);
	free(many);
}

struct error *many_traces_next(struct many_traces *many, struct results **ret)
{
	if (many->progress)
		many->progress(many->handed++, many->path_count);

	struct outcome *outcome = prefetch_next(many->prefetch, 0);

	*ret = TAKE(outcome->results);
	return TAKE(outcome->error);
}

#include "analyzer/fleet.h"

#include "util/prefetch.h"

struct outcome {
	const char *path;
	struct run *run;
	struct error *error;
};

struct fleet {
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
	struct fleet *fleet = context;

	if (fleet->claimed == fleet->path_count)
		return false;
	((struct outcome *)slot)->path = fleet->paths[fleet->claimed++];
	return true;
}

static void prepare(void *context, unsigned int thread UNUSED, void *slot)
{
	struct fleet *fleet = context;
	struct outcome *outcome = slot;

	outcome->error = run_trace(outcome->path, &fleet->each, fleet->queries, fleet->query_count,
				   &outcome->run);
}

static void release(void *slot)
{
	struct outcome *outcome = slot;

	if (outcome->run)
		run_destroy(outcome->run);
	error_destroy(outcome->error);
}

struct fleet *fleet_create(const char *const *paths, size_t path_count,
			   const struct settings *settings, struct query *const *queries,
			   size_t query_count)
{
	struct fleet *fleet = NEW(struct fleet);
	unsigned int at_once = MAX(MIN(settings->threads, path_count), 1);

	*fleet = (struct fleet){ paths, path_count, .queries = queries, .query_count = query_count,
				 .each = *settings };
	fleet->each.threads = settings->threads / at_once;
	/* Progress is for the calling thread to show, so with several traces it goes by their
	 * count. */
	if (path_count > 1)
		fleet->progress = TAKE(fleet->each.progress);
	fleet->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = fleet,
		.lanes = 1,
		.depth = 2 * at_once,
		.slot_size = sizeof(struct outcome),
		.threads = at_once,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return fleet;
}

void fleet_destroy(struct fleet *fleet)
{
	prefetch_destroy(fleet->prefetch);
	free(fleet);
}

struct error *fleet_next(struct fleet *fleet, struct run **ret)
{
	if (fleet->progress)
		fleet->progress(fleet->handed++, fleet->path_count);

	struct outcome *outcome = prefetch_next(fleet->prefetch, 0);

	*ret = TAKE(outcome->run);
	return TAKE(outcome->error);
}

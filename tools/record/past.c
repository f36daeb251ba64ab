#include "tools/record/past.h"

#include "tools/record/cgroups.h"
#include "util/number.h"

/*
 * Checkpoints are a fifth of --last apart, but at most 1 s, unless that makes more than 16. One is
 * also made for each eighth of --max-size.
 */
#define STEPS_OF_SHORT 5
#define STEPS_OF_LONG 16
#define STEPS_OF_SIZE 8

static void drop_first(struct past *past)
{
	free(past->checkpoints.at[0].cgroups);
	memmove(past->checkpoints.at, past->checkpoints.at + 1,
		--past->checkpoints.count * sizeof(*past->checkpoints.at));
}

void past_clear(struct past *past)
{
	while (past->checkpoints.count)
		drop_first(past);
	drain_forget(past->drain, INT64_MAX);
}

void past_deinit(struct past *past)
{
	while (past->checkpoints.count)
		drop_first(past);
	free(past->checkpoints.at);
	free(past->cgroups_before);
}

bool past_needs_checkpoint(const struct past *past, int64_t now)
{
	const struct checkpoint *last = &past->checkpoints.at[past->checkpoints.count - 1];
	int64_t step =
		MAX(MIN(past->length / STEPS_OF_SHORT, NS_PER_S), past->length / STEPS_OF_LONG);

	return past->length &&
	       (now - (last->time ?: past->began) >= step ||
		past->drain->packed - last->packed > past->max_size / STEPS_OF_SIZE);
}

void past_prepare_checkpoint(struct past *past)
{
	if (past->cgroup_root)
		past->cgroups_before = cgroups_list(past->cgroup_root);
}

uint64_t past_commit_overruns(const struct past *past)
{
	uint64_t count = 0;

	VECTOR_EACH(stream, &past->drain->streams)
		count += tracing_statistic(stream->instance, stream->cpu, "commit overrun");
	return count;
}

void past_add_checkpoint(struct past *past, int64_t time)
{
	SCOPED(free) char *before = TAKE(past->cgroups_before);

	*VECTOR_PUSH(&past->checkpoints) = (struct checkpoint){
		time, before ? cgroups_list_unmoved(past->cgroup_root, before) : NULL,
		past->drain->packed, past_commit_overruns(past)
	};
}

static uint64_t held_size(const struct past *past)
{
	uint64_t size = past->drain->packed - past->drain->dropped;

	VECTOR_EACH(checkpoint, &past->checkpoints)
		size += strlen(checkpoint->cgroups ?: "");
	return size;
}

void past_trim(struct past *past, int64_t needed_at, int64_t now)
{
	while (past->checkpoints.count > 1) {
		int64_t next = past->checkpoints.at[1].time;
		bool is_needed = next > needed_at - past->length;

		if (is_needed && held_size(past) <= past->max_size)
			return;
		if (is_needed)
			past->shortest = MIN(past->shortest ?: INT64_MAX, MAX(now - next, 1));
		drop_first(past);
		drain_forget(past->drain, next);
	}
}

const struct checkpoint *past_checkpoint_for(const struct past *past, int64_t time)
{
	return past->checkpoints.at + COUNT_BEFORE(past->checkpoints.at + 1,
						   past->checkpoints.count - 1, item->time <= time);
}

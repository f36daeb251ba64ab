#include "analyzer/spans/open_begins.h"

#define GROUP_KEY(group, id) \
	MAP_KEY(group, (id)->values[0], (id)->values[1], (id)->values[2], (id)->values[3])

void open_begins_init(struct open_begins *begins, size_t key_count)
{
	map_init(&begins->latest, 1 + MATCHED_FIELDS_MAX, sizeof(struct open_begin *));
	begins->key_count = key_count;
}

static enum begin_group kind_of(uint64_t group)
{
	return group >> 48;
}

void open_begins_each(const struct open_begins *begins,
		      void (*visit)(void *owner, struct open_begin *begin), void *owner)
{
	MAP_EACH(struct open_begin *, latest, &begins->latest) {
		if (kind_of(*map_key(&begins->latest, latest)) != OF_ANYONE)
			continue;
		for (struct open_begin *begin = *latest, *earlier; begin; begin = earlier) {
			earlier = begin->links[OF_ANYONE].earlier;
			visit(owner, begin);
		}
	}
}

static void free_begin(void *owner UNUSED, struct open_begin *begin)
{
	free(begin);
}

void open_begins_deinit(struct open_begins *begins)
{
	open_begins_each(begins, free_begin, NULL);
	map_deinit(&begins->latest);
}

static uint64_t group_of(enum begin_group kind, const struct span_id *id, const struct event *event)
{
	/* A task that is not known goes by its CPU, as the idle task does. */
	uint64_t task = event->pid < 0 ? 2ULL << 32 | event->cpu : task_identity(event);
	uint64_t member = kind == OF_ITS_TASK ? task : kind == OF_ITS_CPU ? event->cpu : 0;

	return (uint64_t)kind << 48 | (uint64_t)id->pair << 40 | member;
}

static struct open_begin *take_latest(struct open_begins *begins, enum begin_group of,
				      const struct span_id *id, const struct event *event)
{
	struct open_begin **latest =
		map_find(&begins->latest, GROUP_KEY(group_of(of, id, event), id));
	struct open_begin *begin = latest ? *latest : NULL;

	for (int kind = 0; begin && kind < BEGIN_GROUPS; kind++) {
		const struct begin_link *link = &begin->links[kind];

		if (link->earlier)
			link->earlier->links[kind].later = link->later;
		if (link->later) {
			link->later->links[kind].earlier = link->earlier;
			continue;
		}
		latest = map_insert(&begins->latest, GROUP_KEY(link->group, id));
		*latest = link->earlier;
		if (!*latest)
			map_remove(&begins->latest, latest);
	}
	begins->count -= begin != NULL;
	return begin;
}

struct open_begin *open_begins_add(struct open_begins *begins, const struct span_id *id,
				   const struct event *event, bool *replaced)
{
	struct open_begin *begin = take_latest(begins, OF_ITS_TASK, id, event);

	*replaced = begin;
	begin = begin ?: xrealloc(NULL, 1, sizeof(*begin) + begins->key_count * sizeof(key_value));
	for (int kind = 0; kind < BEGIN_GROUPS; kind++) {
		uint64_t group = group_of(kind, id, event);
		struct open_begin **latest = map_insert(&begins->latest, GROUP_KEY(group, id));

		begin->links[kind] = (struct begin_link){ group, *latest };
		if (*latest)
			(*latest)->links[kind].later = begin;
		*latest = begin;
	}
	begins->count++;
	return begin;
}

struct open_begin *open_begins_take(struct open_begins *begins, const struct span_id *id,
				    const struct event *event)
{
	struct open_begin *begin = NULL;

	for (int kind = 0; !begin && kind < BEGIN_GROUPS; kind++)
		begin = take_latest(begins, kind, id, event);
	return begin;
}

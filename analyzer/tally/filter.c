#include "analyzer/tally/filter.h"

#include "util/text.h"

void filter_init(struct filter *filter, const struct query *query)
{
	filter->query = query;
	filter->matched = xcalloc(query->conditions.count, sizeof(bool));
	map_init(&filter->descendants, 2, 0);
}

void filter_deinit(struct filter *filter)
{
	free(filter->matched);
	map_deinit(&filter->descendants);
}

static bool matches(const struct filter *filter, size_t index, key_value value)
{
	const struct condition *condition = &filter->query->conditions.at[index];

	return condition_matches(condition, query_key(filter->query, condition->key), value) ||
	       (filter->descendants.count && map_find(&filter->descendants, MAP_KEY(index, value)));
}

bool filter_keeps(struct filter *filter, const key_value *keys, key_mask applies)
{
	key_mask asked = 0, met = 0;
	bool dropped = false;

	for (size_t i = 0; i < filter->query->conditions.count; i++) {
		const struct condition *condition = &filter->query->conditions.at[i];
		key_mask key = KEY_BIT(condition->key);

		if (!(applies & key))
			continue;

		bool match = matches(filter, i, keys[condition->key]);

		filter->matched[i] |= match;
		if (condition->negated) {
			dropped |= match;
		} else if (condition->is_bound) {
			dropped |= !match;
		} else {
			asked |= key;
			met |= match ? key : 0;
		}
	}
	return !dropped && met == asked;
}

void filter_follow_fork(struct filter *filter, int32_t parent, int32_t child)
{
	const struct query *query = filter->query;

	for (size_t i = 0; i < query->conditions.count && pid_is_possible(child); i++) {
		if (!text_equal(query->conditions.at[i].name, "pid"))
			continue;

		void *earlier = map_find(&filter->descendants, MAP_KEY(i, child));

		/* Pids are used again, and the new owner may be no relative. */
		if (matches(filter, i, key_pid(parent)))
			map_insert(&filter->descendants, MAP_KEY(i, child));
		else if (earlier)
			map_remove(&filter->descendants, earlier);
	}
}

void filter_report(const struct filter *filter, struct notes *warnings)
{
	const struct query *query = filter->query;

	for (size_t i = 0; i < query->conditions.count; i++) {
		const struct condition *condition = &query->conditions.at[i];

		if (!filter->matched[i] && !condition->negated)
			notes_add(warnings, "%s: nothing matches --where %s%s%s",
				  query->analysis->name, condition->name, condition->sign,
				  condition->match);
	}
}

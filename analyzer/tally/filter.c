#include "analyzer/tally/filter.h"

#include "util/text.h"

void filter_init(struct filter *filter, const struct query *query)
{
	key_mask keys = 0;

	*filter = (struct filter){ query };
	VECTOR_EACH(condition, &query->conditions) {
		if (!(keys & KEY_BIT(condition->key)))
			*VECTOR_PUSH(&filter->keys) = (struct filtered_key){ condition->key };
		keys |= KEY_BIT(condition->key);
	}
	filter->matched = xcalloc(query->conditions.count, sizeof(bool));
	map_init(&filter->descendants, 2, 0);
}

void filter_deinit(struct filter *filter)
{
	free(filter->keys.at);
	free(filter->matched);
	map_deinit(&filter->descendants);
}

static bool matches(const struct filter *filter, size_t index, key_value value)
{
	const struct condition *condition = &filter->query->conditions.at[index];

	return condition_matches(condition, query_key(filter->query, condition->key), value) ||
	       (filter->descendants.count && map_find(&filter->descendants, MAP_KEY(index, value)));
}

bool filter_judge(struct filter *filter, unsigned int key, key_value value)
{
	bool is_dropped = false, has_choices = false, is_chosen = false;

	for (size_t i = 0; i < filter->query->conditions.count; i++) {
		const struct condition *condition = &filter->query->conditions.at[i];

		if (condition->key != key)
			continue;

		bool match = matches(filter, i, value);

		filter->matched[i] |= match;
		if (condition->negated) {
			is_dropped |= match;
		} else if (condition->is_bound) {
			is_dropped |= !match;
		} else {
			has_choices = true;
			is_chosen |= match;
		}
	}
	return !is_dropped && is_chosen == has_choices;
}

static bool is_unmatched(const struct filter *filter, size_t index)
{
	return !filter->matched[index] && !filter->query->conditions.at[index].negated;
}

bool filter_has_matched(const struct filter *filter)
{
	for (size_t i = 0; i < filter->query->conditions.count; i++) {
		if (is_unmatched(filter, i))
			return false;
	}
	return true;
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
	VECTOR_EACH(key, &filter->keys)
		memo_forget(&key->verdicts, key_pid(child));
}

void filter_report(const struct filter *filter, struct notes *warnings)
{
	const struct query *query = filter->query;

	for (size_t i = 0; i < query->conditions.count; i++) {
		const struct condition *condition = &query->conditions.at[i];

		if (is_unmatched(filter, i))
			notes_add(warnings, "%s: nothing matches --where %s%s%s",
				  query->analysis->name, condition->name, condition->sign,
				  condition->match);
	}
}

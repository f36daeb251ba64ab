#include "analyzer/tally/query.h"

#include "util/text.h"

/* The next item of a list with commas, without the spaces around it; NULL after the last. */
static char *next_item(char **rest)
{
	char *item = strsep(rest, ",");

	if (!item)
		return NULL;
	item += strspn(item, " ");
	for (size_t length = strlen(item); length && item[length - 1] == ' '; length--)
		item[length - 1] = '\0';
	return item;
}

static struct error *find_key(struct query *query, const char *name, unsigned int *ret)
{
	const struct analysis *analysis = query->analysis;
	SCOPED(free) struct text valid = { 0 };

	for (*ret = 0; analysis->keys[*ret].name; ++*ret) {
		if (text_equal(analysis->keys[*ret].name, name))
			return NULL;
		text_list(&valid, "%s", analysis->keys[*ret].name);
	}
	if (query->fields)
		return field_columns_add_key(query->fields, name);
	if (analysis->fields_flag)
		text_printf(&valid, "; with %s, an event's fields are keys too",
			    analysis->fields_flag);
	return error_new("%s has no key '%s'; its keys are %s", analysis->name, name, valid.at);
}

static struct error *parse_keys(struct query *query, const char *list)
{
	SCOPED(free) char *copy = xstrdup(list);
	key_mask seen = 0;

	for (char *rest = copy, *name; !text_equal(list, "none") && (name = next_item(&rest));) {
		unsigned int key;

		if (text_equal(name, "trace")) {
			query->by_trace = true;
			continue;
		}
		TRY(find_key(query, name, &key));
		if (seen & KEY_BIT(key))
			return error_new("the key '%s' is there twice", name);
		if (query->key_count == KEYS_MAX)
			return error_new("the limit is %d keys", KEYS_MAX);
		seen |= KEY_BIT(key);
		query->keys[query->key_count++] = key;
	}
	return NULL;
}

static struct error *parse_condition(struct query *query, const char *text)
{
	struct condition *condition = VECTOR_REACH(&query->conditions, query->conditions.count);

	TRY(condition_split(condition, text));
	if (text_equal(condition->name, "trace"))
		return error_new("choose traces by naming them as arguments");
	TRY(find_key(query, condition->name, &condition->key));
	if (condition->is_bound && query->fields)
		TRY(field_columns_need_number(query->fields, condition->key));
	return condition_read_match(condition, query_key(query, condition->key));
}

/* A name that the table does not know, and that ends like "_sum", is the value of a field. */
static struct error *find_value(struct query *query, const char *name, struct value *ret)
{
	SCOPED(error) struct error *unknown = value_parse(query->analysis, name, ret);
	size_t length = value_sampled_field(name);

	if (!query->analysis->takes_field_values)
		return TAKE(unknown);
	/* Such a table's own values have no histogram, so there "count" is the field. */
	if (!unknown && query->shape != SHAPE_HISTOGRAM)
		return NULL;
	/* A worst list and a histogram are of the samples themselves, so they take the bare name.
	 */
	bool is_bare = query->shape == SHAPE_HISTOGRAM || (query->shape == SHAPE_WORST && !length);

	if (!length && !is_bare)
		return TAKE(unknown);

	SCOPED(free) char *typed = xasprintf("%s%s", unknown ? "" : "field.", name);
	SCOPED(free) char *field = is_bare ? xstrdup(typed) : xstrndup(typed, length);
	SCOPED(free) char *whole = xasprintf("%s%s", typed, is_bare ? "_max" : "");

	TRY(field_columns_add_measure(query->fields, field));
	TRY(value_parse(query->analysis, whole, ret));
	ret->name[strlen(typed)] = '\0';
	return NULL;
}

/* Of the default values, those that do not go with the keys are left out. */
static struct error *parse_values(struct query *query, const char *typed)
{
	const struct analysis *analysis = query->analysis;
	SCOPED(free) char *copy = xstrdup(typed ?: analysis->default_values);

	for (char *rest = copy, *name; (name = next_item(&rest));) {
		struct value value;

		TRY(find_value(query, name, &value));

		key_mask clash =
			analysis->measures[value.measure].lacks_keys & query_used_keys(query);

		if (clash && typed)
			return error_new("%s does not go with the key %s", name,
					 analysis->keys[__builtin_ctz(clash)].name);
		for (size_t i = 0; i < query->value_count; i++) {
			if (text_equal(query->values[i].name, value.name))
				return error_new("the value '%s' is there twice", name);
		}
		if (query->value_count == VALUES_MAX)
			return error_new("the limit is %d values", VALUES_MAX);
		if (!clash)
			query->values[query->value_count++] = value;
	}
	return NULL;
}

static struct error *parse_sort(struct query *query, const char *name)
{
	SCOPED(free) struct text valid = { 0 };
	struct value value;
	SCOPED(error) struct error *no_value = value_parse(query->analysis, name, &value);

	for (size_t i = 0; i < query->key_count + query->value_count; i++) {
		bool is_key = i < query->key_count;
		const char *column = is_key ? query_key(query, query->keys[i])->name
					    : query->values[i - query->key_count].name;

		if (text_equal(column, is_key || no_value ? name : value.name)) {
			query->sort_column = i;
			return NULL;
		}
		text_list(&valid, "%s", column);
	}
	return error_new("the table has no column '%s' to sort by; it has %s", name, valid.at);
}

/* A worst list is of the first stretch among the values, and shows all keys that it has. */
static struct error *settle_worst(struct query *query, bool has_keys)
{
	const struct analysis *analysis = query->analysis;

	for (size_t i = 0; i < query->value_count; i++) {
		const struct measure *measure = &analysis->measures[query->values[i].measure];

		if (measure->type != MEASURE_STRETCH && measure->type != MEASURE_SAMPLE)
			continue;
		query->values[0] = query->values[i];
		query->value_count = 1;
		for (unsigned int key = 0;
		     !has_keys && analysis->keys[key].name && query->key_count < KEYS_MAX; key++) {
			if (!(measure->lacks_keys & KEY_BIT(key)) && !analysis->keys[key].is_costly)
				query->keys[query->key_count++] = key;
		}
		return NULL;
	}
	if (analysis->takes_field_values)
		return error_new("name the field to rank by, as in --values FIELD_max");
	return error_new("none of the values is a stretch of time");
}

static struct error *settle_histogram(struct query *query, const char *name)
{
	SCOPED(free) struct text valid = { 0 };
	struct value value;
	SCOPED(error) struct error *no_value = value_parse(query->analysis, name, &value);

	if (query->analysis->takes_field_values)
		return parse_values(query, name);
	for (const struct measure *measure = query->analysis->measures; measure->name; measure++) {
		if (measure->type != MEASURE_STRETCH && !measure->has_sizes)
			continue;
		if (!no_value && text_equal(value.name, measure->name))
			return parse_values(query, name);
		text_list(&valid, "%s", measure->name);
	}
	return error_new("%s has no histogram of '%s'; it has %s", query->analysis->name, name,
			 valid.at ?: "none");
}

/* WIDTH is a duration, or a plain number for a histogram of anything else. */
static struct error *parse_bin(struct query *query, const char *width)
{
	if (!column_is_time(query->values->type))
		return number_parse(width, 1, TIME_MAX, &query->bin_width);
	TRY(duration_parse(width, &query->bin_width));
	return query->bin_width ? NULL : error_new("a bin cannot be of no width");
}

/* Where no default value is a stretch, a worst list is of the first measure that is one. */
static const char *default_for_worst(const struct analysis *analysis)
{
	SCOPED(free) char *defaults = xstrdup(analysis->default_values);
	const struct measure *measure = analysis->measures;
	struct value value;

	for (char *rest = defaults, *name; (name = next_item(&rest));) {
		SCOPED(error) struct error *error = value_parse(analysis, name, &value);

		if (!error && analysis->measures[value.measure].type == MEASURE_STRETCH)
			return NULL;
	}
	while (measure->name && measure->type != MEASURE_STRETCH)
		measure++;
	return measure->name;
}

static struct error *settle_values(struct query *query, const struct query_text *text)
{
	if (text->shape == SHAPE_HISTOGRAM) {
		TRY(error_wrap(settle_histogram(query, text->histogram), "--histogram"));
		return text->bin ? error_wrap(parse_bin(query, text->bin), "--bin") : NULL;
	}

	const char *fallback =
		text->shape == SHAPE_WORST ? default_for_worst(query->analysis) : NULL;

	TRY(error_wrap(parse_values(query, text->values ?: fallback), "--values"));
	if (text->shape == SHAPE_WORST)
		return error_wrap(
			settle_worst(query, query->key_count || (text->by && !query->by_trace)),
			"--worst");
	if ((text->wide || text->classic || text->one_value) && !text->values)
		query->value_count = 1;
	query->sort_column = query->key_count;
	return NULL;
}

/* Whether NAME is COLUMN with a unit of time, as "start_ns" is for "start". */
static bool heads_time(const char *name, const char *column)
{
	return is_time_unit_suffix(text_after(name, column));
}

static bool heads_other_column(const struct query *query, const char *name)
{
	if (query->shape == SHAPE_HISTOGRAM)
		return text_equal(name, "from") || text_equal(name, "below") ||
		       text_equal(name, "count");
	if (query->shape == SHAPE_WORST)
		return heads_time(name, "start") || heads_time(name, "duration") ||
		       (query->values->is_signed && text_equal(name, query->values->name));
	for (const struct value *value = query->values; value < query->values + query->value_count;
	     value++) {
		if (column_is_time(value->type) ? heads_time(name, value->name)
						: text_equal(name, value->name))
			return true;
	}
	return heads_time(name, "start") || heads_time(name, "length") || heads_time(name, "lost");
}

/* A program that reads columns by name would lose one of two that have the same, as in JSON. */
static void tell_fields_from_columns(struct query *query)
{
	struct field_columns *fields = query->fields;

	for (size_t i = 0; fields && i < fields->analysis.field_use_count; i++) {
		struct field_use *use = &fields->uses[i];

		if (use->is_measure || !heads_other_column(query, use->typed))
			continue;

		SCOPED(free) char *typed = use->typed;

		fields->keys[use->index].name = use->typed = xasprintf("field.%s", typed);
	}
}

static const char *default_keys(const struct analysis *analysis, const struct query_text *text)
{
	if (text->shape == SHAPE_WORST || text->shape == SHAPE_HISTOGRAM)
		return "none";
	return text->wide || text->classic ? analysis->wide_key : analysis->default_keys;
}

static bool has_only_points(const struct query *query)
{
	for (size_t i = 0; i < query->value_count; i++) {
		enum measure_type type = query->analysis->measures[query->values[i].measure].type;

		if (type != MEASURE_POINT && type != MEASURE_SAMPLE)
			return false;
	}
	return true;
}

struct error *query_create(const struct analysis *analysis, const struct query_text *text,
			   struct query **ret)
{
	SCOPED(query) struct query *query = NEW(struct query);
	struct field_columns *fields = field_columns_create(analysis, text->settings);

	analysis = fields ? &fields->analysis : analysis;
	*query = (struct query){
		.analysis = analysis,
		.fields = fields,
		.shape = text->shape,
		.wide = text->wide,
		.classic = text->classic,
		.relative = text->relative,
		.recorded_only = text->recorded_only,
		.takes_unfinished = text->takes_unfinished,
		.longer_than = text->has_longer_than ? text->longer_than : -1,
		.worst = text->worst,
	};
	TRY(error_wrap(parse_keys(query, text->by ?: default_keys(analysis, text)), "--by"));
	for (size_t i = 0; i < text->where_count; i++)
		TRY(error_wrap(parse_condition(query, text->where[i]), "--where"));
	TRY(settle_values(query, text));
	tell_fields_from_columns(query);
	if (text->sort && text->shape != SHAPE_WORST && text->shape != SHAPE_HISTOGRAM)
		TRY(error_wrap(parse_sort(query, text->sort), "--sort"));
	if (text->has_longer_than && has_only_points(query))
		return error_new("--longer-than: none of the values is a stretch of time");
	*ret = TAKE(query);
	return NULL;
}

bool query_add_unfinished(struct query *query, size_t index)
{
	struct value value = query->values[index];
	const struct measure *measure = &query->analysis->measures[value.measure];
	bool is_length = value.statistic == STAT_MAX || value.statistic == STAT_PERCENTILE ||
			 value.statistic == STAT_MEAN;

	if (measure->type == MEASURE_STRETCH ? !is_length : !measure->counts_stretches)
		return false;
	query->takes_unfinished = true;
	value.scope = WITH_UNFINISHED;
	query->values[query->value_count++] = value;
	value.scope = LONGEST_UNFINISHED;
	value.statistic = STAT_MAX;
	query->values[query->value_count++] = value;
	return true;
}

void query_destroy(struct query *query)
{
	VECTOR_EACH(condition, &query->conditions)
		condition_deinit(condition);
	if (query->fields)
		field_columns_destroy(query->fields);
	free(query->conditions.at);
	free(query);
}

key_mask query_used_keys(const struct query *query)
{
	key_mask used = 0;

	for (size_t i = 0; i < query->key_count; i++)
		used |= KEY_BIT(query->keys[i]);
	VECTOR_EACH(condition, &query->conditions)
		used |= KEY_BIT(condition->key);
	return used;
}

key_mask query_needed_keys(const struct query *query)
{
	key_mask needed = query_used_keys(query);

	for (size_t i = 0; i < query->value_count; i++)
		needed |= query->analysis->measures[query->values[i].measure].implied_keys;
	return needed;
}

#include "analyzer/explain/breakdown.h"

#include "analyzer/tables/registry.h"
#include "analyzer/tally/intake.h"
#include "analyzer/tally/view.h"

const struct key part_keys[] = {
	[PART_SPAN] = { "span", KEY_TEXT },
	[PART_CAUSE] = { "cause", KEY_TEXT },
	[PART_CULPRIT] = { "culprit_comm", KEY_TEXT },
	[PART_WAITED_FOR] = { "waited_for", KEY_TEXT },
	[PART_DETAIL] = { "detail", KEY_TEXT },
	[PART_ACTIVITY] = { "activity", KEY_TEXT },
	[PART_SYMBOL] = { "symbol", KEY_TEXT },
	[PART_COMM] = { "comm", KEY_TEXT },
	[PART_CALLCHAIN] = { "callchain", KEY_TEXT },
	[PART_CGROUP] = { "cgroup", KEY_TEXT },
	[PART_KEYS] = { "owner", KEY_NUMBER },
	{ NULL },
};

bool split_kind_find(const char *name, struct split_kind *ret)
{
	const struct analysis *table = analysis_find(name);

	if (text_equal(name, CPU_TIME_SPLIT))
		*ret = (struct split_kind){ CPU_TIME_SPLIT, table, "{}", 30, true };
	else if (text_equal(name, WAITS_SPLIT))
		*ret = (struct split_kind){ WAITS_SPLIT, analysis_find("states"), "{}", 70, true };
	else if (text_equal(name, CALLS_SPLIT))
		*ret = (struct split_kind){ CALLS_SPLIT, .rank = 100, .is_per_second = true };
	else if (table && table->stall)
		*ret = (struct split_kind){ table->name, table, table->stall->title,
					    table->stall->rank };
	else
		return false;
	return true;
}

struct breakdown *breakdown_create(void)
{
	struct breakdown *breakdown = NEW(struct breakdown);

	breakdown->names = names_create();
	return breakdown;
}

void breakdown_destroy(struct breakdown *breakdown)
{
	VECTOR_EACH(split, &breakdown->splits) {
		VECTOR_EACH(subject, &split->subjects)
			free(subject->parts.at);
		free(split->subjects.at);
	}
	free(breakdown->splits.at);
	names_destroy(breakdown->names);
	free(breakdown);
}

const char *breakdown_keep(struct breakdown *breakdown, const char *text)
{
	return text ? names_intern(breakdown->names, text, strlen(text)) : NULL;
}

/* Splits and subjects both start with their names. */
static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void breakdown_sort(struct breakdown *breakdown)
{
	VECTOR_SORT(&breakdown->splits, by_name);
	VECTOR_EACH(split, &breakdown->splits)
		VECTOR_SORT(&split->subjects, by_name);
}

struct split *breakdown_find(const struct breakdown *breakdown, const char *kind)
{
	if (!breakdown || !breakdown->splits.count)
		return NULL;
	return bsearch(&kind, breakdown->splits.at, breakdown->splits.count, sizeof(struct split),
		       by_name);
}

struct split_subject *split_find(const struct split *split, const char *name)
{
	if (!split || !split->subjects.count)
		return NULL;
	return bsearch(&name, split->subjects.at, split->subjects.count,
		       sizeof(struct split_subject), by_name);
}

int64_t subject_amount(const struct split_subject *subject)
{
	int64_t amount = 0;

	VECTOR_EACH(part, &subject->parts)
		amount = MIN(amount + MIN(part->amount, TIME_MAX), TIME_MAX);
	return amount;
}

struct part_sums {
	struct table_sink sink;
	struct query *query;
	struct tally *tally;
	struct error *failure;
	struct time_parts *results;
};

/* Stalls overlap, so the tally gets each duration as an amount, at a time of no meaning. */
static const struct analysis part_amounts = {
	.name = "explain",
	.keys = part_keys,
	.measures = (const struct measure[]){ { "amount", MEASURE_POINT }, { NULL } },
	.default_values = "amount",
};

static bool take_sum(struct table_sink *sink, const struct cell *cells)
{
	const struct part_sums *sums = (struct part_sums *)sink;
	size_t owner = sums->query->key_count - 1;
	struct time_part part = { .owner = cells[BUCKET_COLUMNS + owner].number,
				  .amount = cells[BUCKET_COLUMNS + owner + 1].number };

	for (size_t i = 0; i < owner; i++)
		part.keys[sums->query->keys[i]] = cells[BUCKET_COLUMNS + i].text;
	*VECTOR_PUSH(sums->results) = part;
	return true;
}

struct part_sums *part_sums_create(key_mask keys)
{
	struct part_sums *sums = NEW(struct part_sums);
	SCOPED(free) struct text by = { 0 };

	for (enum part_key key = 0; key <= PART_KEYS; key++) {
		if (keys & KEY_BIT(key) || key == PART_KEYS)
			text_printf(&by, "%s%s", by.count ? "," : "", part_keys[key].name);
	}
	sums->sink.row = take_sum;
	if (query_create(&part_amounts, &(struct query_text){ SHAPE_TOTAL, .by = by.at },
			 &sums->query))
		abort();
	sums->query->sort_column = 0;
	sums->tally =
		tally_create(sums->query, &(struct settings){ .threads = 1 }, 0, 1, &sums->failure);
	return sums;
}

void part_sums_destroy(struct part_sums *sums)
{
	tally_destroy(sums->tally);
	query_destroy(sums->query);
	error_destroy(sums->failure);
	free(sums);
}

void part_sums_add(struct part_sums *sums, const struct time_part *part)
{
	key_value keys[PART_KEYS + 1];

	keys[PART_KEYS] = part->owner;
#pragma GCC unroll 10
	for (enum part_key key = 0; key < PART_KEYS; key++)
		keys[key] = key_text(part->keys[key]);
	tally_point(sums->tally, 0, keys, 0, part->amount);
}

struct error *part_sums_finish(struct part_sums *sums, struct time_parts *ret)
{
	tally_finish(sums->tally, 1);
	TRY(TAKE(sums->failure));
	sums->results = ret;
	return view_write(&sums->tally, NULL, 1, &sums->sink);
}

int part_keys_compare(const char *const *a, const char *const *b)
{
	int order = 0;

	for (enum part_key key = 0; key < PART_KEYS && !order; key++)
		order = strcmp(a[key] ?: "", b[key] ?: "");
	return order;
}

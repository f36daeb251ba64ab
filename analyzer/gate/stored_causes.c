#include "analyzer/gate/stored_causes.h"

#include "analyzer/gate/quantity.h"

/* A part with less than this fraction of its subject's time is not kept apart. */
#define PART_FRACTION_MIN 2000
/*
 * Of a subject's largest parts, this many keep their code, their culprit and their span. Smaller
 * parts get "(other)" there.
 */
#define CODE_PARTS_MAX 12
#define CULPRIT_PARTS_MAX 20
#define SPAN_PARTS_MAX 32
/* Roughly the most that these rows add to a file. */
#define CAUSES_BYTES (40 << 10)

#define SPLIT_ROW CAUSES_PREFIX "table"
#define LEFT_OUT_ROW CAUSES_PREFIX "left_out"
#define COUNT_ROW CAUSES_PREFIX "count"
#define ASYNC_COUNT_ROW CAUSES_PREFIX "async_count"
#define TIME_ROW CAUSES_PREFIX "time"

static int by_keys(const void *left, const void *right)
{
	const struct time_part *a = left, *b = right;

	return part_keys_compare(a->keys, b->keys);
}

static int largest_first(const void *left, const void *right)
{
	const struct time_part *a = left, *b = right;

	return ORDER(b->amount, a->amount) ?: by_keys(a, b);
}

/*
 * Replaces the keys in BLURRED by REST in all but the KEPT largest parts of SUBJECT, and merges the
 * parts that become equal.
 */
static struct error *blur(struct split_subject *subject, size_t kept, key_mask blurred,
			  const char *rest)
{
	struct time_parts *parts = &subject->parts;
	int64_t least = subject_amount(subject) / PART_FRACTION_MIN;
	bool is_needed = false;

	VECTOR_SORT(parts, largest_first);
	VECTOR_EACH(part, parts) {
		if (part < parts->at + kept && part->amount >= least)
			continue;
		for (enum part_key key = 0; key < STORED_PART_KEYS; key++) {
			if (blurred & KEY_BIT(key) && part->keys[key]) {
				part->keys[key] = rest;
				is_needed = true;
			}
		}
	}
	if (!is_needed)
		return NULL;

	SCOPED(part_sums) struct part_sums *sums = part_sums_create(STORED_PART_MASK);

	VECTOR_EACH(part, parts)
		part_sums_add(sums, part);
	parts->count = 0;
	return part_sums_finish(sums, parts);
}

struct error *causes_trim_parts(struct breakdown *breakdown)
{
	const char *rest = breakdown_keep(breakdown, PART_REST);

	VECTOR_EACH(split, &breakdown->splits) {
		split->known = quantity_round(split->known);
		VECTOR_EACH(subject, &split->subjects) {
			TRY(blur(subject, CODE_PARTS_MAX,
				 KEY_BIT(PART_ACTIVITY) | KEY_BIT(PART_SYMBOL), rest));
			TRY(blur(subject, CULPRIT_PARTS_MAX,
				 ~(KEY_BIT(PART_SPAN) | KEY_BIT(PART_CAUSE)), rest));
			TRY(blur(subject, SPAN_PARTS_MAX, ~KEY_BIT(PART_CAUSE), rest));
			VECTOR_EACH(part, &subject->parts)
				part->amount = quantity_round(part->amount);
			VECTOR_SORT(&subject->parts, by_keys);
		}
	}
	return NULL;
}

static void each_row_of(const struct split *split, const struct split_subject *subject,
			void (*take)(void *owner, const struct cause_row *row), void *owner)
{
	struct cause_row row = { subject->is_async ? ASYNC_COUNT_ROW : COUNT_ROW,
				 { split->kind.name, subject->name },
				 2,
				 subject->count,
				 "" };

	take(owner, &row);
	row.name = TIME_ROW;
	row.unit = "ns";
	/* System calls are only counted. */
	for (size_t i = 0; split->kind.table && i < subject->parts.count; i++) {
		memcpy(row.fields + 2, subject->parts.at[i].keys,
		       STORED_PART_KEYS * sizeof(*row.fields));
		row.field_count = COUNT_OF(row.fields);
		while (row.field_count > 3 && !row.fields[row.field_count - 1])
			row.field_count--;
		row.value = subject->parts.at[i].amount;
		take(owner, &row);
	}
}

void causes_each_row(const struct breakdown *breakdown,
		     void (*take)(void *owner, const struct cause_row *row), void *owner)
{
	VECTOR_EACH(split, &breakdown->splits) {
		take(owner,
		     &(struct cause_row){ SPLIT_ROW, { split->kind.name }, 1, split->known, "ns" });
		if (split->largest_left_out)
			take(owner, &(struct cause_row){ LEFT_OUT_ROW,
							 { split->kind.name },
							 1,
							 split->largest_left_out,
							 split->kind.table ? "ns" : "" });
		VECTOR_EACH(subject, &split->subjects)
			each_row_of(split, subject, take, owner);
	}
}

static void add_size(void *size, const struct cause_row *row)
{
	*(size_t *)size += strlen(row->name) + strlen(",,1234567890,ns\n");
	for (size_t i = 0; i < row->field_count; i++) {
		SCOPED(free) char *field = text_escaped(row->fields[i]);

		*(size_t *)size += strlen(field) + 1;
	}
}

static int largest_subject_first(const void *a, const void *b)
{
	return ORDER(subject_amount(b), subject_amount(a))
		       ?: strcmp(((const struct split_subject *)a)->name,
				 ((const struct split_subject *)b)->name);
}

/* The tables take turns, so that one with very many subjects does not crowd out the others. */
void causes_trim_subjects(struct breakdown *breakdown)
{
	SCOPED(free) size_t *kept = xcalloc(breakdown->splits.count + 1, sizeof(size_t));
	size_t size = 0;

	VECTOR_EACH(split, &breakdown->splits)
		VECTOR_SORT(&split->subjects, largest_subject_first);
	for (size_t turn = 0, taken = 1; taken; turn++) {
		taken = 0;
		for (size_t i = 0; i < breakdown->splits.count; i++) {
			const struct split *split = &breakdown->splits.at[i];
			size_t more = size;

			if (kept[i] < turn || turn >= split->subjects.count)
				continue;
			each_row_of(split, &split->subjects.at[turn], add_size, &more);
			if (more > CAUSES_BYTES)
				continue;
			size = more;
			kept[i]++;
			taken++;
		}
	}
	VECTOR_EACH(split, &breakdown->splits) {
		while (split->subjects.count > kept[split - breakdown->splits.at]) {
			struct split_subject *last = &split->subjects.at[--split->subjects.count];

			split->largest_left_out = MAX(split->largest_left_out,
						      quantity_round(MAX(subject_amount(last), 1)));
			free(last->parts.at);
		}
	}
	breakdown_sort(breakdown);
}

/* A table's row comes before those of its subjects, and a subject's before those of its parts. */
static int outermost_first(const void *left, const void *right)
{
	const struct cause_row *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; i < 2 && !order; i++)
		order = strcmp(a->fields[i] ?: "", b->fields[i] ?: "");
	return order ?: ORDER(a->field_count, b->field_count) ?: strcmp(b->name, a->name);
}

static bool is_row(const struct cause_row *row, const char *name, size_t fields)
{
	return text_equal(row->name, name) && MIN(row->field_count, 3) == fields &&
	       row->fields[0] && (fields < 2 || row->fields[1]);
}

/* False if ROW makes no sense after those before it. */
static bool read_row(struct breakdown *breakdown, const struct cause_row *row)
{
	struct split *split =
		breakdown->splits.count ? &breakdown->splits.at[breakdown->splits.count - 1] : NULL;
	bool is_in_split = split && text_equal(split->kind.name, row->fields[0] ?: "");
	struct split_subject *subject = is_in_split && split->subjects.count
						? &split->subjects.at[split->subjects.count - 1]
						: NULL;
	bool is_of_subject = subject && subject->name == row->fields[1];
	bool is_async = is_row(row, ASYNC_COUNT_ROW, 2);
	struct time_part part = { .amount = row->value };
	struct split_kind kind;

	if (row->value <= 0)
		return false;
	if (!is_in_split) {
		if (!is_row(row, SPLIT_ROW, 1) || !split_kind_find(row->fields[0], &kind))
			return false;
		*VECTOR_PUSH(&breakdown->splits) = (struct split){ kind, row->value };
	} else if (is_row(row, LEFT_OUT_ROW, 1)) {
		split->largest_left_out = row->value;
	} else if (!is_of_subject && (is_async || is_row(row, COUNT_ROW, 2))) {
		subject = VECTOR_PUSH(&split->subjects);
		*subject = (struct split_subject){ row->fields[1], row->value, is_async };
		if (!split->kind.table)
			*VECTOR_PUSH(&subject->parts) = part;
	} else if (is_of_subject && split->kind.table && is_row(row, TIME_ROW, 3)) {
		memcpy(part.keys, row->fields + 2, STORED_PART_KEYS * sizeof(*part.keys));
		*VECTOR_PUSH(&subject->parts) = part;
	} else {
		return false;
	}
	return true;
}

struct error *causes_read_rows(struct breakdown *breakdown, struct cause_rows *rows)
{
	VECTOR_SORT(rows, outermost_first);
	VECTOR_EACH(row, rows) {
		if (!read_row(breakdown, row))
			return error_new(
				"its %s row of '%s%s%s' fits none of the others: a row was changed, "
				"repeated or removed",
				row->name, row->fields[0] ?: "", row->fields[1] ? "|" : "",
				row->fields[1] ?: "");
	}
	VECTOR_EACH(split, &breakdown->splits) {
		VECTOR_EACH(subject, &split->subjects)
			VECTOR_SORT(&subject->parts, by_keys);
	}
	return NULL;
}

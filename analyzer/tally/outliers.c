#include "analyzer/tally/outliers.h"

#include "analyzer/tally/sketch.h"
#include "analyzer/tally/worst.h"

#define SUBJECTS_MAX 8192
#define LONGEST_KEPT 12

struct instance {
	int64_t start, length, seen_until;
	key_value keys[OUTLIER_KEYS];
};

struct subject {
	struct sketch *lengths;
	struct instance longest[LONGEST_KEPT], first[USUAL_COUNT_MIN]; /* the longest first */
	size_t count;
	struct usual_length usual;
};

static size_t numbered_name_stem(const char *name)
{
	size_t length = strlen(name), bare = length;

	while (bare && is_digit(name[bare - 1]))
		bare--;
	return bare < length && bare && strchr(" #", name[bare - 1]) ? bare : 0;
}

char *numbered_name_pattern(const char *name)
{
	size_t stem = numbered_name_stem(name);

	return stem ? xasprintf("%.*s*", (int)stem, name) : NULL;
}

static int stem_of(const char *name)
{
	size_t bare = numbered_name_stem(name);
	uint32_t hash = 0;

	if (!bare)
		return 0;
	for (size_t i = 0; i < bare; i++)
		hash = hash * 16777619 ^ (uint8_t)name[i];
	return (int)(hash >> 1 | 1);
}

static key_value subject_key(struct outliers *outliers, const struct query *query,
			     const key_value *keys, size_t column)
{
	if (!(query->subject_columns >> column & 1))
		return 0;

	key_value key = keys[query->keys[column]];

	if (key == KEY_UNKNOWN || query_key(query, query->keys[column])->type != KEY_TEXT)
		return key;
	return (key_value)MEMO(&outliers->stems, key, stem_of((const char *)(uintptr_t)key)) ?: key;
}

bool outliers_offer(struct outliers *outliers, const struct query *query, const key_value *keys,
		    int64_t start, int64_t length, int64_t seen_until)
{
	if (!outliers->subjects.entries)
		map_init(&outliers->subjects, 2, sizeof(struct subject *));

	const uint64_t key[] = { subject_key(outliers, query, keys, 1),
				 subject_key(outliers, query, keys, 2) };
	struct subject **known = map_find(&outliers->subjects, key, 2);

	if (!known && outliers->subjects.count == SUBJECTS_MAX)
		return false;
	if (!known)
		*(known = map_insert(&outliers->subjects, key, 2)) = NEW(struct subject);

	struct subject *subject = *known;
	size_t place = MIN(subject->count, LONGEST_KEPT), number = subject->count++;

	if (!seen_until)
		subject->lengths = sketch_add(subject->lengths, length);
	if (number >= LONGEST_KEPT && length < subject->longest[LONGEST_KEPT - 1].length)
		return true;

	struct instance instance = { start, length, seen_until };

	for (size_t i = 0; i < query->key_count; i++)
		instance.keys[i] = keys[query->keys[i]];
	if (number < USUAL_COUNT_MIN)
		subject->first[number] = instance;
	/* Unfinished ones come in no set order, so a tie goes by their starts and threads. */
	for (; place; place--) {
		const struct instance *other = &subject->longest[place - 1];

		if ((ORDER(length, other->length) ?: ORDER(other->start, start) ?: ORDER(other->keys[0], instance.keys[0])) <= 0)
			break;
		if (place < LONGEST_KEPT)
			subject->longest[place] = *other;
	}
	if (place < LONGEST_KEPT)
		subject->longest[place] = instance;
	return true;
}

static struct usual_length usual_of(const struct subject *subject)
{
	struct usual_length usual = { sketch_count(subject->lengths) };
	const struct instance *example = subject->first;

	if (usual.count < USUAL_COUNT_MIN)
		return usual;
	usual.median = (int64_t)sketch_percentile(subject->lengths, 500000);
	usual.upper_quartile = (int64_t)sketch_percentile(subject->lengths, 750000);
	for (const struct instance *other = example; other < subject->first + USUAL_COUNT_MIN;
	     other++) {
		if (!other->seen_until &&
		    llabs(other->length - usual.median) < llabs(example->length - usual.median))
			example = other;
	}
	usual.example_start = example->start;
	usual.example_end = example->start + example->length;
	usual.example_pid = example->keys[0];
	return usual;
}

void outliers_list(const struct outliers *outliers, const struct query *query, struct worst *worst)
{
	if (!outliers->subjects.entries)
		return;
	MAP_EACH(struct subject *const, subject, &outliers->subjects) {
		(*subject)->usual = usual_of(*subject);
		for (size_t i = 0; i < MIN((*subject)->count, LONGEST_KEPT); i++) {
			const struct instance *instance = &(*subject)->longest[i];
			struct worst_entry *entry = VECTOR_PUSH(worst);

			*entry = (struct worst_entry){ instance->start, int128_of(instance->length),
						       instance->seen_until, query,
						       .usual = &(*subject)->usual };
			memcpy(entry->keys, instance->keys, sizeof(instance->keys));
		}
	}
}

void outliers_deinit(struct outliers *outliers)
{
	if (!outliers->subjects.entries)
		return;
	MAP_EACH(struct subject *, subject, &outliers->subjects) {
		free((*subject)->lengths);
		free(*subject);
	}
	map_deinit(&outliers->subjects);
}

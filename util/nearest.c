#include "util/nearest.h"

#include "util/text.h"

#define LENGTH_MAX 128
#define SHOWN_MAX 4

/* The fewest letters to insert, remove or change, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[LENGTH_MAX + 1], length = strnlen(b, LENGTH_MAX);

	for (size_t k = 0; k <= length; k++)
		row[k] = k;
	for (size_t i = 0; a[i] && i < LENGTH_MAX; i++) {
		size_t diagonal = row[0]++;

		for (size_t k = 1; k <= length; k++) {
			size_t changed = diagonal + ((a[i] | 0x20) != (b[k - 1] | 0x20));

			diagonal = row[k];
			row[k] = MIN(changed, MIN(row[k], row[k - 1]) + 1);
		}
	}
	return row[length];
}

struct candidate {
	const char *name;
	size_t distance;
};

static int nearest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return ORDER(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

char *nearest_names(const char *typed, const char *const *names, size_t count)
{
	SCOPED(free) VECTOR(struct candidate) near = { 0 };
	struct text list = { 0 };

	for (size_t i = 0; i < count; i++) {
		size_t distance = edit_distance(typed, names[i]);

		if (distance <= (strlen(typed) + 3) / 4 + (strlen(typed) == 4) ||
		    (strlen(typed) > 2 && strstr(names[i], typed)))
			*VECTOR_PUSH(&near) = (struct candidate){ names[i], distance };
	}
	VECTOR_SORT(&near, nearest_first);
	near.count = MIN(near.count, SHOWN_MAX);
	for (size_t i = 0; i < near.count; i++) {
		text_printf(&list, "%s", !i ? "" : i + 1 < near.count ? ", " : " or ");
		text_add_escaped(&list, near.at[i].name);
	}
	return list.at;
}

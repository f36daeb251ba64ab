#include "analyzer/report/layout.h"

#include <assert.h>

#include "analyzer/tables/registry.h"
#include "util/text.h"

static int by_rank(const void *a, const void *b)
{
	const struct analysis *first = *(const struct analysis *const *)a,
			      *second = *(const struct analysis *const *)b;

	return ORDER(first->section->rank, second->section->rank)
		       ?: strcmp(first->name, second->name);
}

const struct analysis **sections_in_order(void)
{
	VECTOR(const struct analysis *) tables = { 0 };

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		if ((*analysis)->section)
			*VECTOR_PUSH(&tables) = *analysis;
	}
	VECTOR_SORT(&tables, by_rank);
	*VECTOR_PUSH(&tables) = NULL;
	return tables.at;
}

size_t column_index(const struct column *columns, size_t count, const char *name)
{
	size_t index = 0;

	while (index < count && !text_equal(columns[index].name, name))
		index++;
	assert(index < count);
	return index;
}

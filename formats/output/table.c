#include "formats/output/table.h"

static int rank(const struct cell *cell)
{
	return cell->text ? 2 : cell->is_number;
}

int cell_compare(const struct cell *a, const struct cell *b, enum column_type type)
{
	if (a->text && b->text)
		return strcmp(a->text, b->text);
	if (!a->is_number || !b->is_number)
		return ORDER(rank(a), rank(b));
	if (type == COLUMN_ID)
		return ORDER((uint64_t)a->number, (uint64_t)b->number);
	return ORDER(a->is_unsigned, b->is_unsigned) ?: ORDER(a->number, b->number);
}

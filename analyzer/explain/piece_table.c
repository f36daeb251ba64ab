#include "analyzer/explain/piece_table.h"

#include "util/uint128.h"

enum {
	STALL,
	START,
	DURATION,
	CAUSE,
	PID,
	COMM,
	CULPRIT_PID,
	CULPRIT_COMM,
	CHAIN,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	{ "stall", COLUMN_ID },
	{ "start", COLUMN_INSTANT },
	{ "duration", COLUMN_DURATION },
	{ "cause", COLUMN_TEXT },
	{ "pid", COLUMN_ID },
	{ "comm", COLUMN_TEXT },
	{ "culprit_pid", COLUMN_ID },
	{ "culprit_comm", COLUMN_TEXT },
	{ "chain", COLUMN_TEXT },
};

static struct cell pid_cell(int32_t pid)
{
	return pid == PID_UNKNOWN ? (struct cell){ 0 } : cell_number(pid);
}

/* The text of the chain's cell is kept in CHAIN. */
static void fill_cells(struct cell *cells, const struct stalls *stalls, const struct stall *stall,
		       const struct piece *piece, struct text *chain)
{
	const struct sched_task *who = &stall->links.at[piece->link].who;

	chain->count = 0;
	stall_put_chain(stall, piece->link, chain);
	cells[STALL] = cell_number(stall - stalls->at + 1);
	cells[START] = cell_number(piece->start);
	cells[DURATION] = cell_number(piece->end - piece->start);
	cells[CAUSE] = cell_text(cause_names[piece->cause]);
	cells[PID] = pid_cell(who->pid);
	cells[COMM] = cell_text(who->comm);
	cells[CULPRIT_PID] = pid_cell(piece->culprit.pid);
	cells[CULPRIT_COMM] = cell_text(piece->culprit.comm);
	cells[CHAIN] = cell_text(chain->count ? chain->at : NULL);
}

void pieces_write(const struct stalls *stalls, int64_t zero, struct table_sink *sink)
{
	SCOPED(free) struct text chain = { 0 };
	struct cell cells[COLUMNS];

	sink->begin(sink, columns, COLUMNS);
	VECTOR_EACH(stall, stalls) {
		VECTOR_EACH(piece, &stall->pieces) {
			fill_cells(cells, stalls, stall, piece, &chain);
			cells[START].number -= zero;
			if (!sink->row(sink, cells))
				return;
		}
	}
}

struct total {
	struct cell keys[COLUMNS - 2];
	int64_t time;
};

struct piece_totals {
	const struct stalls *stalls;
	unsigned int keys[COLUMNS - 2];
	size_t key_count;
	struct map sums; /* by the keys */
	struct names *chains;
	int64_t time;
	bool has_overflowed;
};

static struct error *add_key(struct piece_totals *totals, const char *name)
{
	unsigned int key = 0;

	while (key < COLUMNS &&
	       (column_is_time(columns[key].type) || !text_equal(columns[key].name, name)))
		key++;
	if (key == COLUMNS)
		return error_new("explain has no key '%s'; its keys are " TOTAL_KEYS, name);
	for (size_t i = 0; i < totals->key_count; i++) {
		if (totals->keys[i] == key)
			return error_new("the key '%s' is there twice", name);
	}
	totals->keys[totals->key_count++] = key;
	return NULL;
}

struct error *piece_totals_create(const char *keys, const struct stalls *stalls,
				  struct piece_totals **ret)
{
	SCOPED(piece_totals) struct piece_totals *totals = NEW(struct piece_totals);
	SCOPED(free) char *copy = xstrdup(keys);
	char *rest;

	totals->stalls = stalls;
	totals->chains = names_create();
	for (const char *name = strtok_r(copy, ", ", &rest); name && !text_equal(keys, "none");
	     name = strtok_r(NULL, ", ", &rest))
		TRY(add_key(totals, name));
	map_init(&totals->sums, totals->key_count, sizeof(struct total));
	*ret = TAKE(totals);
	return NULL;
}

void piece_totals_destroy(struct piece_totals *totals)
{
	map_deinit(&totals->sums);
	names_destroy(totals->chains);
	free(totals);
}

void piece_totals_add(void *owner, const struct stall *stall)
{
	struct piece_totals *totals = owner;
	SCOPED(free) struct text chain = { 0 };
	struct cell cells[COLUMNS];
	uint64_t words[COLUMNS];

	VECTOR_EACH(piece, &stall->pieces) {
		fill_cells(cells, totals->stalls, stall, piece, &chain);
		for (size_t i = 0; i < totals->key_count; i++) {
			struct cell *cell = &cells[totals->keys[i]];

			if (totals->keys[i] == CHAIN)
				cell->text = names_intern(totals->chains, chain.at, chain.count);
			words[i] = cell->is_number ? (uint64_t)cell->number + 1
						   : (uintptr_t)cell->text;
		}

		struct total *total = map_insert(&totals->sums, words, totals->key_count);

		for (size_t i = 0; i < totals->key_count; i++)
			total->keys[i] = cells[totals->keys[i]];
		totals->has_overflowed |= __builtin_add_overflow(
			totals->time, piece->end - piece->start, &totals->time);
		if (!totals->has_overflowed)
			total->time += piece->end - piece->start;
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct total *a = *(const struct total *const *)left,
			   *b = *(const struct total *const *)right;
	int order = ORDER(b->time, a->time);

	for (size_t i = 0; i < COUNT_OF(a->keys) && !order; i++)
		order = cell_compare(&a->keys[i], &b->keys[i], COLUMN_ID);
	return order;
}

struct error *piece_totals_write(struct piece_totals *totals, struct table_sink *sink)
{
	SCOPED(free) VECTOR(const struct total *) rows = { 0 };
	struct column shown[COLUMNS];
	struct cell cells[COLUMNS];
	size_t count = totals->key_count;

	TRY(names_check(totals->chains));
	if (totals->has_overflowed)
		return error_new("the sum of the stalls does not fit in 64 bits");
	for (size_t i = 0; i < count; i++)
		shown[i] = columns[totals->keys[i]];
	shown[count] = columns[DURATION];
	shown[count + 1] = (struct column){ "share_pct", COLUMN_PERCENT };
	sink->begin(sink, shown, count + 2);
	MAP_EACH(const struct total, total, &totals->sums)
		*VECTOR_PUSH(&rows) = total;
	VECTOR_SORT(&rows, largest_first);
	VECTOR_EACH(row, &rows) {
		memcpy(cells, (*row)->keys, count * sizeof(*cells));
		cells[count] = cell_number((*row)->time);
		cells[count + 1] = cell_number(
			uint128_ratio(uint128_multiply((*row)->time, 100000), totals->time));
		if (!sink->row(sink, cells))
			break;
	}
	return NULL;
}

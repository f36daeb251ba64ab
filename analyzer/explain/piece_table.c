#include "analyzer/explain/piece_table.h"

#include "analyzer/tally/intake.h"
#include "analyzer/tally/rows.h"
#include "analyzer/tally/view.h"
#include "util/uint128.h"

enum {
	STALL,
	CAUSE,
	PID,
	COMM,
	CULPRIT_PID,
	CULPRIT_COMM,
	CHAIN,
	KEYS
};

static const struct key piece_keys[] = {
	[STALL] = { "stall", KEY_NUMBER },
	[CAUSE] = { "cause", KEY_TEXT },
	[PID] = { "pid", KEY_NUMBER },
	[COMM] = { "comm", KEY_TEXT },
	[CULPRIT_PID] = { "culprit_pid", KEY_NUMBER },
	[CULPRIT_COMM] = { "culprit_comm", KEY_TEXT },
	[CHAIN] = { "chain", KEY_TEXT },
	{ NULL },
};

static const struct column duration_column = { "duration", COLUMN_DURATION };

/* Sets all keys but the chain. */
static void set_keys(key_value *keys, const struct stalls *stalls, const struct stall *stall,
		     const struct piece *piece)
{
	const struct sched_task *who = &stall->links.at[piece->link].who;

	keys[STALL] = stall - stalls->at + 1;
	keys[CAUSE] = key_text(cause_names[piece->cause]);
	keys[PID] = key_pid(who->pid);
	keys[COMM] = key_text(who->comm);
	keys[CULPRIT_PID] = key_pid(piece->culprit.pid);
	keys[CULPRIT_COMM] = key_text(piece->culprit.comm);
}

struct listing {
	const struct stalls *stalls;
	const struct stall *stall;
	int64_t zero;
	struct table_sink *sink;
	struct text *chain;
	bool is_stopped;
};

/* A row has the stall's number, the piece's start and duration, and then the other keys. */
#define COLUMN_OF(key) ((key) ? (key) + 2 : 0)

static bool write_piece(void *owner, const struct piece *piece)
{
	struct listing *listing = owner;
	struct cell cells[KEYS + 2] = { [1] = cell_number(piece->start - listing->zero),
					[2] = cell_number(piece->end - piece->start) };
	key_value keys[KEYS];

	listing->chain->count = 0;
	stall_put_chain(listing->stall, piece->link, listing->chain);
	set_keys(keys, listing->stalls, listing->stall, piece);
	keys[CHAIN] = key_text(listing->chain->count ? listing->chain->at : NULL);
	for (size_t key = 0; key < KEYS; key++)
		cells[COLUMN_OF(key)] = key_cell(&piece_keys[key], keys[key]);
	listing->is_stopped = !listing->sink->row(listing->sink, cells);
	return !listing->is_stopped;
}

struct error *pieces_write(const struct stalls *stalls, int64_t zero, struct table_sink *sink)
{
	SCOPED(free) struct text chain = { 0 };
	struct listing listing = { stalls, stalls->at, zero, sink, &chain };
	struct column columns[KEYS + 2] = { [1] = { "start", COLUMN_INSTANT }, duration_column };

	for (size_t key = 0; key < KEYS; key++)
		columns[COLUMN_OF(key)] =
			(struct column){ piece_keys[key].name, piece_keys[key].type == KEY_TEXT
								       ? COLUMN_TEXT
								       : COLUMN_ID };
	sink->begin(sink, columns, COUNT_OF(columns));
	for (size_t i = 0; i < stalls->count && !listing.is_stopped; i++, listing.stall++)
		TRY(stall_read_pieces(stalls, listing.stall, write_piece, &listing));
	return NULL;
}

/* Stalls overlap, so the tally gets each duration as an amount, at a time of no meaning. */
static const struct analysis piece_sums = {
	.name = "explain",
	.keys = piece_keys,
	.measures = (const struct measure[]){ { "duration", MEASURE_POINT }, { NULL } },
	.default_keys = TOTAL_DEFAULT_KEYS,
	.default_values = "duration",
};

struct piece_totals {
	struct table_sink reshaper; /* from the tally's rows to those of `sink` */
	struct table_sink *sink;
	const struct stalls *stalls;
	struct query *query;
	struct tally *tally;
	struct names *chains;
	int64_t time;
	struct error *failure;
};

static void begin_totals(struct table_sink *reshaper, const struct column *all, size_t count)
{
	struct piece_totals *totals = (struct piece_totals *)reshaper;
	struct column columns[KEYS + 2];

	count -= BUCKET_COLUMNS + 1;
	memcpy(columns, all + BUCKET_COLUMNS, count * sizeof(*columns));
	columns[count] = duration_column;
	columns[count + 1] = (struct column){ "share_pct", COLUMN_PERCENT };
	totals->sink->begin(totals->sink, columns, count + 2);
}

static bool write_total(struct table_sink *reshaper, const struct cell *all)
{
	struct piece_totals *totals = (struct piece_totals *)reshaper;
	size_t count = totals->query->key_count;
	struct cell cells[KEYS + 2];

	memcpy(cells, all + BUCKET_COLUMNS, (count + 1) * sizeof(*cells));
	cells[count + 1] = cell_number(
		uint128_ratio(uint128_multiply(cells[count].number, 100000), totals->time));
	return totals->sink->row(totals->sink, cells);
}

struct error *piece_totals_create(const char *keys, const struct settings *settings,
				  const struct stalls *stalls, struct piece_totals **ret)
{
	SCOPED(query) struct query *query = NULL;

	TRY(query_create(&piece_sums, &(struct query_text){ SHAPE_TOTAL, .by = keys }, &query));
	if (query->by_trace)
		return error_new("--by: explain has no key 'trace'; its keys are " TOTAL_KEYS);
	*ret = NEW(struct piece_totals);
	**ret = (struct piece_totals){ { begin_totals, write_total },
				       .stalls = stalls,
				       .query = query,
				       .tally = tally_create(query, settings, 0, 1,
							     &(*ret)->failure),
				       .chains = names_create() };
	query = NULL;
	return NULL;
}

void piece_totals_destroy(struct piece_totals *totals)
{
	tally_destroy(totals->tally);
	query_destroy(totals->query);
	names_destroy(totals->chains);
	error_destroy(totals->failure);
	free(totals);
}

void piece_totals_add(struct piece_totals *totals, const struct stall *stall)
{
	bool needs_chain = query_used_keys(totals->query) & KEY_BIT(CHAIN);
	SCOPED(free) struct text chain = { 0 };
	key_value keys[KEYS];

	VECTOR_EACH(share, &stall->shares) {
		set_keys(keys, totals->stalls, stall, &share->piece);
		if (needs_chain) {
			chain.count = 0;
			stall_put_chain(stall, share->piece.link, &chain);
			keys[CHAIN] = key_text(names_intern(totals->chains, chain.at, chain.count));
		}
		if (__builtin_add_overflow(totals->time, share->time, &totals->time))
			totals->failure =
				totals->failure
					?: error_new(
						   "the sum of the stalls does not fit in 64 bits");
		tally_point(totals->tally, 0, keys, 0, share->time);
	}
}

struct error *piece_totals_write(struct piece_totals *totals, struct table_sink *sink)
{
	TRY(names_check(totals->chains));
	tally_finish(totals->tally, 1);
	TRY(TAKE(totals->failure));
	totals->sink = sink;
	return view_write(&totals->tally, NULL, 1, &totals->reshaper);
}

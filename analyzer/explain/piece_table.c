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
	SPAN,
	ACTIVITY,
	SYMBOL,
	CALLCHAIN,
	CGROUP,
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
	[SPAN] = { "span", KEY_TEXT },
	[ACTIVITY] = { "activity", KEY_TEXT },
	[SYMBOL] = { "symbol", KEY_TEXT },
	[CALLCHAIN] = { "callchain", KEY_TEXT, .has_frames = true },
	[CGROUP] = { "cgroup", KEY_TEXT },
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
	keys[SPAN] = key_text(piece->code.span);
	keys[ACTIVITY] = key_text(piece->code.activity);
	keys[SYMBOL] = key_text(piece->code.symbol);
	keys[CALLCHAIN] = key_text(piece->code.callchain);
	keys[CGROUP] = key_text(piece->code.cgroup);
}

/* Stalls overlap, so the tally gets each duration as an amount, at a time of no meaning. */
static const struct analysis piece_sums = {
	.name = "explain",
	.keys = piece_keys,
	.measures = (const struct measure[]){ { "duration", MEASURE_POINT }, { NULL } },
	.default_values = "duration",
};

struct error *piece_query_create(const char *keys, struct query **ret)
{
	TRY(query_create(&piece_sums, &(struct query_text){ SHAPE_TOTAL, .by = keys }, ret));
	if ((*ret)->by_trace)
		return error_new("--by: explain has no key 'trace'; its keys are " PIECE_KEYS);
	return NULL;
}

struct listing {
	const struct stalls *stalls;
	const struct stall *stall;
	int64_t zero;
	struct table_sink *sink;
	unsigned int shown[KEYS]; /* after the stall's number, the start and the duration */
	size_t count;
	struct piece row; /* A piece that goes on with it under the same keys is part of it. */
	key_value keys[KEYS];
	struct text *chain;
	bool is_stopped;
};

static void write_row(struct listing *listing)
{
	const struct piece *row = &listing->row;
	struct cell cells[KEYS + 3] = { cell_number(listing->stall - listing->stalls->at + 1),
					cell_number(row->start - listing->zero),
					cell_number(row->end - row->start) };

	if (row->start == row->end)
		return;
	listing->chain->count = 0;
	stall_put_chain(listing->stall, row->link, listing->chain);
	listing->keys[CHAIN] = key_text(listing->chain->count ? listing->chain->at : NULL);
	for (size_t i = 0; i < listing->count; i++)
		cells[3 + i] =
			key_cell(&piece_keys[listing->shown[i]], listing->keys[listing->shown[i]]);
	listing->is_stopped = !listing->sink->row(listing->sink, cells);
	listing->row.start = row->end;
}

static bool take_piece(void *owner, const struct piece *piece)
{
	struct listing *listing = owner;
	bool is_same = piece->is_continued;
	key_value keys[KEYS] = { 0 };

	set_keys(keys, listing->stalls, listing->stall, piece);
	for (size_t i = 0; i < listing->count; i++)
		is_same &= listing->shown[i] <= CHAIN ||
			   keys[listing->shown[i]] == listing->keys[listing->shown[i]];
	if (is_same) {
		listing->row.end = piece->end;
		return true;
	}
	write_row(listing);
	listing->row = *piece;
	memcpy(listing->keys, keys, sizeof(keys));
	return !listing->is_stopped;
}

struct error *pieces_write(const struct stalls *stalls, const struct query *query, int64_t zero,
			   struct table_sink *sink)
{
	SCOPED(free) struct text chain = { 0 };
	struct listing listing = { stalls, stalls->at, zero, sink, .chain = &chain };
	struct column columns[KEYS + 3] = { { "stall", COLUMN_ID },
					    { "start", COLUMN_INSTANT },
					    duration_column };

	for (size_t i = 0; i < query->key_count; i++) {
		const struct key *key = query_key(query, query->keys[i]);

		if (query->keys[i] == STALL)
			continue;
		columns[3 + listing.count] =
			(struct column){ key->name,
					 key->type == KEY_TEXT ? COLUMN_TEXT : COLUMN_ID };
		listing.shown[listing.count++] = query->keys[i];
	}
	sink->begin(sink, columns, 3 + listing.count);
	for (size_t i = 0; i < stalls->count && !listing.is_stopped; i++, listing.stall++) {
		TRY(stall_read_pieces(stalls, listing.stall, take_piece, &listing));
		write_row(&listing);
	}
	return NULL;
}

struct piece_totals {
	struct table_sink reshaper; /* from the tally's rows to those of `sink` */
	struct table_sink *sink;
	const struct stalls *stalls;
	const struct query *query;
	bool has_shares;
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
	totals->sink->begin(totals->sink, columns, count + 1 + totals->has_shares);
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

struct piece_totals *piece_totals_create(const struct query *query, const struct settings *settings,
					 const struct stalls *stalls)
{
	struct piece_totals *totals = NEW(struct piece_totals);

	*totals = (struct piece_totals){ { begin_totals, write_total },
					 .stalls = stalls,
					 .query = query,
					 .tally = tally_create(query, settings, 0, 1,
							       &totals->failure),
					 .chains = names_create() };
	return totals;
}

void piece_totals_destroy(struct piece_totals *totals)
{
	tally_destroy(totals->tally);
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
		if (tally_keeps(totals->tally, 0, keys))
			tally_point(totals->tally, 0, keys, 0, share->time);
	}
}

struct error *piece_totals_write(struct piece_totals *totals, bool has_shares,
				 struct table_sink *sink)
{
	TRY(names_check(totals->chains));
	tally_finish(totals->tally, 1);
	TRY(TAKE(totals->failure));
	totals->sink = sink;
	totals->has_shares = has_shares;
	return view_write(&totals->tally, NULL, 1, &totals->reshaper);
}

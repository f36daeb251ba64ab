#include "analyzer/explain/shares.h"

static int largest_first(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return ORDER(b->time, a->time) ?: ORDER(a->piece.start, b->piece.start);
}

enum detail {
	BY_CULPRIT,
	BY_LINK,
	BY_ALL
};

static void add_share(struct shares *shares, struct map *places, const struct share *share,
		      enum detail detail)
{
	const struct piece *piece = &share->piece;
	/* A thread's own work is one share, wherever it ran. */
	uint64_t cpu = piece->cause == CAUSE_RUNNING && detail != BY_ALL ? 0 : piece->cpu;
	uint64_t where = (uint64_t)piece->link << 32 | cpu << 16 | piece_is_spin(piece) << 9 |
			 piece->is_before_waking << 8 | piece->blind_spot;
	uint64_t wait = piece->moved_from << 2 | piece->was_moved << 1 | piece->was_preempted;
	size_t *place =
		map_insert(places, MAP_KEY(piece->cause | (detail == BY_ALL ? wait << 8 : 0),
					   piece->culprit.pid, (uintptr_t)piece->culprit.comm,
					   detail == BY_CULPRIT ? 0 : where));

	if (!*place) {
		*VECTOR_PUSH(shares) = (struct share){ *piece };
		*place = shares->count;
	}

	struct share *sum = VECTOR_REACH(shares, *place - 1);

	sum->time += share->time;
	if (share->longest > sum->longest) {
		sum->longest = share->longest;
		sum->piece.sender = piece->sender;
	}
}

void shares_begin(struct map *places)
{
	map_init(places, 4, sizeof(size_t));
}

void shares_add(struct stall *stall, struct map *places, const struct piece *piece)
{
	int64_t rest = piece->end - piece->start - piece->spun;
	struct share spin = { *piece, piece->spun }, work = { *piece, rest, rest };

	spin.piece.end = work.piece.start = piece->start + piece->spun;
	work.piece.spun = 0;
	if (spin.time)
		add_share(&stall->shares, places, &spin, BY_ALL);
	if (work.time)
		add_share(&stall->shares, places, &work, BY_ALL);
}

static struct shares sum_shares(const struct stall *stall, enum detail detail)
{
	struct shares shares = { 0 };
	struct map places;

	shares_begin(&places);
	VECTOR_EACH(share, &stall->shares)
		add_share(&shares, &places, share, detail);
	map_deinit(&places);
	VECTOR_SORT(&shares, largest_first);
	return shares;
}

struct shares shares_by_culprit(const struct stall *stall)
{
	return sum_shares(stall, BY_CULPRIT);
}

struct shares shares_by_link(const struct stall *stall)
{
	return sum_shares(stall, BY_LINK);
}

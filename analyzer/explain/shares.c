#include "analyzer/explain/shares.h"

static int largest_first(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return ORDER(b->time, a->time) ?: ORDER(a->piece.start, b->piece.start);
}

static void add_share(struct shares *shares, struct map *places, struct piece piece, bool by_link)
{
	if (piece.start == piece.end)
		return;

	/* A thread's own work is one share, wherever it ran. */
	uint64_t cpu = piece.cause == CAUSE_RUNNING ? 0 : piece.cpu;
	uint64_t where = (uint64_t)piece.link << 32 | cpu << 16 | piece_is_spin(&piece) << 9 |
			 piece.is_before_waking << 8 | piece.blind_spot;
	size_t *place =
		map_insert(places, MAP_KEY(piece.cause, piece.culprit.pid,
					   (uintptr_t)piece.culprit.comm, by_link ? where : 0));

	if (!*place) {
		*VECTOR_PUSH(shares) = (struct share){ piece };
		*place = shares->count;
	}
	VECTOR_REACH(shares, *place - 1)->time += piece.end - piece.start;
}

static struct shares sum_pieces(const struct stall *stall, bool by_link)
{
	struct shares shares = { 0 };
	struct map places;

	map_init(&places, 4, sizeof(size_t));
	VECTOR_EACH(piece, &stall->pieces) {
		struct piece spin = *piece, rest = *piece;

		spin.end = rest.start = piece->start + piece->spun;
		rest.spun = 0;
		add_share(&shares, &places, spin, by_link);
		add_share(&shares, &places, rest, by_link);
	}
	map_deinit(&places);
	VECTOR_SORT(&shares, largest_first);
	return shares;
}

struct shares shares_by_culprit(const struct stall *stall)
{
	return sum_pieces(stall, false);
}

struct shares shares_by_link(const struct stall *stall)
{
	return sum_pieces(stall, true);
}

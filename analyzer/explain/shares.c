#include "analyzer/explain/shares.h"

static int largest_first(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return ORDER(b->time, a->time) ?: ORDER(a->piece.start, b->piece.start);
}

/* Besides those in the header. */
enum {
	BY_LINK = 2,
	BY_WAIT = 4,
	BY_ALL = 7 | BY_SPAN | BY_ACTIVITY | BY_SYMBOL | BY_CALLCHAIN | BY_CGROUP,
};

/* The number of its words is in shares_begin(). */
static size_t *place_of(struct map *places, const struct piece *piece, unsigned int by)
{
	/* A thread's own work is one share, wherever it ran. */
	uint64_t cpu = piece->cause == CAUSE_RUNNING && !(by & BY_WAIT) ? 0 : piece->cpu;
	uint64_t where = (uint64_t)piece->link << 32 | cpu << 16 |
			 (piece->cause == CAUSE_TIMER && piece->is_blocked) << 10 |
			 piece_is_spin(piece) << 9 | piece->is_before_waking << 8 |
			 piece->blind_spot;
	uint64_t wait = piece->moved_from << 4 | piece->is_long_wait << 3 | piece->is_asleep << 2 |
			piece->was_moved << 1 | piece->was_preempted;
	const struct code *code = &piece->code;

	return map_insert(
		places,
		MAP_KEY(by & BY_CULPRIT ? (uint64_t)piece->culprit.pid << 8 | piece->cause : 0,
			by & BY_CULPRIT ? (uintptr_t)piece->culprit.comm : 0,
			by & BY_LINK ? where : 0, by & BY_WAIT ? wait : 0,
			by & BY_SPAN ? (uintptr_t)code->span : 0,
			by & BY_SPAN ? (uintptr_t)code->outer_span : 0,
			by & BY_ACTIVITY ? (uintptr_t)code->activity : 0,
			by & BY_SYMBOL ? (uintptr_t)code->symbol : 0,
			by & BY_CALLCHAIN ? (uintptr_t)code->callchain : 0,
			by & BY_CGROUP ? (uintptr_t)code->cgroup : 0));
}

void shares_begin(struct map *places)
{
	map_init_small(places, 10, sizeof(size_t));
}

static void add_share(struct shares *shares, struct map *places, const struct share *share,
		      unsigned int by)
{
	const struct piece *piece = &share->piece;
	size_t *place = place_of(places, piece, by);

	if (!*place) {
		*VECTOR_PUSH(shares) = *share;
		*place = shares->count;
		return;
	}

	struct share *sum = VECTOR_REACH(shares, *place - 1);

	sum->time += share->time;
	sum->piece.faults += piece->faults;
	sum->piece.file_faults += piece->file_faults;
	if (sum->piece.code.call_start != piece->code.call_start)
		sum->piece.code.call_start = -1;
	if (share->longest > sum->longest) {
		sum->longest = share->longest;
		sum->piece.sender = piece->sender;
	}
}

void shares_add(struct stall *stall, struct map *places, const struct piece *piece)
{
	int64_t rest = piece->end - piece->start - piece->spun;
	struct share spin = { *piece, piece->spun }, work = { *piece, rest, rest };

	spin.piece.end = work.piece.start = piece->start + piece->spun;
	work.piece.spun = 0;
	if (work.time)
		spin.piece.faults = spin.piece.file_faults = 0;
	if (spin.time)
		add_share(&stall->shares, places, &spin, BY_ALL);
	if (work.time)
		add_share(&stall->shares, places, &work, BY_ALL);
}

struct shares shares_sum(const struct shares *parts, unsigned int by)
{
	struct shares shares = { 0 };
	struct map places;

	shares_begin(&places);
	VECTOR_EACH(share, parts)
		add_share(&shares, &places, share, by);
	map_deinit(&places);
	VECTOR_SORT(&shares, largest_first);
	return shares;
}

struct shares shares_by_culprit(const struct stall *stall)
{
	return shares_sum(&stall->shares, BY_CULPRIT);
}

struct shares shares_of_culprit(const struct shares *shares, const struct piece *like)
{
	struct shares parts = { 0 };

	VECTOR_EACH(share, shares) {
		if (has_same_culprit(&share->piece, like))
			*VECTOR_PUSH(&parts) = *share;
	}
	return parts;
}

struct shares shares_by_link(const struct stall *stall)
{
	return shares_sum(&stall->shares, BY_CULPRIT | BY_LINK);
}

struct shares shares_like(const struct stall *stall, const struct piece *like, bool on_any_link)
{
	const struct link *links = stall->links.at;
	struct shares parts = { 0 };

	VECTOR_EACH(share, &stall->shares) {
		const struct piece *piece = &share->piece;

		if ((on_any_link ? links[piece->link].who.pid == links[like->link].who.pid
				 : piece->link == like->link) &&
		    has_same_culprit(piece, like) &&
		    (piece->cpu == like->cpu || piece->cause == CAUSE_RUNNING) &&
		    (piece->is_blocked == like->is_blocked || piece->cause != CAUSE_TIMER) &&
		    piece->is_before_waking == like->is_before_waking &&
		    piece_is_spin(piece) == piece_is_spin(like) &&
		    piece->blind_spot == like->blind_spot)
			*VECTOR_PUSH(&parts) = *share;
	}
	return parts;
}

int64_t shares_time(const struct shares *shares)
{
	int64_t time = 0;

	VECTOR_EACH(share, shares)
		time += share->time;
	return time;
}

struct shares main_cause(const struct stall *stall)
{
	SCOPED(free) struct shares culprits = shares_by_culprit(stall);
	SCOPED(free) struct shares places = shares_by_link(stall);

	if (!culprits.count)
		return (struct shares){ 0 };
	VECTOR_EACH(place, &places) {
		const struct piece *piece = &place->piece, *wanted = &culprits.at->piece;

		if (!has_same_culprit(piece, wanted))
			continue;

		/* The sentence names one thread on the path, so it has that thread's time only. */
		struct shares parts = shares_like(stall, piece, true);

		VECTOR_EACH(part, &parts)
			part->piece.link = piece->link;
		return parts;
	}
	return (struct shares){ 0 };
}

#include "analyzer/timeline/excerpt.h"

#define LIVES_MAX 16384
#define HOLD_HASH_BITS 12
#define KEPT_BYTES_MAX (3 << 20)
#define KEPT_THREADS_MAX 1024

/* The first entry of a thread in LIFE_TRACK that ends after `since`. */
struct life {
	int64_t since;
	struct entry entry;
};

/* Inserts ITEM by its end, which is quick as entries come nearly in that order. */
#define INSERT_BY_END(vector, item)                                                 \
	do {                                                                        \
		__auto_type place = VECTOR_PUSH(vector);                            \
		for (; place > (vector)->at && place[-1].end > (item).end; place--) \
			*place = place[-1];                                         \
		*place = (item);                                                    \
	} while (0)

void excerpt_init(struct excerpt *excerpt, const struct timeline *timeline)
{
	*excerpt = (struct excerpt){ timeline };
	map_init(&excerpt->threads, 1, sizeof(struct past_thread *));
	map_init(&excerpt->lives, 1, sizeof(struct life));
}

static void free_threads(struct excerpt *excerpt)
{
	MAP_EACH(struct past_thread *, each, &excerpt->threads) {
		struct past_thread *thread = *each;

		free(thread->stays.at);
		for (size_t kind = 0; kind < LABEL_KINDS; kind++)
			free(thread->labels[kind].at);
		free(thread->holders.at);
		free(thread->lock_waits.at);
		free(thread);
	}
	map_clear(&excerpt->threads);
	memset(excerpt->recent, 0, sizeof(excerpt->recent));
	VECTOR_EACH(cpu, &excerpt->cpus) {
		free(cpu->runs.at);
		free(cpu->handlers.at);
	}
	excerpt->cpus.count = 0;
}

/* Gives the bytes that VECTOR keeps. */
#define EMPTY(vector) ((vector)->count = 0, (vector)->capacity * sizeof(*(vector)->at))

/* The next times mostly have the same threads, so their memory is kept until it adds up. */
static void clear(struct excerpt *excerpt)
{
	size_t kept = 0;

	MAP_EACH(struct past_thread *, each, &excerpt->threads) {
		struct past_thread *thread = *each;

		kept += sizeof(*thread) + EMPTY(&thread->stays) + EMPTY(&thread->holders) +
			EMPTY(&thread->lock_waits);
		for (size_t kind = 0; kind < LABEL_KINDS; kind++)
			kept += EMPTY(&thread->labels[kind]);
		thread->label_kinds = 0;
	}
	VECTOR_EACH(cpu, &excerpt->cpus)
		kept += EMPTY(&cpu->runs) + EMPTY(&cpu->handlers);
	if (kept > KEPT_BYTES_MAX || excerpt->threads.count > KEPT_THREADS_MAX)
		free_threads(excerpt);
	excerpt->holds.count = excerpt->waits.count = 0;
}

void excerpt_scope_end(struct excerpt *excerpt)
{
	if (excerpt->timeline)
		free_threads(excerpt);
	map_deinit(&excerpt->threads);
	map_deinit(&excerpt->lives);
	free(excerpt->times.at);
	free(excerpt->cpus.at);
	free(excerpt->holds.at);
	free(excerpt->waits.at);
	error_destroy(excerpt->failure);
}

struct past_thread *excerpt_look_up(struct excerpt *excerpt, int32_t pid)
{
	struct past_thread **thread = map_find(&excerpt->threads, MAP_KEY(pid));

	return thread ? excerpt->recent[pid % COUNT_OF(excerpt->recent)] = *thread
		      : &excerpt->no_thread;
}

static inline struct past_thread *add_thread(struct excerpt *excerpt, int32_t pid)
{
	struct past_thread *thread = excerpt_thread(excerpt, pid);

	if (thread != &excerpt->no_thread)
		return thread;
	thread = NEW(struct past_thread);
	thread->pid = pid;
	return *(struct past_thread **)map_insert(&excerpt->threads, MAP_KEY(pid)) = thread;
}

static inline void add_to_cpu(struct cpu_log *log, const struct entry *entry, int32_t pid)
{
	cpu_log_add(log, (struct occupant){ entry->start, entry->end, entry->who.comm, pid,
					    entry->who.prio });
}

static inline void add_stay(struct excerpt *excerpt, const struct entry *stay)
{
	struct past_thread *thread = add_thread(excerpt, stay->who.pid);

	INSERT_BY_END(&thread->stays, *stay);
}

static inline void add_lock(struct excerpt *excerpt, const struct entry *entry)
{
	struct past_lock lock = { entry->start,	     entry->end,
				  entry->lock.fs,    entry->lock.block,
				  entry->who.pid,    { entry->lock.holder },
				  entry->lock.write, entry->kind != ENTRY_LOCK_WAIT };
	__auto_type locks = entry->kind == ENTRY_HOLD ? &excerpt->holds : &excerpt->waits;

	INSERT_BY_END(locks, lock);
}

static void add_label(struct excerpt *excerpt, const struct entry *entry)
{
	struct past_thread *thread = add_thread(excerpt, entry->who.pid);
	struct past_label label = { entry->start, entry->end, entry->label, entry->state };

	thread->label_kinds |= 1U << entry->kind;
	INSERT_BY_END(&thread->labels[entry->kind - ENTRY_SPAN], label);
}

static bool take(void *owner, const struct entry *entry)
{
	struct excerpt *excerpt = owner;
	size_t next = VECTOR_SEEK(&excerpt->times, entry->end - 1);
	const struct time_range *times = excerpt->times.at;

	/* It overlaps the times if its end lies in them, or it reaches back to earlier ones. */
	if (!(next < excerpt->times.count && times[next].start < entry->end) &&
	    !(next && times[next - 1].end > entry->start))
		return true;
	switch (entry->kind) {
	case ENTRY_STAY:
		add_stay(excerpt, entry);
		break;
	case ENTRY_RUN_AND_STAY:
		add_stay(excerpt, entry);
		__attribute__((fallthrough));
	case ENTRY_RUN:
	case ENTRY_UNKNOWN_RUN:
		add_to_cpu(&VECTOR_REACH(&excerpt->cpus, entry->cpu)->runs, entry,
			   entry->kind == ENTRY_UNKNOWN_RUN ? UNKNOWN_RUNNER : entry->who.pid);
		break;
	case ENTRY_HANDLER:
	case ENTRY_HALF_A_HANDLER:
		add_to_cpu(&VECTOR_REACH(&excerpt->cpus, entry->cpu)->handlers, entry,
			   entry->kind == ENTRY_HANDLER ? PID_UNKNOWN : DOUBTFUL_HANDLER);
		break;
	case ENTRY_HOLD:
	case ENTRY_TREE_WAIT:
	case ENTRY_LOCK_WAIT:
		add_lock(excerpt, entry);
		break;
	default:
		add_label(excerpt, entry);
	}
	return true;
}

static size_t hash_of_block(const struct past_lock *lock)
{
	return map_hash(0, MAP_KEY(lock->block)) >> (64 - HOLD_HASH_BITS);
}

/*
 * Of several readers that held the block at once, the one that let go last kept the waiter out.
 * LATEST is the last hold to end by the wait's end whose block has the same hash, from 1.
 */
static void add_holders(const struct past_lock *holds, uint32_t latest,
			const struct past_lock *wait, struct cpu_log *holders)
{
	int64_t start = wait->start, end = wait->end;

	for (; latest && holds[latest - 1].end > start && end > start;
	     latest = holds[latest - 1].earlier) {
		const struct past_lock *hold = &holds[latest - 1];

		if (hold->block != wait->block || hold->fs != wait->fs || hold->pid == wait->pid ||
		    (!wait->write && !hold->write) || hold->start >= end)
			continue;
		cpu_log_add(holders, (struct occupant){ MAX(hold->start, start),
							MIN(hold->end, end), .pid = hold->pid });
		end = hold->start;
	}
}

static void add_waits(struct excerpt *excerpt)
{
	uint32_t latest[1 << HOLD_HASH_BITS] = { 0 }, linked = 0;
	struct past_lock *holds = excerpt->holds.at;

	VECTOR_EACH(wait, &excerpt->waits) {
		struct past_thread *thread = add_thread(excerpt, wait->pid);
		struct cpu_log *waits = &thread->lock_waits;
		struct occupant all = { wait->start, wait->end };

		while (linked < excerpt->holds.count && holds[linked].end <= wait->end) {
			uint32_t *last = &latest[hash_of_block(&holds[linked])];

			holds[linked].earlier = *last;
			*last = ++linked;
		}
		if (wait->is_of_tree)
			add_holders(holds, latest[hash_of_block(wait)], wait, &thread->holders);
		else if (wait->holder)
			cpu_log_add(&thread->holders, (struct occupant){ wait->start, wait->end,
									 .pid = wait->holder });
		/* One wait may enclose others. */
		for (; waits->count && waits->at[waits->count - 1].end >= all.start; waits->count--)
			all.start = MIN(all.start, waits->at[waits->count - 1].start);
		cpu_log_add(waits, all);
	}
}

struct error *excerpt_load(struct excerpt *excerpt)
{
	const struct time_ranges *times = &excerpt->times;

	clear(excerpt);
	TRY(timeline_read(excerpt->timeline,
			  (struct time_range){ times->at->start, times->at[times->count - 1].end },
			  TIME_TRACKS, take, excerpt));
	if (excerpt->waits.count)
		add_waits(excerpt);
	return NULL;
}

const struct past_label *labels_seek(struct past_labels *labels, int64_t time, int64_t *until)
{
	size_t index = VECTOR_SEEK(labels, time);

	if (index == labels->count)
		return NULL;

	const struct past_label *next = &labels->at[index];

	*until = MIN(*until, next->start <= time ? next->end : next->start);
	return next->start <= time ? next : NULL;
}

static bool look_for_life(void *owner, const struct entry *entry)
{
	struct entry *wanted = owner;

	if (entry->who.pid != wanted->who.pid)
		return true;
	*wanted = *entry;
	return false;
}

/*
 * Every thread that comes later has such an entry for this time, and a build has very many. So they
 * are looked up only for the few threads that a path leads to before they show.
 */
static const struct entry *next_in_life(struct excerpt *excerpt, int32_t pid, int64_t time)
{
	if (excerpt->lives.count == LIVES_MAX)
		map_clear(&excerpt->lives);

	bool is_known;
	struct life *life = map_claim(&excerpt->lives, MAP_KEY(pid), &is_known);

	if (is_known && life->since <= time && time < life->entry.end)
		return &life->entry;
	life->since = time;
	life->entry = (struct entry){ INT64_MAX, INT64_MAX, .kind = ENTRY_EXIT, .who.pid = pid };
	if (!excerpt->failure)
		excerpt->failure =
			timeline_read(excerpt->timeline, (struct time_range){ time, INT64_MAX },
				      1U << LIFE_TRACK, look_for_life, &life->entry);
	return &life->entry;
}

const struct entry *excerpt_next_stay(struct excerpt *excerpt, struct past_thread *thread,
				      int32_t pid, int64_t time, struct entry *room)
{
	size_t index = VECTOR_SEEK(&thread->stays, time);
	const struct entry *next = index < thread->stays.count ? &thread->stays.at[index] : NULL;

	if (next && next->start <= time)
		return next;
	*room = *next_in_life(excerpt, pid, time);
	return room->kind != ENTRY_EXIT && (!next || room->end <= next->start) ? room : next;
}

#include "analyzer/timeline/excerpt.h"

#define LIVES_MAX 16384

struct past_holds {
	struct past_hold {
		int64_t start, end;
		int32_t pid;
		bool write;
	} * at;
	size_t count, capacity;
};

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

#define BLOCK_KEY(entry) MAP_KEY((uintptr_t)(entry)->lock.fs, (entry)->lock.block)

void excerpt_init(struct excerpt *excerpt, const struct timeline *timeline)
{
	*excerpt = (struct excerpt){ timeline };
	map_init(&excerpt->threads, 1, sizeof(struct past_thread));
	map_init(&excerpt->holds, 2, sizeof(struct past_holds));
	map_init(&excerpt->lives, 1, sizeof(struct life));
}

static void clear(struct excerpt *excerpt)
{
	MAP_EACH(struct past_thread, thread, &excerpt->threads) {
		free(thread->stays.at);
		for (size_t kind = 0; kind < LABEL_KINDS; kind++)
			free(thread->labels[kind].at);
		free(thread->holders.at);
		free(thread->lock_waits.at);
	}
	MAP_EACH(struct past_holds, holds, &excerpt->holds)
		free(holds->at);
	VECTOR_EACH(cpu, &excerpt->cpus) {
		free(cpu->runs.at);
		free(cpu->handlers.at);
		*cpu = (struct past_cpu){ 0 };
	}
	map_clear(&excerpt->threads);
	map_clear(&excerpt->holds);
	excerpt->waits.count = 0;
}

void excerpt_scope_end(struct excerpt *excerpt)
{
	clear(excerpt);
	map_deinit(&excerpt->threads);
	map_deinit(&excerpt->holds);
	map_deinit(&excerpt->lives);
	free(excerpt->times.at);
	free(excerpt->cpus.at);
	free(excerpt->waits.at);
	error_destroy(excerpt->failure);
}

static struct past_thread *add_thread(struct excerpt *excerpt, int32_t pid)
{
	return map_insert(&excerpt->threads, MAP_KEY(pid));
}

static bool take(void *owner, const struct entry *entry)
{
	struct excerpt *excerpt = owner;
	const struct sched_task *who = &entry->who;
	struct occupant occupant = { entry->start, entry->end, who->comm, who->pid, who->prio };

	if (!time_ranges_overlap(&excerpt->times, entry->start, entry->end))
		return true;
	if (entry->kind == ENTRY_STAY || entry->kind == ENTRY_RUN_AND_STAY) {
		struct past_thread *thread = add_thread(excerpt, who->pid);

		INSERT_BY_END(&thread->stays, *entry);
	}
	if (entry->kind >= ENTRY_RUN_AND_STAY && entry->kind <= ENTRY_UNKNOWN_RUN) {
		occupant.pid = entry->kind == ENTRY_UNKNOWN_RUN ? UNKNOWN_RUNNER : who->pid;
		cpu_log_add(&VECTOR_REACH(&excerpt->cpus, entry->cpu)->runs, occupant);
	} else if (entry->kind == ENTRY_HANDLER || entry->kind == ENTRY_HALF_A_HANDLER) {
		occupant.pid = entry->kind == ENTRY_HANDLER ? PID_UNKNOWN : DOUBTFUL_HANDLER;
		cpu_log_add(&VECTOR_REACH(&excerpt->cpus, entry->cpu)->handlers, occupant);
	} else if (entry->kind == ENTRY_HOLD) {
		struct past_holds *holds = map_insert(&excerpt->holds, BLOCK_KEY(entry));
		struct past_hold hold = { entry->start, entry->end, who->pid, entry->lock.write };

		INSERT_BY_END(holds, hold);
	} else if (entry->kind >= ENTRY_SPAN) {
		struct past_thread *thread = add_thread(excerpt, who->pid);
		struct past_label label = { entry->start, entry->end, entry->label, entry->state };

		thread->has_labels = true;
		INSERT_BY_END(&thread->labels[entry->kind - ENTRY_SPAN], label);
	} else if (entry->kind != ENTRY_STAY) {
		INSERT_BY_END(&excerpt->waits, *entry);
	}
	return true;
}

/* Of several readers that held the block at once, the one that let go last kept the waiter out. */
static void add_holders(const struct excerpt *excerpt, const struct entry *wait,
			struct cpu_log *holders)
{
	const struct past_holds *holds = map_find(&excerpt->holds, BLOCK_KEY(wait));
	int64_t start = wait->start, end = wait->end;

	for (size_t i = holds ? VECTOR_FIRST_ENDING_AFTER(holds, end) : 0;
	     i-- && holds->at[i].end > start && end > start;) {
		const struct past_hold *hold = &holds->at[i];

		if (hold->pid == wait->who.pid || (!wait->lock.write && !hold->write) ||
		    hold->start >= end)
			continue;
		cpu_log_add(holders, (struct occupant){ MAX(hold->start, start),
							MIN(hold->end, end), .pid = hold->pid });
		end = hold->start;
	}
}

static void add_wait(struct excerpt *excerpt, const struct entry *wait)
{
	struct past_thread *thread = add_thread(excerpt, wait->who.pid);
	struct cpu_log *waits = &thread->lock_waits;
	struct occupant all = { wait->start, wait->end };

	if (wait->kind == ENTRY_TREE_WAIT)
		add_holders(excerpt, wait, &thread->holders);
	else if (wait->lock.holder)
		cpu_log_add(&thread->holders,
			    (struct occupant){ wait->start, wait->end, .pid = wait->lock.holder });
	/* One wait may enclose others. */
	for (; waits->count && waits->at[waits->count - 1].end >= all.start; waits->count--)
		all.start = MIN(all.start, waits->at[waits->count - 1].start);
	cpu_log_add(waits, all);
}

struct error *excerpt_load(struct excerpt *excerpt)
{
	const struct time_ranges *times = &excerpt->times;

	clear(excerpt);
	TRY(timeline_read(excerpt->timeline,
			  (struct time_range){ times->at->start, times->at[times->count - 1].end },
			  TIME_TRACKS, take, excerpt));
	VECTOR_EACH(wait, &excerpt->waits)
		add_wait(excerpt, wait);
	return NULL;
}

const struct past_thread *excerpt_thread(const struct excerpt *excerpt, int32_t pid)
{
	static const struct past_thread none;

	return map_find(&excerpt->threads, MAP_KEY(pid)) ?: &none;
}

const struct past_cpu *excerpt_cpu(const struct excerpt *excerpt, unsigned int cpu)
{
	static const struct past_cpu none;

	return cpu < excerpt->cpus.count ? &excerpt->cpus.at[cpu] : &none;
}

const struct past_label *label_at(const struct past_thread *thread, enum timeline_kind kind,
				  int64_t time, int64_t *until)
{
	__auto_type labels = &thread->labels[kind - ENTRY_SPAN];
	size_t index = VECTOR_FIRST_ENDING_AFTER(labels, time);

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

bool excerpt_next_stay(struct excerpt *excerpt, int32_t pid, int64_t time, struct entry *stay)
{
	const struct past_thread *thread = excerpt_thread(excerpt, pid);
	size_t index = VECTOR_FIRST_ENDING_AFTER(&thread->stays, time);
	const struct entry *next = index < thread->stays.count ? &thread->stays.at[index] : NULL;

	if (!next || next->start > time) {
		const struct entry *first = next_in_life(excerpt, pid, time);

		if (first->kind != ENTRY_EXIT && (!next || first->end <= next->start))
			next = first;
	}
	if (next)
		*stay = *next;
	return next;
}

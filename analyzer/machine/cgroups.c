#include "analyzer/machine/cgroups.h"

#include "formats/events/sched.h"

/* The kernel logs clone flags as a long, so a 32-bit one cuts this off. */
#define CLONE_FLAG_INTO_CGROUP (1ULL << 33)
/* The kernel cuts the path in an event to this length. */
#define LOGGED_PATH_MAX 1023

/*
 * Among the facts for the next pass: the cgroup in which a thread was seen at the end of the stint
 * that began at SINCE. The high bit sets these apart from the machine's other facts.
 */
#define SIGHTING_FACT(pid, since) MAP_KEY(1ULL << 62 | (uint32_t)(pid), since)
/* And that threads have moved. No thread has the pid 0. */
#define MOVES_FACT SIGHTING_FACT(0, 0)

/* In place of a path: a sample has a cgroup that the recording does not name. */
static const char nameless[] = "";

/* A stint is the time from one piece of news about a thread's cgroup to the next. */
struct stint {
	int64_t since;
	const char *presumed; /* by that news; NULL if it named no cgroup */
	bool is_doubted; /* it may have moved unseen, so `presumed` holds only if it is seen there
			  */
};

struct membership {
	int64_t since;
	const char *path;
};

struct thread_cgroups {
	struct stint stint; /* the latest */
	/* The empty cgroup that it has just put a thread into, if no event has said which thread.
	 */
	struct membership filled;
	int64_t process_moved; /* when it last moved and may have taken its process along */
	int64_t last_write; /* the latest event that has set `moves_one_thread` or cleared it */
	bool has_news; /* a list, an event or a sample has told of it */
	bool is_alone; /* we saw it begin a process, which has had no other thread */
	bool moves_one_thread; /* it is writing to a cgroup.threads */
	size_t count, capacity;
	/* Its cgroups in turn, since slices are handed out late. It is unknown before the first. */
	struct membership history[];
};

static const char *latest_path(const struct thread_cgroups *own)
{
	return own->count ? own->history[own->count - 1].path : NULL;
}

static void add_membership(struct cgroups *cgroups, struct thread *thread, int64_t since,
			   const char *path)
{
	struct thread_cgroups *own = thread->cgroups;

	while (own->count && own->history[own->count - 1].since >= since)
		own->count--;
	if (latest_path(own) == path)
		return;
	if (own->count == own->capacity) {
		own->capacity = 2 * own->capacity + 1;
		thread->cgroups = own =
			xrealloc(own, 1, sizeof(*own) + own->capacity * sizeof(*own->history));
	}
	own->history[own->count++] = (struct membership){ since, path };
	cgroups->changes += since != thread->born;
}

/* The cgroup for the whole of STINT, if the thread is SEEN in one at its end, or else with NULL. */
static const char *stint_path(const struct stint *stint, const char *seen)
{
	if (!seen)
		return stint->is_doubted ? NULL : stint->presumed;
	if (seen == nameless)
		return NULL;
	/* If it is not where it should be, nothing tells when it moved. */
	return seen == stint->presumed || (!stint->presumed && !stint->is_doubted) ? seen : NULL;
}

static void begin_stint(struct cgroups *cgroups, struct thread *thread, struct stint stint)
{
	const char *const *seen =
		map_find(cgroups->context->late_facts, SIGHTING_FACT(thread->pid, stint.since));

	if (!thread->cgroups)
		thread->cgroups = NEW(struct thread_cgroups);
	thread->cgroups->stint = stint;
	add_membership(cgroups, thread, stint.since, stint_path(&stint, seen ? *seen : NULL));
}

static void doubt(struct cgroups *cgroups, struct thread *thread, int64_t since)
{
	if (!thread->cgroups->stint.is_doubted)
		begin_stint(cgroups, thread,
			    (struct stint){ since, latest_path(thread->cgroups), true });
}

static bool has_news(const struct thread *thread)
{
	return thread->cgroups && thread->cgroups->has_news;
}

/* The first sighting of a thread tells nothing about the time before its process moved. */
static void await_news(struct cgroups *cgroups, struct thread *thread)
{
	const struct thread *leader =
		threads_find(cgroups->threads, processes_find(cgroups->processes, thread->pid));
	int64_t since = leader && leader->cgroups ? leader->cgroups->process_moved : 0;

	if (!thread->cgroups || thread->cgroups->stint.since < since)
		begin_stint(cgroups, thread, (struct stint){ since });
}

/*
 * Brings THREAD up to date. Any move may be among lost events, and a gap is applied here and not to
 * all threads as it comes.
 */
static struct thread_cgroups *catch_up(struct cgroups *cgroups, struct thread *thread)
{
	if (!has_news(thread))
		await_news(cgroups, thread);

	int64_t since = thread->cgroups->stint.since;
	const struct time_range *gap = time_ranges_overlap(&cgroups->gaps, since, INT64_MAX);

	if (gap)
		doubt(cgroups, thread, MAX(gap->start, since) + 1);
	return thread->cgroups;
}

/* Ends the stint of THREAD at TIME with news that says nothing about the time before. */
static void put_in(struct cgroups *cgroups, struct thread *thread, int64_t time, const char *path)
{
	catch_up(cgroups, thread)->has_news = true;
	begin_stint(cgroups, thread, (struct stint){ time, path });
}

static void note_sighting(struct cgroups *cgroups, struct thread *thread, const char *path)
{
	const struct stint *stint = &catch_up(cgroups, thread)->stint;

	if (stint_path(stint, path) != stint_path(stint, NULL))
		*(const char **)map_insert(cgroups->context->late_facts,
					   SIGHTING_FACT(thread->pid, stint->since)) = path;
}

const char *thread_cgroup(struct cgroups *cgroups, struct thread *thread, int64_t time,
			  int64_t *end)
{
	if (!thread)
		return NULL;

	const struct thread_cgroups *own = catch_up(cgroups, thread);
	size_t next = COUNT_BEFORE(own->history, own->count, item->since <= time);

	if (end && next < own->count)
		*end = MIN(*end, own->history[next].since);
	return next ? own->history[next - 1].path : NULL;
}

key_value cgroups_key(struct cgroups *cgroups, int32_t pid, int64_t time, int64_t *end)
{
	const char *path = thread_cgroup(cgroups, threads_get(cgroups->threads, pid), time, end);

	cgroups->has_known |= path != NULL;
	cgroups->has_unknown |= !path && pid;
	return key_text(path);
}

void cgroups_report(const struct cgroups *cgroups, struct notes *warnings)
{
	if (!cgroups->has_unknown)
		return;
	if (cgroups->context->recording->cgroups_at_start.count)
		notes_add(
			warnings,
			"cgroup is empty where a thread may have changed it unseen: by clone3 into a "
			"cgroup, among lost events, or with its process on a kernel without kprobes");
	else
		notes_add(
			warnings,
			"cgroup is empty%s: the recording does not say which cgroup a thread is in; "
			"record with ftally-record where cgroup v2 is mounted, or with 'perf record "
			"--all-cgroups'",
			cgroups->has_known ? " in places" : "");
}

static void on_sample(void *state, const struct event *event)
{
	struct cgroups *cgroups = state;
	struct thread *thread = threads_get(cgroups->threads, event->pid);
	const char *path = EVENT_FIELDS(cgroup_sample, event)->path;

	if (!thread)
		return;
	note_sighting(cgroups, thread, path ?: nameless);
	/* The sample's own moment is known, whatever becomes of the stints on either side. */
	add_membership(cgroups, thread, event->time, path);
	put_in(cgroups, thread, event->time + 1, path);
}

/* A gap that ends just at START counts, as it has taken the record before. */
static bool has_gap(const struct cgroups *cgroups, int64_t start, int64_t end)
{
	return time_ranges_overlap(&cgroups->gaps, start - 1, end + 1);
}

/* NULL if the PATH of an event is garbled, or may be cut. */
static const char *whole_path(const char *path)
{
	return path && *path == '/' && strlen(path) < LOGGED_PATH_MAX ? path : NULL;
}

/* Only a move or a clone3 fills a cgroup, and the same thread logs that next. */
static void on_population(void *state, const struct event *event)
{
	struct cgroups *cgroups = state;
	const struct cgroup_population *change = EVENT_FIELDS(cgroup_population, event);
	struct thread *logger = threads_get(cgroups->threads, event->pid);

	if (!logger || !change->val || change->root != CGROUP_V2_ROOT ||
	    !recording_enabled(cgroups->context->recording, &cgroup_attach_task))
		return;

	struct thread_cgroups *own = catch_up(cgroups, logger);

	if (!own->filled.path)
		own->filled = (struct membership){ event->time, change->path };
}

/* The cgroup that PARENT puts its child into at TIME. */
static const char *child_path(struct cgroups *cgroups, struct thread *parent, int64_t time,
			      bool may_inherit)
{
	const char *inherited = thread_cgroup(cgroups, parent, time, NULL);
	struct membership filled = parent->cgroups->filled;

	parent->cgroups->filled.path = NULL;
	if (!filled.path)
		return may_inherit ? inherited : NULL;
	/* A lost event may have told of a cgroup further down, or of a move. */
	return has_gap(cgroups, filled.since, time) ? NULL : whole_path(filled.path);
}

/* PARENT may be NULL. */
static void give_birth(struct cgroups *cgroups, struct thread *child, struct thread *parent,
		       bool may_inherit)
{
	put_in(cgroups, child, child->born,
	       parent ? child_path(cgroups, parent, child->born, may_inherit) : NULL);
	child->cgroups->moves_one_thread = false;
	child->cgroups->filled.path = NULL;
	child->cgroups->is_alone = child->tgid == child->pid;
	if (parent && !child->cgroups->is_alone)
		parent->cgroups->is_alone = false;
}

static void on_new_task(void *state, const struct event *event)
{
	struct cgroups *cgroups = state;
	const struct new_task *task = EVENT_FIELDS(new_task, event);
	struct thread *child = threads_get(cgroups->threads, task->pid);

	if (child)
		give_birth(cgroups, child, threads_get(cgroups->threads, event->pid),
			   !(task->clone_flags & CLONE_FLAG_INTO_CGROUP));
}

static void on_fork(void *state, const struct event *event)
{
	struct cgroups *cgroups = state;
	const struct fork *fork = EVENT_FIELDS(fork, event);
	struct thread *child = threads_get(cgroups->threads, fork->child_pid);

	/* A task_newtask may have come first, which tells more. */
	if (child && !(has_news(child) && child->cgroups->stint.since >= child->born))
		give_birth(cgroups, child, threads_get(cgroups->threads, fork->parent_pid), true);
}

/* LEADER has gone to PATH, and so have the other threads of its process if IS_SURE. */
static void move_process(struct cgroups *cgroups, struct thread *leader, int64_t time,
			 const char *path, bool is_sure)
{
	leader->cgroups->process_moved = time;
	MAP_EACH(struct thread *, each, &cgroups->threads->by_pid) {
		struct thread *thread = *each;

		if (thread == leader || !has_news(thread))
			continue;

		int32_t tgid = processes_find(cgroups->processes, thread->pid);

		if (tgid != leader->pid && tgid != PID_UNKNOWN)
			continue;

		bool is_there = latest_path(catch_up(cgroups, thread)) == path;

		if (tgid == leader->pid)
			put_in(cgroups, thread, time, is_sure || is_there ? path : NULL);
		else if (!is_there)
			doubt(cgroups, thread, time);
	}
}

static void note_thread_move(struct cgroups *cgroups, const struct event *event, bool is_under_way)
{
	struct thread *mover = threads_get(cgroups->threads, event->pid);

	if (!mover)
		return;
	catch_up(cgroups, mover)->moves_one_thread = is_under_way;
	mover->cgroups->last_write = event->time;
}

enum move_kind {
	MOVE_OF_THREAD,
	MOVE_OF_PROCESS,
	MOVE_OF_EITHER,
};

/* What the probe tells of the move that EVENT logs. This also ends that move. */
static enum move_kind end_move(struct cgroups *cgroups, const struct event *event)
{
	struct thread *mover = threads_get(cgroups->threads, event->pid);

	if (!mover)
		return MOVE_OF_EITHER;

	struct thread_cgroups *own = catch_up(cgroups, mover);
	enum move_kind kind = MOVE_OF_EITHER;

	if (!has_gap(cgroups, MAX(own->last_write, mover->born), event->time)) {
		if (own->moves_one_thread)
			kind = MOVE_OF_THREAD;
		else if (recording_enabled(cgroups->context->recording, &thread_move_begin))
			kind = MOVE_OF_PROCESS;
	}
	own->filled.path = NULL;
	note_thread_move(cgroups, event, false);
	return kind;
}

static void on_attach(void *state, const struct event *event)
{
	struct cgroups *cgroups = state;
	const struct cgroup_move *move = EVENT_FIELDS(cgroup_move, event);
	struct thread *thread = threads_get(cgroups->threads, move->pid);
	const char *path = whole_path(move->dst_path);
	enum move_kind kind = end_move(cgroups, event);

	if (move->dst_root != CGROUP_V2_ROOT || !thread)
		return;
	if (cgroups->context->recording->is_text)
		map_insert(cgroups->context->late_facts, MOVES_FACT);
	put_in(cgroups, thread, event->time, path);

	int32_t tgid = processes_find(cgroups->processes, thread->pid);
	bool may_lead = tgid == thread->pid || tgid == PID_UNKNOWN;

	if (may_lead && !thread->cgroups->is_alone && kind != MOVE_OF_THREAD)
		move_process(cgroups, thread, event->time, path, kind == MOVE_OF_PROCESS);
}

static void on_thread_move_begin(void *cgroups, const struct event *event)
{
	note_thread_move(cgroups, event, true);
}

static void on_thread_move_end(void *cgroups, const struct event *event)
{
	note_thread_move(cgroups, event, false);
}

static void on_gap(void *state, const struct event *event)
{
	struct cgroups *cgroups = state;

	time_ranges_add(&cgroups->gaps, event->time, event->gap.end);
	cgroups->changes++;
}

const struct subscription cgroup_events[] = {
	{ &cgroup_attach_task, on_attach },
	{ &cgroup_notify_populated, on_population },
	{ &cgroup_sample, on_sample },
	{ &thread_move_begin, on_thread_move_begin },
	{ &thread_move_end, on_thread_move_end },
	{ &task_newtask, on_new_task },
	{ &sched_process_fork, on_fork },
	{ GAPS, on_gap },
	{ .part = process_events },
	{ NULL },
};

void cgroups_start(struct cgroups *cgroups)
{
	VECTOR_EACH(listed, &cgroups->context->recording->cgroups_at_start) {
		struct thread *thread = threads_get(cgroups->threads, listed->pid);

		if (thread)
			put_in(cgroups, thread, 0, listed->path);
	}
}

bool cgroups_need_processes(const struct cgroups *cgroups)
{
	return map_find(cgroups->context->late_facts, MOVES_FACT);
}

void cgroups_finish(struct cgroups *cgroups)
{
	VECTOR_EACH(listed, &cgroups->context->recording->cgroups_at_end) {
		struct thread *thread = threads_find(cgroups->threads, listed->pid);

		/* The id of a dead thread may have been used again after the last record. */
		if (thread && !thread->has_ended)
			note_sighting(cgroups, thread, listed->path);
	}
}

void cgroups_deinit(struct cgroups *cgroups)
{
	free(cgroups->gaps.at);
}

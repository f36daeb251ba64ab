#include "analyzer/machine/threads.h"

void threads_init(struct threads *threads)
{
	map_init(&threads->by_pid, 1, sizeof(struct thread *));
}

static void free_thread(struct thread *thread)
{
	free(thread->timers);
	free(thread->cgroups);
	free(thread);
}

void threads_deinit(struct threads *threads)
{
	MAP_EACH(struct thread *, thread, &threads->by_pid)
		free_thread(*thread);
	map_deinit(&threads->by_pid);
}

struct thread *threads_add(struct threads *threads, int32_t pid)
{
	struct thread *thread = NEW(struct thread);

	thread->pid = pid;
	thread->last_switch = thread->switch_before = thread->free_since = INT64_MIN;
	thread->tgid = PID_UNKNOWN;
	thread->born = -1;
	threads->newest[pid % THREAD_SLOTS] = thread;
	return *(struct thread **)map_insert(&threads->by_pid, MAP_KEY(pid)) = thread;
}

struct thread *threads_look_up(const struct threads *threads, int32_t pid)
{
	struct thread *const *thread = map_find(&threads->by_pid, MAP_KEY(pid));

	return thread ? *thread : NULL;
}

void threads_note_end(struct threads *threads, int32_t pid)
{
	int32_t *slot = &threads->recently_ended[threads->ended_count++ % RECENTLY_ENDED_MAX];
	struct thread **oldest = map_find(&threads->by_pid, MAP_KEY(*slot));

	if (oldest && (*oldest)->has_ended && !(*oldest)->status.is_alive) {
		if (threads->newest[*slot % THREAD_SLOTS] == *oldest)
			threads->newest[*slot % THREAD_SLOTS] = NULL;
		free_thread(*oldest);
		map_remove(&threads->by_pid, oldest);
	}
	*slot = pid;

	struct thread *thread = threads_find(threads, pid);

	if (thread)
		thread->has_ended = true;
}

#include "formats/input/ctf/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/input/ctf/child.h"

/* Each costs a new start from the beginning. */
#define CRASHES_MAX 16
/* Those that a child has open besides its streams. */
#define OTHER_FILES 16
/* The parent cannot keep more busy, and each has its own copy of the metadata. */
#define CHILDREN_FOR_SPEED_MAX 4
#define REPLY_SIZE_MAX (64 << 20)

void worker_init(struct worker *worker, const char *directory, size_t streams, unsigned int threads)
{
	struct rlimit files = { .rlim_max = RLIM_INFINITY };

	getrlimit(RLIMIT_NOFILE, &files);

	uint64_t streams_per_child = MAX(files.rlim_max, OTHER_FILES + 1) - OTHER_FILES;
	uint64_t needed = streams ? (streams - 1) / streams_per_child + 1 : 1;

	*worker =
		(struct worker){ { directory },
				 .child_count = MAX(needed, MIN(threads, CHILDREN_FOR_SPEED_MAX)) };
	map_init(&worker->job.crashes, 1, sizeof(uint64_t));
}

static void stop(struct child_process *child)
{
	int status = 0;

	if (!child->pid)
		return;
	kill(child->pid, SIGKILL);
	while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
		;
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY)
		out_of_memory();
	close(child->socket);
	child->pid = 0;
}

void worker_scope_end(struct worker *worker)
{
	VECTOR_EACH(child, &worker->children)
		stop(child);
	free(worker->children.at);
	map_deinit(&worker->job.crashes);
}

#ifdef HAVE_BABELTRACE2
static struct error *start(const struct worker *worker, struct child_process *child)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start a process for it");

	pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		child_main(&worker->job, ends[1]);
	}

	struct error *error = pid < 0 ? error_errno("cannot start a process for it") : NULL;

	close(ends[1]);
	if (error)
		close(ends[0]);
	child->pid = MAX(pid, 0);
	child->socket = ends[0];
	child->is_working = false;
	return error;
}
#else
static struct error *start(const struct worker *worker UNUSED, struct child_process *child UNUSED)
{
	return error_new("this build of ftally is without it");
}
#endif

static bool receive(const struct child_process *child, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = recv(child->socket, (char *)to + done, size - done, 0);

		if (got > 0)
			done += got;
		else if (!got || errno != EINTR)
			return false;
	}
	return true;
}

/* False if the child has died. */
static bool receive_reply(struct child_process *child, struct reply_header *header,
			  struct message *ret)
{
	while (receive(child, header, sizeof(*header)) && header->size <= REPLY_SIZE_MAX) {
		ret->count = 0;
		VECTOR_RESERVE(ret, header->size);
		if (!receive(child, ret->at, header->size))
			return false;
		ret->count = header->size;
		if (header->kind != REPLY_WORKING)
			return true;

		struct cursor cursor = message_cursor(ret);

		child->is_working = true;
		child->working_on =
			(struct chunk_request){ header->stream, cursor_number(&cursor, 8) };
	}
	return false;
}

static struct error *exchange(struct worker *worker, const struct chunk_request *request,
			      struct message *ret)
{
	struct child_process *child = VECTOR_REACH(
		&worker->children, request ? request->stream % worker->child_count : 0);
	struct reply_header header;

	for (size_t crashes = worker->job.crashes.count; crashes <= CRASHES_MAX; crashes++) {
		if (!child->pid)
			TRY(start(worker, child));
		/* If the child is dead, its last replies still tell what it was working on. */
		if (request)
			send(child->socket, request, sizeof(*request), MSG_NOSIGNAL);
		if (receive_reply(child, &header, ret))
			return header.kind == REPLY_FAILURE
				       ? error_new("%.*s", (int)ret->count, ret->at)
				       : NULL;
		stop(child);
		if (!child->is_working)
			return error_new("it crashes on opening the trace");
		*(uint64_t *)map_insert(&worker->job.crashes, MAP_KEY(child->working_on.stream)) =
			child->working_on.number;
	}
	return error_new("it crashes on more streams than the limit of %d", CRASHES_MAX);
}

struct error *worker_describe(struct worker *worker, struct message *ret)
{
	worker->job.describes = true;
	return error_wrap(exchange(worker, NULL, ret), "libbabeltrace2");
}

struct error *worker_fetch(struct worker *worker, struct chunk_request request, struct message *ret)
{
	return error_wrap(exchange(worker, &request, ret), "libbabeltrace2");
}

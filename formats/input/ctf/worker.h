/* The parent's side of the child process. If that dies on a stream, another carries on without it.
 */
#ifndef FORMATS_INPUT_CTF_WORKER_H
#define FORMATS_INPUT_CTF_WORKER_H

#include <sys/types.h>

#include "formats/input/ctf/protocol.h"

struct child_process {
	pid_t pid; /* 0 while there is none */
	int socket;
	bool is_working;
	struct chunk_request working_on;
};

struct worker {
	struct ctf_job job;
	/* They share out the streams, for speed, and since one may not be able to open them all. */
	VECTOR(struct child_process) children;
	uint64_t child_count;
};

/* The first request starts a child, so the job may be filled in until then. */
void worker_init(struct worker *worker, const char *directory, size_t streams,
		 unsigned int threads);
void worker_scope_end(struct worker *worker);
struct error *worker_describe(struct worker *worker, struct message *ret) MUST_CHECK;
struct error *worker_fetch(struct worker *worker, struct chunk_request request,
			   struct message *ret) MUST_CHECK;

#endif

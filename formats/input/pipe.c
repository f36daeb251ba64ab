#include "formats/input/pipe.h"

#include <errno.h>
#include <unistd.h>

#include "formats/input/recognize.h"

/* Fills BLOCK with what comes next. It is short only at the end of the input. */
static struct error *read_block(int fd, struct file_head *block)
{
	for (block->size = 0; block->size < HEAD_SIZE;) {
		ssize_t size = read(fd, block->bytes + block->size, HEAD_SIZE - block->size);

		if (size == 0)
			break;
		if (size < 0 && errno != EINTR)
			return error_errno("cannot read it");
		block->size += MAX(size, 0);
	}
	return NULL;
}

/* Input that is no trace may have no end, so it has to be refused before it fills the disk. */
static struct error *check_start(const struct file_head *head)
{
	struct file_kind kind;

	TRY(recognize_file(head, &kind));
	if (file_kind_is_text(kind) && head->size == HEAD_SIZE &&
	    !memchr(head->bytes, '\n', HEAD_SIZE) && !memchr(head->bytes, '\r', HEAD_SIZE))
		return error_new("it is not a trace.dat or a perf.data, and has no lines of text");
	return NULL;
}

struct error *pipe_spool(int fd, struct spool **ret)
{
	SCOPED(free) struct file_head *block = NEW(struct file_head);
	SCOPED(spool) struct spool *spool = NULL;

	if (isatty(fd))
		return error_new("it is a terminal; name a file, or pipe a trace in");
	TRY(read_block(fd, block));
	TRY(check_start(block));
	TRY(spool_create(&spool));
	while (block->size) {
		TRY(spool_write(spool, block->bytes, block->size));
		TRY(read_block(fd, block));
	}
	*ret = TAKE(spool);
	return NULL;
}

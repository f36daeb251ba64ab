#include "formats/input/pipe.h"

#include <errno.h>
#include <unistd.h>

#include "formats/input/recognize.h"
#include "formats/input/text/junk.h"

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

/*
 * Looks for junk in START, which is what has arrived so far, under up to LAYERS of compression.
 * Sets *IS_SETTLED if a later look would not be worth its cost.
 */
static struct error *check_so_far(const struct source *start, int layers, bool *is_settled)
{
	SCOPED(free) struct file_head *head = NEW(struct file_head);
	SCOPED(fileset) struct fileset *unpacked = NULL;
	uint64_t allowance = wrapper_allowance(start->size);
	struct file_kind kind;

	if (start->size < HEAD_SIZE)
		return NULL;
	TRY(file_head_read(head, start));
	TRY(recognize_file(head, &kind));
	if (file_kind_is_text(kind))
		return text_refuse_junk(start);
	if (!kind.wrapper || kind.wrapper->archive || !layers) {
		*is_settled = true;
		return NULL;
	}
	TRY(wrapper_unpack(kind.wrapper, start, &allowance, 1, &unpacked));

	struct source inner = unpacked->members.count ? unpacked->members.at->source
						      : (struct source){ .fd = -1 };

	/* Each look unpacks from the start again. */
	*is_settled |= MAX(inner.size, start->size) > JUNK_SAMPLE_SIZE;
	return check_so_far(&inner, layers - 1, is_settled);
}

struct error *pipe_spool(int fd, struct spool **ret)
{
	SCOPED(free) struct file_head *block = NEW(struct file_head);
	SCOPED(spool) struct spool *spool = NULL;
	uint64_t next_look = HEAD_SIZE;
	bool is_settled = false;

	if (isatty(fd))
		return error_new("it is a terminal; name a file, or pipe a trace in");
	TRY(read_block(fd, block));
	TRY(check_start(block));
	TRY(spool_create(&spool));
	while (block->size) {
		TRY(spool_write(spool, block->bytes, block->size));
		TRY(read_block(fd, block));

		struct source start = spool_source(spool);

		if (block->size && !is_settled && start.size >= next_look) {
			TRY(check_so_far(&start, WRAPPERS_MAX, &is_settled));
			next_look *= 2;
		}
	}
	*ret = TAKE(spool);
	return NULL;
}

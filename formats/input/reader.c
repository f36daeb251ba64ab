#include "formats/input/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/input/spool.h"
#include "util/text.h"

struct reader {
	struct recording *recording;
	int fd;
	struct spool *spool;
	struct source source;
	const struct input_format *format;
	void *state;
};

static const struct input_format *const formats[] = { &dat_format, &perf_format, &text_format };

static struct error *spool_stream(struct reader *reader)
{
	SCOPED(free) char *block = xcalloc(1, HEAD_SIZE);
	ssize_t size;

	TRY(spool_create(&reader->spool));
	while ((size = read(reader->fd, block, HEAD_SIZE)) != 0) {
		if (size < 0 && errno != EINTR)
			return error_errno("cannot read it");
		if (size > 0)
			TRY(spool_write(reader->spool, block, size));
	}
	reader->source = spool_source(reader->spool);
	return NULL;
}

static struct error *open_source(struct reader *reader, const char *path)
{
	struct stat status;

	reader->fd = text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (reader->fd < 0 || fstat(reader->fd, &status))
		return error_new("%s", strerror(errno));
	if (!S_ISREG(status.st_mode))
		return spool_stream(reader);
	reader->source = (struct source){ .fd = reader->fd, .size = status.st_size };
	return NULL;
}

static struct error *open_format(struct reader *reader)
{
	size_t size = MIN(reader->source.size, HEAD_SIZE);
	SCOPED(free) uint8_t *head = xcalloc(1, size + 1);

	if (!size)
		return error_new("the file is empty");
	TRY(source_read(&reader->source, 0, head, size));
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (formats[i]->recognize(head, size)) {
			reader->format = formats[i];
			return formats[i]->open(&reader->source, reader->recording, &reader->state);
		}
	}
	return error_new("it is not a trace.dat, a perf.data or a text trace");
}

struct error *reader_open(const char *path, struct recording *recording, struct reader **ret)
{
	SCOPED(reader) struct reader *reader = NEW(struct reader);

	reader->recording = recording;
	TRY(open_source(reader, path));
	TRY(open_format(reader));
	*ret = TAKE(reader);
	return NULL;
}

void reader_destroy(struct reader *reader)
{
	if (reader->state)
		reader->format->close(reader->state);
	if (reader->spool)
		spool_destroy(reader->spool);
	if (reader->fd >= 0)
		close(reader->fd);
	free(reader);
}

struct error *reader_read(struct reader *reader, const struct request *request)
{
	struct recording *recording = reader->recording;

	free(recording->found.cpus.at);
	recording->found = (struct findings){ 0 };
	TRY(reader->format->read(reader->state, request));
	TRY(names_check(recording->names));
	return recording->found.records ? NULL : error_new("the recording holds no events");
}

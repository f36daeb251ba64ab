#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/temporary.h"
#include "util/text.h"

static int open_draft(struct output *output, const char *path, const struct stat *old)
{
	output->draft = draft_create(path, old);
	return output->draft ? output->draft->fd : -1;
}

static int open_path(struct output *output, const char *path)
{
	struct stat old;

	if (stat(path, &old))
		return errno == ENOENT && *path ? open_draft(output, path, NULL) : -1;
	/* /dev/stdout may lead to a regular file, but whoever opened that expects it to stay. */
	if (text_after(path, "/dev/std") || text_after(path, "/dev/fd/") ||
	    text_after(path, "/proc/"))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	return S_ISREG(old.st_mode) ? open_draft(output, path, &old)
				    : open(path, O_WRONLY | O_CLOEXEC);
}

/* Takes NAME. */
static struct output *output_create(char *name)
{
	struct output *output = NEW(struct output);

	output->name = name;
	output->buffer = output->at = xrealloc(NULL, 2, OUTPUT_ROOM);
	output->end = output->buffer + 2 * OUTPUT_ROOM;
	return output;
}

struct error *output_open_temporary(struct output **ret)
{
	SCOPED(output)
	struct output *output =
		output_create(xasprintf("a temporary file in '%s'", temporary_folder()));

	output->fd = temporary_open();
	if (output->fd < 0)
		return error_errno("cannot write %s", output->name);
	*ret = TAKE(output);
	return NULL;
}

struct error *output_open(const char *path, struct output **ret)
{
	bool standard = !path || text_equal(path, "-");
	SCOPED(output)
	struct output *output =
		output_create(standard ? xstrdup("standard output") : xasprintf("'%s'", path));

	output->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : open_path(output, path);
	if (output->fd < 0)
		return error_errno("cannot write %s", output->name);
	*ret = TAKE(output);
	return NULL;
}

void output_flush(struct output *output)
{
	for (const char *at = output->buffer; at < output->at && !output->failure;) {
		ssize_t written = write(output->fd, at, output->at - at);

		if (written >= 0)
			at += written;
		else if (errno != EINTR)
			output->failure = errno;
	}
	output->at = output->buffer;
}

struct error *output_finish(struct output *output)
{
	if (output->fd >= 0) {
		output_flush(output);
		/* Without this, a power cut after the rename could leave an empty file. */
		if (output->draft && !output->failure && fsync(output->fd) && errno != EINVAL)
			output->failure = errno;
		if (!output->draft && close(output->fd) && !output->failure)
			output->failure = errno;
		output->fd = -1;
	}
	errno = output->failure;
	return output->failure ? error_errno("cannot write %s", output->name) : NULL;
}

struct error *output_commit(struct output *output)
{
	TRY(output_finish(output));
	if (!output->draft)
		return NULL;
	if (!draft_put_in_place(output->draft))
		return error_errno("cannot write %s", output->name);
	draft_destroy(TAKE(output->draft));
	return NULL;
}

void output_destroy(struct output *output)
{
	if (output->draft)
		draft_destroy(output->draft);
	else if (output->fd >= 0)
		close(output->fd);
	free(output->buffer);
	free(output->name);
	free(output);
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	for (size_t done = 0, step; done < size; done += step) {
		step = MIN(size - done, OUTPUT_ROOM);
		memcpy(output_reserve(output, step), (const char *)bytes + done, step);
		output->at += step;
	}
}

void output_text(struct output *output, const char *text)
{
	output_write(output, text, strlen(text));
}

void output_printf(struct output *output, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	SCOPED(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	output_text(output, text);
}

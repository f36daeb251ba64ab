/* Takes wrappers off until a format appears, and hands the rest to that format's reader. */
#include "formats/input/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/input/io/format.h"
#include "formats/input/tracefs/tracefs.h"
#include "formats/input/unsupported.h"
#include "formats/input/wrapper/wrapper.h"
#include "util/text.h"

#define NAMES_LISTED 4

struct reader {
	struct recording *recording;
	int fd;
	struct spool *spool; /* for input that cannot seek */
	struct layer {
		const struct wrapper *wrapper; /* NULL for a directory */
		struct fileset *folder;
	} layers[WRAPPERS_MAX]; /* the outermost first */
	size_t depth;
	uint64_t allowance;
	struct source source; /* the innermost file so far */
	const struct input_format *format;
	void *state;
	size_t head_size;
	uint8_t head[HEAD_SIZE];
};

static struct error *open_source(struct reader *reader, struct source source);

static struct error *read_head(struct reader *reader, const struct source *source)
{
	reader->head_size = MIN(source->size, HEAD_SIZE);
	return source_read(source, 0, reader->head, reader->head_size);
}

struct kind {
	const struct wrapper *wrapper; /* if set, it has to come off first */
	const struct input_format *format;
};

extern const struct input_format dat_format, perf_format, text_format;

/* Text has no magic number, so it is whatever is nothing else. */
static const struct input_format *const formats[] = { &dat_format, &perf_format, &text_format };

static struct kind recognize(const struct reader *reader)
{
	const uint8_t *head = reader->head;
	size_t size = reader->head_size;
	struct kind kind = { NULL, &text_format };

	for (size_t i = 0; i < COUNT_OF(formats) && kind.format == &text_format; i++) {
		if (formats[i]->recognize(head, size))
			kind.format = formats[i];
	}
	if (kind.format == &text_format)
		kind.wrapper = wrapper_recognize(head, size);
	else if (terminal_wrapper.recognize(head, size))
		kind.wrapper = &terminal_wrapper;
	return kind;
}

static bool is_text(struct kind kind)
{
	return !kind.wrapper && kind.format == &text_format;
}

/* Refuses what is plainly no trace. */
static struct error *check_head(const struct reader *reader, struct kind kind)
{
	if (!reader->head_size)
		return error_new("the file is empty");
	return is_text(kind) ? refuse_unsupported_file(reader->head, reader->head_size) : NULL;
}

/* Whether the head is that of a trace. Only the reader of text can tell a trace from notes. */
static bool is_trace(const struct reader *reader, const struct source *source)
{
	struct kind kind = recognize(reader);
	SCOPED(error) struct error *error = check_head(reader, kind);

	if (error || !is_text(kind))
		return !error;

	SCOPED(recording) struct recording *scratch = recording_create();
	void *state = NULL;

	error = text_format.open(source, scratch, &state);
	text_format.close(state);
	return !error;
}

/* An archive may hold notes and logs beside its one trace. */
static struct error *open_only_trace(struct reader *reader, const struct fileset *folder)
{
	SCOPED(free) struct text names = { 0 };
	const struct member *trace = NULL;
	size_t traces = 0;

	VECTOR_EACH(member, &folder->members) {
		TRY(read_head(reader, &member->source));
		if (folder->members.count > 1 && !is_trace(reader, &member->source))
			continue;
		trace = member;
		if (traces++ <= NAMES_LISTED)
			text_list(&names, "%s", traces > NAMES_LISTED ? "..." : member->path);
	}
	if (traces > 1)
		return error_new(
			"the archive holds %zu traces (%s); unpack it and name those to read",
			traces, names.at);
	if (!trace)
		return refuse_unsupported_folder(folder) ?: error_new("the archive holds no trace");
	return error_wrap(open_source(reader, trace->source), "%s", names.at);
}

static struct error *open_folder(struct reader *reader, struct fileset *folder)
{
	if (tracefs_recognize(folder)) {
		reader->format = &tracefs_format;
		return tracefs_open(folder, reader->recording, &reader->state);
	}
	if (!folder->directory)
		return open_only_trace(reader, folder);
	TRY(refuse_unsupported_folder(folder));

	/* As `perf record --threads` leaves it. */
	struct member *data = fileset_find(folder, "", "data");

	if (data) {
		TRY(fileset_open(folder, data));
		TRY(read_head(reader, &data->source));
		if (perf_format.recognize(reader->head, reader->head_size))
			return open_source(reader, data->source);
	}
	return error_new("it is a directory, but not a copy of tracefs: it has no per_cpu/ or "
			 "events/header_page");
}

static struct error *open_wrapper(struct reader *reader, const struct wrapper *wrapper)
{
	struct fileset *folder;

	if (reader->depth == WRAPPERS_MAX)
		return error_new("it is packed more than %d times over, which is the limit",
				 WRAPPERS_MAX);
	TRY(wrapper_unpack(wrapper, &reader->source, &reader->allowance, &folder));
	/* A tar archive has no checksum of its data to fail, but it is whole blocks. */
	bool is_suspect =
		folder->damage || (wrapper == &tar_wrapper && reader->source.size % TAR_BLOCK);

	if (is_suspect && terminal_wrapper.recognize(reader->head, reader->head_size)) {
		fileset_destroy(folder);
		wrapper = &terminal_wrapper;
		TRY(wrapper_unpack(wrapper, &reader->source, &reader->allowance, &folder));
	}
	reader->layers[reader->depth++] = (struct layer){ wrapper, folder };
	if (wrapper == &terminal_wrapper)
		notes_add(&reader->recording->warnings, TERMINAL_WARNING);
	if (folder->damage)
		recording_damage(reader->recording, "%s", folder->damage);
	if (wrapper->archive)
		return open_folder(reader, folder);
	return open_source(reader, folder->members.count ? folder->members.at->source
							 : (struct source){ .fd = -1 });
}

static struct error *open_source(struct reader *reader, struct source source)
{
	reader->source = source;
	TRY(read_head(reader, &source));

	struct kind kind = recognize(reader);

	TRY(check_head(reader, kind));
	if (kind.wrapper)
		return open_wrapper(reader, kind.wrapper);
	reader->format = kind.format;
	return kind.format->open(&reader->source, reader->recording, &reader->state);
}

/* Fills the head with what comes next, as far as there is any. */
static struct error *read_stream(struct reader *reader)
{
	for (reader->head_size = 0; reader->head_size < HEAD_SIZE;) {
		ssize_t size = read(reader->fd, reader->head + reader->head_size,
				    HEAD_SIZE - reader->head_size);

		if (size == 0)
			break;
		if (size < 0 && errno != EINTR)
			return error_errno("cannot read it");
		reader->head_size += MAX(size, 0);
	}
	return NULL;
}

/* Before the disk fills up with something that is no trace, and may have no end. */
static struct error *check_stream(const struct reader *reader)
{
	struct kind kind = recognize(reader);

	TRY(check_head(reader, kind));
	if (is_text(kind) && reader->head_size == HEAD_SIZE &&
	    !memchr(reader->head, '\n', HEAD_SIZE) && !memchr(reader->head, '\r', HEAD_SIZE))
		return error_new("it is not a trace.dat or a perf.data, and has no lines of text");
	return NULL;
}

static struct error *spool_stream(struct reader *reader, struct source *source)
{
	if (isatty(reader->fd))
		return error_new("it is a terminal; name a file, or pipe a trace in");
	TRY(read_stream(reader));
	TRY(check_stream(reader));
	TRY(spool_create(&reader->spool));
	while (reader->head_size) {
		TRY(spool_write(reader->spool, reader->head, reader->head_size));
		TRY(read_stream(reader));
	}
	*source = spool_source(reader->spool);
	return NULL;
}

static struct error *open_directory(struct reader *reader, const char *path)
{
	/* The last is where LTTng keeps its trace, which deserves a message of its own. */
	static const char *const subfolders[] = { "events", "per_cpu", "instances", "kernel",
						  NULL };

	TRY(fileset_scan(path, subfolders, &reader->layers->folder));
	reader->depth = 1;
	return open_folder(reader, reader->layers->folder);
}

static struct error *open_path(struct reader *reader, const char *path)
{
	bool standard = text_equal(path, "-");
	const char *name = standard ? "/dev/stdin" : path;
	struct stat status;
	struct source source = { 0 };

	TRY(refuse_live_tracefs(name));
	reader->fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (reader->fd < 0 || fstat(reader->fd, &status))
		return error_new("%s", strerror(errno));
	if (S_ISDIR(status.st_mode))
		return open_directory(reader, name);

	/* Standard input may have been read in part, and some file systems give every size as 0. */
	off_t start = lseek(reader->fd, 0, SEEK_CUR);

	if (S_ISREG(status.st_mode) && start >= 0 && start < status.st_size)
		source = (struct source){ reader->fd, start, status.st_size - start };
	else
		TRY(spool_stream(reader, &source));
	reader->allowance = wrapper_allowance(source.size);
	return open_source(reader, source);
}

/* A damaged wrapper is the likely cause of whatever goes wrong inside it. */
static struct error *blame_wrappers(const struct reader *reader, struct error *error)
{
	for (size_t i = 0; error && i < reader->depth; i++) {
		const char *damage = reader->layers[i].folder->damage;

		if (damage)
			return error_wrap(error, "%s, and what is left cannot be used", damage);
	}
	return error;
}

static void describe_wrappers(const struct reader *reader)
{
	struct recording *recording = reader->recording;

	for (size_t i = reader->depth; i-- && reader->layers[i].wrapper;) {
		SCOPED(free) char *inner = recording->format;

		recording->format =
			xasprintf("%s, in %s", inner ?: "trace", reader->layers[i].wrapper->name);
	}
}

struct error *reader_open(const char *path, struct recording *recording, struct reader **ret)
{
	SCOPED(reader) struct reader *reader = NEW(struct reader);

	reader->recording = recording;
	reader->fd = -1;
	TRY(blame_wrappers(reader, open_path(reader, path)));
	describe_wrappers(reader);
	*ret = TAKE(reader);
	return NULL;
}

void reader_destroy(struct reader *reader)
{
	if (reader->state)
		reader->format->close(reader->state);
	for (size_t i = 0; i < reader->depth; i++)
		fileset_destroy(reader->layers[i].folder);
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
	if (recording->found.records)
		return NULL;
	VECTOR_EACH(warning, &recording->warnings) {
		if (text_after(*warning, "damaged: "))
			return error_new("no event can be read, as it is %s", *warning);
	}
	return error_new("the recording holds no events");
}

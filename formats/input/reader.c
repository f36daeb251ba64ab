/* Takes wrappers off until a format appears, and hands the rest to that format's reader. */
#include "formats/input/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/input/archive_trace.h"
#include "formats/input/copy_survey.h"
#include "formats/input/ctf/ctf.h"
#include "formats/input/pipe.h"
#include "formats/input/recognize.h"
#include "formats/input/stack_join.h"
#include "formats/input/state_encoding.h"
#include "formats/input/tracefs/tracefs.h"
#include "formats/input/wrapper/gzip_stream.h"
#include "util/text.h"

struct reader {
	struct recording *recording;
	int fd;
	struct spool *spool; /* for input that cannot seek */
	enum guess *guess; /* NULL unless it may read a stream */
	struct gzip_stream *stream;
	struct layer {
		const struct wrapper *wrapper; /* NULL for a directory */
		struct fileset *folder;
	} layers[WRAPPERS_MAX]; /* the outermost first */
	size_t depth;
	uint64_t allowance; /* the bytes that the wrappers may still unpack */
	struct source source; /* the innermost file so far */
	const struct input_format *format;
	void *state;
	struct file_head head; /* of that file */
	bool has_sought_copies;
	/* What the recording said of itself before any read that took it to be sound. */
	struct first_verdict {
		bool is_kept, damaged;
		size_t warnings;
		unsigned int damage_notes;
	} verdict;
	struct copy_survey *copies; /* NULL if there can be none */
	struct state_encoding *states; /* NULL until they have been surveyed */
};

static struct error *open_source(struct reader *reader, struct source source);

static struct error *open_archived_trace(struct reader *reader, const struct fileset *archive)
{
	const struct member *trace = NULL;

	TRY(archive_find_trace(archive, &trace));
	return error_wrap(open_source(reader, trace->source), "%s", trace->path);
}

static struct error *open_folder(struct reader *reader, struct fileset *folder)
{
	if (tracefs_recognize(folder)) {
		reader->format = &tracefs_format;
		return tracefs_open(folder, reader->recording, &reader->state);
	}
	if (ctf_recognize(folder)) {
		reader->format = &ctf_format;
		return ctf_open(folder, reader->recording, &reader->state);
	}
	if (!folder->directory)
		return open_archived_trace(reader, folder);

	/* `perf record --threads` writes a directory, whose main file is called "data". */
	struct member *data = fileset_find(folder, "", "data");

	if (data) {
		TRY(fileset_open(folder, data));
		TRY(file_head_read(&reader->head, &data->source));
		if (perf_format.recognize(reader->head.bytes, reader->head.size))
			return open_source(reader, data->source);
	}
	return error_new("it is a directory, but not a copy of tracefs: it has no per_cpu/ or "
			 "events/header_page, nor the file 'metadata' of a CTF trace");
}

/* Only text is read from front to back. False if the file has to be unpacked after all. */
static bool begin_stream(struct reader *reader)
{
	SCOPED(free) struct file_head *head = NEW(struct file_head);
	struct file_kind kind;

	reader->stream = gzip_stream_create(&reader->source, reader->allowance,
					    reader->recording->threads, reader->guess);
	if (!reader->stream)
		return false;

	struct source source = gzip_stream_source(reader->stream);
	SCOPED(error)
	struct error *error = file_head_read(head, &source) ?: recognize_file(head, &kind);

	if (!error && file_kind_is_text(kind))
		return true;
	gzip_stream_destroy(TAKE(reader->stream));
	*reader->guess = GUESS_NONE;
	return false;
}

static struct error *open_wrapper(struct reader *reader, const struct wrapper *wrapper)
{
	struct fileset *folder;

	if (reader->depth == WRAPPERS_MAX)
		return error_new("it is packed more than %d times over, which is the limit",
				 WRAPPERS_MAX);
	/* A pipe could not be opened anew. */
	if (wrapper == &gzip_wrapper && reader->guess && !reader->depth && !reader->spool &&
	    begin_stream(reader)) {
		reader->layers[reader->depth++] = (struct layer){ wrapper, NEW(struct fileset) };
		return open_source(reader, gzip_stream_source(reader->stream));
	}
	TRY(wrapper_unpack(wrapper, &reader->source, &reader->allowance, reader->recording->threads,
			   &folder));
	/*
	 * A terminal may have damaged the wrapper by adding carriage returns. Tar has no checksum
	 * of its data that would show this, but its size is then no whole number of blocks.
	 */
	bool is_suspect =
		folder->damage || (wrapper == &tar_wrapper && reader->source.size % TAR_BLOCK);

	if (is_suspect && terminal_wrapper.recognize(reader->head.bytes, reader->head.size)) {
		fileset_destroy(folder);
		wrapper = &terminal_wrapper;
		TRY(wrapper_unpack(wrapper, &reader->source, &reader->allowance,
				   reader->recording->threads, &folder));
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
	struct file_kind kind;

	reader->source = source;
	TRY(file_head_read(&reader->head, &source));
	TRY(recognize_file(&reader->head, &kind));
	if (kind.wrapper)
		return open_wrapper(reader, kind.wrapper);
	reader->format = kind.format;
	cutting_load(&reader->recording->cutting, (const char *)reader->head.bytes,
		     MIN(reader->head.size, CUTTING_HEAD_SIZE));
	return kind.format->open(&reader->source, reader->recording, &reader->state);
}

static struct error *open_directory(struct reader *reader, const char *path)
{
	/* The last three are where an LTTng session keeps the kernel's traces. */
	static const char *const subfolders[] = { "events",    "per_cpu",  "instances", "kernel",
						  "snapshot*", "archives", NULL };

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

	if (S_ISREG(status.st_mode) && start >= 0 && start < status.st_size) {
		source = (struct source){ reader->fd, start, status.st_size - start };
	} else {
		TRY(pipe_spool(reader->fd, &reader->spool));
		source = spool_source(reader->spool);
	}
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

struct error *reader_open(const char *path, const struct source *source, enum guess *guess,
			  struct recording *recording, struct reader **ret)
{
	SCOPED(reader) struct reader *reader = NEW(struct reader);

	reader->recording = recording;
	reader->guess = text_equal(path, "-") ? NULL : guess;
	reader->fd = -1;
	TRY(blame_wrappers(reader,
			   source ? open_source(reader, *source) : open_path(reader, path)));
	describe_wrappers(reader);
	recording_find_enabled(recording);
	*ret = TAKE(reader);
	return NULL;
}

void reader_destroy(struct reader *reader)
{
	if (reader->state)
		reader->format->close(reader->state);
	for (size_t i = 0; i < reader->depth; i++)
		fileset_destroy(reader->layers[i].folder);
	if (reader->stream)
		gzip_stream_destroy(reader->stream);
	if (reader->copies)
		copy_survey_destroy(reader->copies);
	if (reader->states)
		state_encoding_destroy(reader->states);
	if (reader->spool)
		spool_destroy(reader->spool);
	if (reader->fd >= 0)
		close(reader->fd);
	free(reader);
}

struct ring *reader_ring(const struct reader *reader)
{
	return reader->format->ring ? reader->format->ring(reader->state) : NULL;
}

static struct error *read_events(struct reader *reader, const struct request *request)
{
	if (!request_wants(request, EVENT_STACK))
		return reader->format->read(reader->state, request);

	SCOPED(stack_join) struct stack_join *join = stack_join_create(reader->recording, request);

	TRY(reader->format->read(reader->state, stack_join_request(join)));
	return stack_join_finish(join);
}

/* The readers stop only at an error, so that is how the end of the wanted events reaches them. */
static struct error *consume_until_done(void *context, const struct event *events, size_t count)
{
	const struct request *request = context;

	TRY(request->consume(request->context, events, count));
	return *request->is_done ? error_new("the pass is done") : NULL;
}

static struct error *read_until_done(struct reader *reader, const struct request *request)
{
	struct request wrapped = *request;

	wrapped.context = (void *)request;
	wrapped.consume = consume_until_done;

	SCOPED(error) struct error *error = read_events(reader, &wrapped);

	return *request->is_done ? NULL : TAKE(error);
}

static struct error *read_once(struct reader *reader, const struct request *request)
{
	free(reader->recording->found.cpus.at);
	reader->recording->found = (struct pass_summary){ 0 };
	if (reader->copies && request->survey != SURVEY_OF_COPIES)
		request = copy_survey_apply(reader->copies, request);
	return request->is_done ? read_until_done(reader, request) : read_events(reader, request);
}

static void forget_unchecked_reads(struct reader *reader)
{
	struct recording *recording = reader->recording;

	while (recording->warnings.count > reader->verdict.warnings)
		free(recording->warnings.at[--recording->warnings.count]);
	recording->damaged = reader->verdict.damaged;
	recording->damage_notes = reader->verdict.damage_notes;
	if (reader->states)
		state_encoding_destroy(TAKE(reader->states));
}

static struct error *seek_copies(struct reader *reader, unsigned int threads)
{
	bool may_hold_copies = false;

	if (reader->stream)
		return error_new("a stream cannot be searched before it is read");
	if (reader->verdict.is_kept)
		forget_unchecked_reads(reader);
	if (reader->format->may_hold_copies)
		TRY(reader->format->may_hold_copies(reader->state, threads, &may_hold_copies));
	reader->has_sought_copies = true;
	if (!may_hold_copies)
		return NULL;
	reader->copies = copy_survey_create();

	struct request survey = copy_survey_request(reader->copies, threads);

	TRY(read_once(reader, &survey));
	copy_survey_finish(reader->copies, reader->recording);
	return NULL;
}

static struct error *read_true_states(struct reader *reader, const struct request *request)
{
	if (!state_encoding_matters(reader->recording, request))
		return read_once(reader, request);
	if (!reader->states) {
		reader->states = state_encoding_create(reader->recording);

		struct request survey = state_encoding_survey(reader->states, request->threads);

		TRY(read_once(reader, &survey));
	}
	return read_once(reader, state_encoding_mend(reader->states, request));
}

/* Any failure may come from what seek_copies() would have mended, so it counts only afterwards. */
static struct error *read_unchecked(struct reader *reader, const struct request *request)
{
	const struct recording *recording = reader->recording;

	if (!reader->verdict.is_kept)
		reader->verdict =
			(struct first_verdict){ true, recording->damaged, recording->warnings.count,
						recording->damage_notes };

	SCOPED(error) struct error *error = read_true_states(reader, request);

	if (error)
		TRY(seek_copies(reader, request->threads));
	else
		reader->has_sought_copies = !request->is_done || !*request->is_done;
	*request->starts_over = error;
	return NULL;
}

static struct error *read_checked(struct reader *reader, const struct request *request)
{
	const struct input_format *format = reader->format;

	if (reader->has_sought_copies)
		return read_true_states(reader, request);
	if (request->starts_over && format->can_check_as_it_reads &&
	    format->can_check_as_it_reads(reader->state, request))
		return read_unchecked(reader, request);
	TRY(seek_copies(reader, request->threads));
	return read_true_states(reader, request);
}

struct error *reader_read(struct reader *reader, const struct request *request)
{
	struct recording *recording = reader->recording;

	recording_find_enabled(recording);
	TRY(read_checked(reader, request));
	if (request->starts_over && *request->starts_over)
		return NULL;
	TRY(names_check(recording->names));
	recording_add_events_of_whole(recording);
	if (recording->found.records || (request->is_done && *request->is_done))
		return NULL;
	VECTOR_EACH(warning, &recording->warnings) {
		if (text_after(*warning, "damaged: "))
			return error_new("no event can be read, as it is %s", *warning);
	}
	return error_new("the recording holds no events");
}

#include "formats/input/dat/shift.h"

#ifdef HAVE_LIBTRACECMD

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "formats/input/dat/numbers.h"
#include "formats/input/ring/pages.h"
#include "formats/input/ring/tracing_data.h"
#include "util/text.h"

/* The file is big-endian with 8-byte longs, and its pages can be mapped on any host. */
#define PAGE_SIZE_USED (64 << 10)
#define TIME_EXTEND 30U
/* An extension of time, then a record of one word. */
#define ENTRY_SIZE 16
#define FILE_NAME "ftally-shift"

static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:65520;\tsigned:1;\n";

/* The library keeps state in globals. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static void put_number(struct text *file, uint64_t number, size_t size)
{
	char bytes[8];

	for (size_t i = size; i--; number >>= 8)
		bytes[i] = (char)number;
	text_add(file, bytes, size);
}

static void put_string(struct text *file, const char *string)
{
	text_add(file, string, strlen(string) + 1);
}

static size_t round_to_page(size_t size)
{
	return (size + PAGE_SIZE_USED - 1) / PAGE_SIZE_USED * PAGE_SIZE_USED;
}

static void pad_to_page(struct text *file)
{
	size_t missing = round_to_page(file->count) - file->count;

	VECTOR_RESERVE(file, missing + 1);
	memset(file->at + file->count, 0, missing + 1);
	file->count += missing;
}

static void put_description(struct text *file)
{
	put_string(file, TRACING_MAGIC "6");
	put_number(file, true, 1);
	put_number(file, 8, 1);
	put_number(file, PAGE_SIZE_USED, 4);
	put_string(file, "header_page");
	put_number(file, strlen(header_page), 8);
	text_add(file, header_page, strlen(header_page));
	put_string(file, "header_event");
	put_number(file, 1, 8);
	text_add(file, "\n", 1);
	/* No formats of ftrace or of other systems, no symbols, printk formats or task names. */
	for (int i = 0; i < 4; i++)
		put_number(file, 0, 4);
	put_number(file, 0, 8);
}

static void put_options(struct text *file, const struct shift *shift)
{
	SCOPED(free) char *offset = xasprintf("%" PRId64, shift->correction.offset);

	put_string(file, "options  ");
	put_number(file, OPTION_TIME_SHIFT, 2);
	put_number(file, 20 + 32 * shift->sample_count, 4);
	put_number(file, 1, 8); /* the host's trace ID */
	put_number(file, shift->flags, 4);
	put_number(file, 1, 4);
	put_number(file, shift->sample_count, 4);
	for (size_t column = 0; column < 4; column++) {
		for (size_t i = 0; i < shift->sample_count; i++) {
			const struct clock_sample *at = &shift->samples[i];
			const uint64_t row[] = { at->time, at->offset, at->scaling, at->fraction };

			put_number(file, row[column], 8);
		}
	}
	put_number(file, OPTION_TSC2NSEC, 2);
	put_number(file, 16, 4);
	put_number(file, shift->correction.multiplier, 4);
	put_number(file, shift->correction.shift, 4);
	put_number(file, 0, 8);
	put_number(file, OPTION_OFFSET, 2);
	put_number(file, strlen(offset) + 1, 4);
	put_string(file, offset);
	put_number(file, OPTION_DONE, 2);
}

/* Returns how many of the times it took. */
static size_t put_page(struct text *file, const uint64_t *times, size_t count)
{
	size_t taken = 1;

	while (taken < MIN(count, PAGE_SIZE_USED / ENTRY_SIZE - 2) &&
	       (times[taken] - times[taken - 1]) >> (DELTA_BITS + 32) == 0)
		taken++;
	put_number(file, times[0], 8);
	put_number(file, taken * ENTRY_SIZE, 8);
	for (size_t i = 0; i < taken; i++) {
		uint64_t delta = i ? times[i] - times[i - 1] : 0;

		put_number(file, TIME_EXTEND << DELTA_BITS | delta % (1 << DELTA_BITS), 4);
		put_number(file, delta >> DELTA_BITS, 4);
		put_number(file, 1 << DELTA_BITS, 4);
		put_number(file, 0, 4);
	}
	pad_to_page(file);
	return taken;
}

static void put_file(struct text *file, const struct shift *shift, const uint64_t *times,
		     size_t count)
{
	SCOPED(free) struct text pages = { 0 };

	for (size_t done = 0; done < count;)
		done += put_page(&pages, times + done, count - done);
	put_description(file);
	put_number(file, 1, 4);
	put_options(file, shift);
	put_string(file, "flyrecord");
	put_number(file, round_to_page(file->count + 16), 8);
	put_number(file, pages.count, 8);
	pad_to_page(file);
	text_add(file, pages.at, pages.count);
}

/*
 * libtracecmd 3.1.6 leaves a closed file mapped, so memory would grow with every batch of pages.
 * Only the kernel's list tells whether a version does that. Call this with the library's lock.
 */
static void unmap_closed_files(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	SCOPED(free) char *line = NULL;
	size_t capacity = 0;

	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0) {
		void *start, *end;

		if (strstr(line, " /memfd:" FILE_NAME " (deleted)") &&
		    sscanf(line, "%p-%p", &start, &end) == 2)
			munmap(start, (char *)end - (char *)start);
	}
	fclose(maps);
}

/* Takes over FD. Returns how many times it got. */
static size_t read_times(int fd, uint64_t *times, size_t count)
{
	size_t done = 0;

	pthread_mutex_lock(&library_lock);
	tracecmd_set_loglevel(TEP_LOG_NONE);

	struct tracecmd_input *input = tracecmd_open_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);

	for (struct tep_record *record;
	     input && done < count && (record = tracecmd_read_data(input, 0));) {
		times[done++] = record->ts;
		tracecmd_free_record(record);
	}
	tracecmd_close(input);
	unmap_closed_files();
	pthread_mutex_unlock(&library_lock);
	return done;
}

struct error *shift_times(const struct shift *shift, uint64_t *times, size_t count)
{
	SCOPED(free) struct text file = { 0 };
	int fd = memfd_create(FILE_NAME, MFD_CLOEXEC);

	if (fd < 0)
		return error_errno("cannot make a file for libtracecmd");
	put_file(&file, shift, times, count);
	if (pwrite(fd, file.at, file.count, 0) != (ssize_t)file.count) {
		close(fd);
		return error_new("cannot write a file for libtracecmd");
	}
	if (read_times(fd, times, count) != count)
		return error_new("libtracecmd cannot shift its times");
	return NULL;
}

struct error *shift_check(void)
{
	return NULL;
}

#else

struct error *shift_times(const struct shift *shift UNUSED, uint64_t *times UNUSED,
			  size_t count UNUSED)
{
	return shift_check();
}

struct error *shift_check(void)
{
	return error_new(
		"it is a guest's trace, and this build of ftally has no libtracecmd to put "
		"it on the host's clock; save 'trace-cmd report -t' to a file and read that");
}

#endif

#include "tools/record/older_records.h"

#include <unistd.h>

#include "tools/record/say.h"
#include "util/temporary.h"

enum snapshot_state snapshot_state(const struct tracing *tracing)
{
	int fd = tracefs_instance_file_open(tracing->top, "snapshot", O_RDONLY | O_CLOEXEC);
	char head[512] = "";

	if (fd < 0)
		return SNAPSHOT_UNAVAILABLE;

	/* An empty snapshot starts with a comment on its state. A full one may be very long. */
	ssize_t size = read(fd, head, sizeof(head) - 1);

	close(fd);
	if (strstr(head, "# * Snapshot is freed *"))
		return SNAPSHOT_FREE;
	if (!size || strstr(head, "# * Snapshot is allocated *"))
		return SNAPSHOT_UNAVAILABLE;
	return SNAPSHOT_HOLDS_RECORDS;
}

uint64_t older_records_count(const struct tracing *tracing)
{
	uint64_t entries = 0;

	VECTOR_EACH(cpu, &tracing->cpus)
		entries += tracing_statistic(tracing->top, *cpu, "entries");
	return entries;
}

/*
 * Whether the buffer holds EXPECTED records after a swap. The write's success does not tell: the
 * kernel ignores it while a reader of `trace` has paused tracing.
 */
static bool swap(const struct tracing *tracing, uint64_t expected)
{
	tracefs_instance_file_write(tracing->top, "snapshot", "1");
	return older_records_count(tracing) == expected;
}

static void free_snapshot(const struct tracing *tracing)
{
	say_error(error_wrap(tracing_set(tracing->top, "snapshot", "0"), "warning"));
}

bool older_records_swap_out(const struct tracing *tracing)
{
	if (swap(tracing, 0))
		return true;
	free_snapshot(tracing);
	return false;
}

void older_records_swap_in(const struct tracing *tracing, uint64_t count)
{
	if (swap(tracing, count))
		free_snapshot(tracing);
	else
		say("warning: cannot put the older records back; '%s/snapshot' has them",
		    tracing->folder);
}

static bool copy(int from, int to)
{
	char block[1 << 14];
	ssize_t size;

	while ((size = read(from, block, sizeof(block))) > 0) {
		if (!temporary_append(to, block, size))
			return false;
	}
	return !size;
}

/*
 * They go into the temporary folder: beside the recording, the gate would take the file for a run.
 */
struct error *older_records_save(const struct tracing *tracing, const char *file)
{
	SCOPED(free) char *path = xasprintf("%s/ftally-older-%s-XXXXXX", temporary_folder(), file);
	int from = tracefs_instance_file_open(tracing->top, file, O_RDONLY | O_CLOEXEC);
	int to = from < 0 ? -1 : mkostemp(path, O_CLOEXEC);
	struct error *error = NULL;

	if (to >= 0 && copy(from, to) && !fsync(to))
		say("note: the older records of '%s/%s' cannot stay there, and are saved in '%s'",
		    tracing->folder, file, path);
	else
		error = error_errno("cannot save the older records of '%s/%s' in '%s' (see TMPDIR)",
				    tracing->folder, file, temporary_folder());
	if (error && to >= 0)
		unlink(path);
	if (to >= 0)
		close(to);
	if (from >= 0)
		close(from);
	return error;
}

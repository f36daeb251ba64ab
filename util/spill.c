#include "util/spill.h"

#include <errno.h>
#include <unistd.h>

#include "util/temporary.h"

#define BUFFER_BYTES (128 << 10)

bool spill_is_early(void)
{
	return getenv("FTALLY_SPILL_EARLY");
}

static bool stays_in_memory;

void spills_keep_in_memory(bool on)
{
	stays_in_memory = on;
}

void spill_init(struct spill *spill)
{
	*spill = (struct spill){ .memory = stays_in_memory    ? SIZE_MAX
					   : spill_is_early() ? 1
							      : BUFFER_BYTES,
				 .fd = -1 };
}

void spill_deinit(struct spill *spill)
{
	if (spill->fd >= 0)
		close(spill->fd);
	free(spill->buffer);
}

static void move_to_file(struct spill *spill)
{
	size_t used = spill->at - spill->buffer;

	if (spill->fd < 0)
		spill->fd = temporary_open();
	if (spill->fd < 0 || !temporary_append(spill->fd, spill->buffer, used)) {
		spill->failure = errno;
		return;
	}
	spill->filed += used;
	spill->at = spill->buffer;
}

void spill_make_room(struct spill *spill, size_t size)
{
	size_t capacity = spill->end - spill->buffer;

	if (capacity >= spill->memory && !spill->failure)
		move_to_file(spill);

	size_t used = spill->at - spill->buffer;

	if (capacity - used >= size)
		return;
	spill->buffer = vector_grow(spill->buffer, &capacity, used + size, 1);
	spill->at = spill->buffer + used;
	spill->end = spill->buffer + capacity;
}

struct spill_reader *spill_reader_create(const struct spill *spill, uint64_t offset)
{
	struct spill_reader *reader = NEW(struct spill_reader);

	reader->spill = spill;
	reader->offset = offset;
	reader->at = reader->end = reader->buffer;
	return reader;
}

/* Copies up to SIZE bytes from the reader's offset, and returns their number. */
static size_t fetch(struct spill_reader *reader, uint8_t *to, size_t size)
{
	const struct spill *spill = reader->spill;

	if (reader->offset >= spill->filed) {
		size = MIN(size, spill_size(spill) - reader->offset);
		memcpy(to, spill->buffer + (reader->offset - spill->filed), size);
		return size;
	}

	ssize_t got = pread(spill->fd, to, MIN(size, spill->filed - reader->offset),
			    (off_t)reader->offset);

	if (got <= 0 && (!got || errno != EINTR))
		reader->failure = got ? errno : EIO;
	return MAX(got, 0);
}

void spill_refill(struct spill_reader *reader)
{
	size_t held = reader->end - reader->at;

	memmove(reader->buffer, reader->at, held);
	while (held < sizeof(reader->buffer) && reader->offset < spill_size(reader->spill) &&
	       !reader->failure) {
		size_t got = fetch(reader, reader->buffer + held, sizeof(reader->buffer) - held);

		held += got;
		reader->offset += got;
	}
	if (reader->failure)
		held = 0;
	memset(reader->buffer + held, 0, sizeof(reader->buffer) - held);
	reader->at = reader->buffer;
	reader->end = reader->buffer + sizeof(reader->buffer);
}

struct error *spill_reader_error(const struct spill_reader *reader)
{
	if (!reader->failure)
		return NULL;
	errno = reader->failure;
	return error_errno("cannot read back a temporary file in '%s'", temporary_folder());
}

/* What `atrace -z` writes: the line "TRACE:", and then the text as a zlib stream. */
#include "formats/input/text/unwrap.h"

#include <inttypes.h>
#include <zlib.h>

struct stream {
	z_stream zlib;
	int status;
	/* The terminal of `adb shell` puts this many CRs before each LF, also within the stream. */
	size_t added_returns;
	uint8_t packed[COPY_SIZE], plain[COPY_SIZE];
};

static bool is_zlib(struct scan text)
{
	return scan_starts(&text, "\x78\x9c") || scan_starts(&text, "\x78\x01") ||
	       scan_starts(&text, "\x78\xda");
}

/* Moves HEAD to the stream. */
static bool find_stream(struct scan *head, size_t *added_returns)
{
	*added_returns = 0;
	if (is_zlib(*head))
		return true;
	if (!scan_find(head, "TRACE:"))
		return false;
	while (*added_returns < 2 && scan_skip(head, "\r"))
		++*added_returns;
	return scan_skip(head, "\n") && is_zlib(*head);
}

bool atrace_recognize(struct scan head)
{
	size_t added_returns;

	return find_stream(&head, &added_returns);
}

static size_t remove_returns(uint8_t *bytes, size_t size, size_t added)
{
	size_t kept = 0;

	for (size_t i = 0; i < size; i++) {
		for (size_t left = added;
		     bytes[i] == '\n' && left && kept && bytes[kept - 1] == '\r'; left--)
			kept--;
		bytes[kept++] = bytes[i];
	}
	return kept;
}

/* Reads on from *OFFSET. CRs at the end are left for next time, since an LF may follow them. */
static struct error *refill(struct stream *stream, const struct source *source, uint64_t *offset)
{
	size_t size = MIN(source->size - *offset, COPY_SIZE);

	TRY(source_read(source, *offset, stream->packed, size));
	while (size > COPY_SIZE - stream->added_returns && stream->packed[size - 1] == '\r')
		size--;
	*offset += size;
	stream->zlib.next_in = stream->packed;
	stream->zlib.avail_in = remove_returns(stream->packed, size, stream->added_returns);
	return NULL;
}

static struct error *inflate_all(struct stream *stream, const struct source *source,
				 uint64_t *offset, struct spool *to)
{
	while (stream->status == Z_OK) {
		if (!stream->zlib.avail_in && *offset < source->size)
			TRY(refill(stream, source, offset));
		stream->zlib.next_out = stream->plain;
		stream->zlib.avail_out = COPY_SIZE;
		stream->status = inflate(&stream->zlib, Z_NO_FLUSH);
		if (stream->status == Z_MEM_ERROR)
			out_of_memory();
		TRY(spool_write(to, stream->plain, COPY_SIZE - stream->zlib.avail_out));
	}
	return NULL;
}

struct error *atrace_copy(const struct source *source, struct scan head, struct spool *to,
			  struct recording *recording)
{
	SCOPED(free) struct stream *stream = NEW(struct stream);
	const char *start = head.at;

	find_stream(&head, &stream->added_returns);
	if (inflateInit(&stream->zlib) != Z_OK)
		out_of_memory();

	uint64_t offset = head.at - start;
	struct error *error = inflate_all(stream, source, &offset, to);

	if (!error && stream->status != Z_STREAM_END)
		recording_damage(
			recording,
			"atrace's compressed stream %s byte %" PRIu64 "; what followed is missing",
			stream->status == Z_BUF_ERROR ? "is cut short at" : "is corrupt before",
			offset - stream->zlib.avail_in);
	inflateEnd(&stream->zlib);
	return error;
}

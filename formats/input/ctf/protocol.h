/*
 * libbabeltrace2 aborts on some corrupt input, can take all memory on other input, and cannot be
 * used by two threads. So it runs in a child process, and this is what the two say to each other.
 * Numbers take eight bytes in this machine's order, and bytes come after a number for their length.
 */
#ifndef FORMATS_INPUT_CTF_PROTOCOL_H
#define FORMATS_INPUT_CTF_PROTOCOL_H

#include "formats/input/binary/transcoder.h"
#include "util/bytes.h"

#define STREAMS_MAX 16384
/* With room for those that say whose event it is. */
#define CTF_FIELDS_MAX (2 * TRANSCODED_FIELDS_MAX)

/* The parent asks for a stream's chunks in turn, by their numbers. */
struct chunk_request {
	uint64_t stream, number;
};

enum reply_kind {
	REPLY_WORKING, /* on `stream`, which is to blame if the child dies now */
	REPLY_FAILURE, /* the library's message; nothing follows */
	/*
	 * The count of environment entries, and each one's name and value as text. The count of
	 * event classes, and each one's stream class, name and count of fields, with each field's
	 * name, value_kind and whether it is context. The count of streams, and each one's stream
	 * class and CPU, which is CPU_UNKNOWN if it has none.
	 */
	REPLY_DESCRIPTION,
	REPLY_CHUNK, /* records in time order; none after the stream's end */
};

struct reply_header {
	uint64_t kind, stream, size;
};

/* An event's record has the place of its class instead, and holds its fields if they are needed. */
enum {
	RECORD_GAP = -1, /* holds its end, and the count of lost events or 0 */
	RECORD_BEGINNING = -2, /* before this time, the stream's packets cover nothing */
	RECORD_DAMAGE = -3, /* holds its cause */
};

struct record_header {
	int32_t kind;
	uint32_t size; /* of what follows */
	int64_t time;
};

/* What the child is to do. It has a copy from when it was forked. */
struct ctf_job {
	const char *directory;
	bool describes; /* it sends the description, and ends */
	const bool *needs_fields; /* by event class */
	size_t class_count;
	bool marks_edges; /* what lies outside a stream's first and last packet is a gap */
	bool marks_holes; /* and so is what lies between two packets */
	struct map crashes; /* from a stream to the number of the chunk that the library dies on */
};

/* Starts zeroed; free `at`. */
struct message {
	uint8_t *at;
	size_t count, capacity;
};

static inline void message_add(struct message *message, const void *bytes, size_t size)
{
	VECTOR_RESERVE(message, size);
	memcpy(message->at + message->count, bytes, size);
	message->count += size;
}

static inline void message_add_number(struct message *message, uint64_t number)
{
	message_add(message, &number, sizeof(number));
}

static inline void message_add_text(struct message *message, const char *text)
{
	message_add_number(message, strlen(text));
	message_add(message, text, strlen(text));
}

static inline struct cursor message_cursor(const struct message *message)
{
	return (struct cursor){ message->at, message->count, HOST_IS_BIG_ENDIAN };
}

static inline struct field_value message_take_value(struct cursor *cursor, enum value_kind kind)
{
	struct field_value value = { cursor_number(cursor, 8) };

	if (kind >= VALUE_COMM && !(value.bytes = cursor_take(cursor, value.number)))
		value.number = 0;
	return value;
}

#endif

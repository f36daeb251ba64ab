/* In the child: turns the messages of one stream into chunks of records. */
#ifndef FORMATS_INPUT_CTF_CHUNKS_H
#define FORMATS_INPUT_CTF_CHUNKS_H

#include "formats/input/ctf/classes.h"

/* Set the first three before its first use, and zero the rest. */
struct stream_reader {
	const struct ctf_job *job;
	struct event_classes *classes; /* filled in by the first stream that begins */
	bt_message_iterator *iterator;

	bt_message_array_const messages;
	uint64_t next, count;
	const bt_stream *stream; /* once it has begun */
	unsigned int cpu;
	bool has_begun, has_packets, has_ended;
	bool is_skipping; /* events whose times are wrong */
	bool has_met_zeros; /* in the packet at hand, of which nothing more is taken */
	int64_t last, packet_start, packet_end;
	size_t packet_at; /* where the records of the packet at hand start in the chunk */

	struct message chunk;
	uint64_t chunks_made;
};

/* Reads no further than needed to know `stream` and `cpu`. */
void stream_reader_peek(struct stream_reader *reader);
/* Lets go of its iterator, and so of its file. */
void stream_reader_close(struct stream_reader *reader);
/* Replaces `chunk` by the next one, which is empty after the end. */
void stream_reader_next(struct stream_reader *reader);
/* The same, for when the library would die on it: the chunk says that the rest is lost. */
void stream_reader_give_up(struct stream_reader *reader);
/* What the library's last failure was, for the caller to free. */
char *library_failure(void);

#endif

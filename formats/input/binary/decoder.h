/* Turns the payload of a binary record into events, with offsets resolved once for each type. */
#ifndef FORMATS_INPUT_BINARY_DECODER_H
#define FORMATS_INPUT_BINARY_DECODER_H

#include "formats/events/batch.h"
#include "formats/input/binary/earlier_boot.h"
#include "formats/input/binary/schema.h"

/* common_type, common_flags, common_preempt_count and common_pid: the same in every kernel. */
#define COMMON_SIZE 8
#define COMMON_PID_OFFSET 4

/* The context in the common_flags of the record at DATA. */
static inline enum event_context record_context(const uint8_t *data, size_t size)
{
	return size < COMMON_SIZE ? CONTEXT_UNKNOWN : context_of_flags(data[2]);
}

struct decoder;

/* One for each thread and pass; create them on one thread. Its arguments must outlive it. */
struct error *decoder_create(struct schema *schema, const struct request *request,
			     const struct recording *recording, struct decoder **ret) MUST_CHECK;
void decoder_destroy(struct decoder *decoder);
DEFINE_SCOPED(decoder)
/* Takes on the formats that were added to its schema since, whose IDs have to be higher. */
struct error *decoder_add_formats(struct decoder *decoder) MUST_CHECK;

/* Says which instance the next records are from. A stack belongs to an event of its own buffer. */
void decoder_set_instance(struct decoder *decoder, unsigned int instance,
			  const struct earlier_boot *boot);

/*
 * Appends the wanted events of one record, its EVENT_RECORD last. DATA starts at common_type.
 * ORIGIN gives the time, CPU, context and comm, and gets the pid. Returns false, and adds nothing,
 * for a record that does not fit its format: that is damage. One with no format is named
 * "unknown_ID".
 */
bool decoder_decode(struct decoder *decoder, const uint8_t *data, size_t size, struct event *origin,
		    struct batch *batch);

/*
 * In place of that, for a survey of copies: appends the record's EVENT_RECORD, with its name and
 * digest. SIZE is at least COMMON_SIZE.
 */
struct event *decoder_survey(struct decoder *decoder, const uint8_t *data, size_t size,
			     const struct event *origin, struct batch *batch);
const struct request *decoder_request(const struct decoder *decoder);

struct listed_record {
	const uint8_t *data;
	size_t size; /* at least COMMON_SIZE */
	int64_t time;
};

/* The same for many records of CPU. Returns how many come before the first that does not fit. */
size_t decoder_decode_listed(struct decoder *decoder, const struct listed_record *records,
			     size_t count, unsigned int cpu, struct batch *batch);

/*
 * By event ID, of which there are 65,536. If such a record can be passed over, this is the one type
 * that it shows the recording to hold; if it has to be decoded, 0.
 */
const uint8_t *decoder_unwanted(const struct decoder *decoder);

/* Warns if the decoder met records that the recording has no format for. */
void decoder_report(const struct decoder *decoder, struct recording *recording);

#endif

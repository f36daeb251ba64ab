/*
 * For files that store each field on its own, as Perfetto's and CTF do. Their events are laid out
 * as the kernel would have, with a `format` to match, and go through the decoder like any other.
 */
#ifndef FORMATS_INPUT_BINARY_TRANSCODER_H
#define FORMATS_INPUT_BINARY_TRANSCODER_H

#include "formats/events/batch.h"
#include "formats/events/recording.h"

#define TRANSCODED_FIELDS_MAX 32
#define TRANSCODED_FORMATS_MAX 8192
#define COMM_SIZE 16

enum value_kind {
	VALUE_INT32,
	VALUE_UINT32,
	VALUE_INT64,
	VALUE_UINT64,
	VALUE_POINTER,
	VALUE_COMM, /* this and the following have bytes */
	VALUE_TEXT,
	VALUE_BYTE_ARRAY,
	VALUE_NUMBER_ARRAY, /* of 64-bit numbers in this machine's byte order */
};

struct named_field {
	const char *name; /* ftrace's */
	enum value_kind kind;
};

struct field_value {
	uint64_t number; /* or the length of the bytes */
	const void *bytes;
};

/* A value for the field "common_flags" goes where the kernel keeps it. */
struct transcoded_format {
	uint16_t id, size;
	uint8_t unwanted_type; /* as decoder_unwanted() gives it */
	uint8_t count;
	uint8_t kinds[TRANSCODED_FIELDS_MAX];
	uint16_t offsets[TRANSCODED_FIELDS_MAX];
};

struct transcoder;

/* One for each thread and pass. Its arguments must outlive it. */
struct error *transcoder_create(const struct request *request, const struct recording *recording,
				struct transcoder **ret) MUST_CHECK;
void transcoder_destroy(struct transcoder *transcoder);

/*
 * Adds a format, which lives as long as the transcoder. SYSTEM is NULL if the file does not say.
 * Characters that ftrace's names cannot have become underscores.
 */
struct error *transcoder_define(struct transcoder *transcoder, const char *system, const char *name,
				const struct named_field *fields, size_t count,
				const struct transcoded_format **ret) MUST_CHECK;

/* If nothing is wanted of a record of FORMAT, this is all that it needs. */
static inline bool transcoder_passes_over(const struct transcoded_format *format,
					  struct batch *batch)
{
	if (format->unwanted_type)
		type_set_add(&batch->present, format->unwanted_type);
	return format->unwanted_type;
}

/* As decoder_decode(), from a value for each field. ORIGIN gives the pid too. */
bool transcoder_decode(struct transcoder *transcoder, const struct transcoded_format *format,
		       const struct field_value *values, struct event *origin, struct batch *batch);

#endif

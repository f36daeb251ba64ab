/* Compares a buffer's statistics with the number of RECORDS that the file has of it. */
#ifndef FORMATS_INPUT_RING_SHORTFALL_H
#define FORMATS_INPUT_RING_SHORTFALL_H

#include "formats/input/ring/ring.h"

uint64_t counted_records(const struct ring_buffer *buffer);
/* How many of the records that the kernel handed out are gone, though the file shows no damage. */
uint64_t missing_records(const struct ring *ring, const struct ring_buffer *buffer,
			 uint64_t records);
/*
 * How many of the newest records stayed in the kernel. Records are read oldest first, so that is
 * what is missing if the file has all that were read.
 */
uint64_t unread_records(const struct ring *ring, const struct ring_buffer *buffer,
			uint64_t records);
/* How many of the oldest records were read, and are not in the file. */
uint64_t discarded_records(const struct ring *ring, const struct ring_buffer *buffer,
			   uint64_t records);

#endif

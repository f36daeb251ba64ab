/*
 * The records that a pass leaves out, because another instance holds them too. A survey finds them
 * (see copy_survey.h), in which a reader gives just an EVENT_RECORD for each record, with its
 * member `surveyed` filled in. There a gap has `surveyed.instance` in place of what it concerns.
 */
#ifndef FORMATS_INPUT_IO_COPIES_H
#define FORMATS_INPUT_IO_COPIES_H

#include "formats/events/event.h"
#include "util/map.h"

/* Where a record lies, in any terms that are the same in each pass. Two lie 8 bytes apart or more.
 */
struct record_place {
	uint64_t area;
	uint32_t offset;
};

static inline struct record_place place_in_file(uint64_t offset)
{
	return (struct record_place){ offset >> 32, (uint32_t)offset };
}

struct copies {
	struct map pages; /* a bit for each 8 bytes of the input, where there are any copies */
};

void copies_init(struct copies *copies);
void copies_deinit(struct copies *copies);
void copies_set(struct copies *copies, struct record_place place, bool is_copy);
/* Any thread may ask. */
bool copies_hold(const struct copies *copies, struct record_place place);

/* Adds LENGTH bytes to the DIGEST of a record. */
uint64_t digest_add(uint64_t digest, const void *bytes, size_t length);
/* Whether the kernel reads a clock for each instance anew to fill in the field NAME. */
bool field_differs_in_copies(const char *name, size_t length);

#endif

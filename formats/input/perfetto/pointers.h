/*
 * So that a trace does not give away the kernel's layout, Perfetto replaces each field of the type
 * `void *` by an index. The indexes start again whenever it reads the kernel's buffers, so equal
 * numbers need not be one object, and one object has many numbers. The file does not mark them.
 */
#ifndef FORMATS_INPUT_PERFETTO_POINTERS_H
#define FORMATS_INPUT_PERFETTO_POINTERS_H

#include "formats/input/perfetto/event_kind.h"

/* Gives the type PROTO_POINTER to the numbers among KIND's fields that are such pointers. */
void mark_pointers(struct event_kind *kind);

/* Old versions and other recorders keep the address, and the kernel has none this low. */
static inline bool is_pointer_index(uint64_t value)
{
	return value && value < 1 << 24;
}

/*
 * For the field of KIND at INDEX, when a record has nothing but Perfetto's index for it: an error
 * if REQUEST would show it or pair by it. A function with no name is shown as unknown, which is
 * true.
 */
struct error *refuse_pointer_use(const struct request *request, const struct recording *recording,
				 const struct event_kind *kind, unsigned int index) MUST_CHECK;

#endif

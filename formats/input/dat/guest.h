/* A virtual machine's trace, whose TIME_SHIFT option says how to put it on its host's clock. */
#ifndef FORMATS_INPUT_DAT_GUEST_H
#define FORMATS_INPUT_DAT_GUEST_H

#include "formats/input/ring/ring.h"
#include "util/bytes.h"

struct guest;

/* Copies what it needs of OPTION. Fails if that is corrupt. */
struct error *guest_create(struct cursor option, struct guest **ret) MUST_CHECK;
void guest_destroy(struct guest *guest);
DEFINE_SCOPED(guest)

/*
 * Makes RING shift its times. The ring's own time correction moves to the guest, because it has to
 * be applied after the shift.
 */
void guest_attach(struct guest *guest, struct ring *ring);

#endif

/*
 * Gives each event its stack trace. The kernel logs a stack as a record of its own, after its event
 * and perhaps after the records of an interrupt. So events wait here until it is clear whether one
 * follows, and then go on in their old order, with an EVENT_STACK wherever the stack changes.
 */
#ifndef FORMATS_INPUT_STACK_JOIN_H
#define FORMATS_INPUT_STACK_JOIN_H

#include "formats/events/recording.h"
#include "formats/events/request.h"

struct stack_join;

/* REQUEST wants EVENT_STACK. Both arguments must outlive the join. */
struct stack_join *stack_join_create(const struct recording *recording,
				     const struct request *request);
void stack_join_destroy(struct stack_join *join);
DEFINE_SCOPED(stack_join)

/* What to ask the format's reader for. */
const struct request *stack_join_request(const struct stack_join *join);
/* Delivers the events that still wait when the reader has finished. */
struct error *stack_join_finish(struct stack_join *join) MUST_CHECK;

#endif

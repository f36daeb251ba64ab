/*
 * Linux 4.14 to 4.19.8 logged sched_switch's prev_state in two ways that its own format and text
 * misread. Up to 4.14.63 it is the state's index, from 0 to 8, and not its bit. After that it is
 * one bit too high, so that a runnable task shows as S and a sleeping one as D.
 *
 * Vendors mixed these faults and their fixes freely. So a survey of the switches decides, and the
 * kernel's release only where they tell nothing. This serves every format, as a reader only has to
 * set each switch's `logged_state`.
 */
#ifndef FORMATS_INPUT_STATE_ENCODING_H
#define FORMATS_INPUT_STATE_ENCODING_H

#include "formats/events/recording.h"
#include "formats/events/request.h"

struct state_encoding;

/* Whether REQUEST wants switches, of a kernel that may have either fault. */
bool state_encoding_matters(const struct recording *recording, const struct request *request);

struct state_encoding *state_encoding_create(const struct recording *recording);
void state_encoding_destroy(struct state_encoding *encoding);

/* What to read the recording with, once. It usually ends after the first few switches. */
struct request state_encoding_survey(struct state_encoding *encoding, unsigned int threads);
/* After the survey: a request that hands REQUEST the true states. It is REQUEST if they are. */
const struct request *state_encoding_mend(struct state_encoding *encoding,
					  const struct request *request);

#endif

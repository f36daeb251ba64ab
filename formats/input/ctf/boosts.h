/*
 * Since Linux 4.12, LTTng's sched_pi_setprio gives the donor's priority as `newprio`, and repeats
 * `oldprio` if no donor is left. So it does not tell to what a task falls back. That is the
 * priority which the task had when its boost began, and another CPU has often logged that.
 */
#ifndef FORMATS_INPUT_CTF_BOOSTS_H
#define FORMATS_INPUT_CTF_BOOSTS_H

#include "formats/events/event.h"
#include "util/map.h"

struct open_boosts {
	struct map tasks;
};

void open_boosts_init(struct open_boosts *boosts);
void open_boosts_deinit(struct open_boosts *boosts);
/* Gives EVENT, a sched_pi_setprio, its true `newprio`. They have to come in time order. */
void open_boosts_mend(struct open_boosts *boosts, struct event *event);

#endif

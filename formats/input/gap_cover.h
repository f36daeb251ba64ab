/*
 * Finds the gaps of one instance that another one fills. Nothing tells an instance's events or
 * filters, so the other one has to show that it records the same: it holds every record of the
 * first, except in gaps of its own.
 */
#ifndef FORMATS_INPUT_GAP_COVER_H
#define FORMATS_INPUT_GAP_COVER_H

#include "formats/events/event.h"
#include "util/number.h"

/* Instances are numbered from 0, and a set of them is one word. */
#define COMPARED_INSTANCES_MAX 64
/* The copies of an event lie no further apart than this, unless something interrupts the kernel. */
#define COPIES_NEAR (200 * NS_PER_US)

struct gap_cover;

struct gap_cover *gap_cover_create(void);
void gap_cover_destroy(struct gap_cover *cover);

/* Gaps come in time order, and before the records that they span. */
void gap_cover_add_gap(struct gap_cover *cover, unsigned int instance, const struct event *gap);
/* A record of the event NAME, which the instances HOLDERS have. */
void gap_cover_add_record(struct gap_cover *cover, uint64_t holders, unsigned int cpu, int64_t time,
			  const char *name);
/* LAST is the time of the recording's last record. */
void gap_cover_finish(struct gap_cover *cover, int64_t last);

/* Whether nothing is missing in GAP, apart from what shorter gaps tell of. */
bool gap_is_covered(const struct gap_cover *cover, const struct event *gap);

#endif

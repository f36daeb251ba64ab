/* Brings a metrics file of an earlier version up to date, so that nothing else knows of those. */
#ifndef ANALYZER_GATE_UPGRADE_H
#define ANALYZER_GATE_UPGRADE_H

#include "analyzer/gate/metrics.h"

/* METRICS have just been read, whole, from a file of VERSION. */
void metrics_upgrade(struct metrics *metrics, int64_t version);

#endif

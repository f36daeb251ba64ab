/* The parts of a path in plain words. Names stay raw, as in wording.h. */
#ifndef ANALYZER_EXPLAIN_PIECE_WORDS_H
#define ANALYZER_EXPLAIN_PIECE_WORDS_H

#include "analyzer/explain/stall.h"

/* "config (232)", or "config (232, priority 15)" */
void word_thread(struct text *text, const struct sched_task *task, bool with_priority);
/* "the device mmc0" */
void word_device(const struct piece *piece, struct text *text);
/* "throttled by cpu.max" */
void word_limit(const struct piece *piece, struct text *text);
/* "preempted by encoder (233, priority 40) on CPU 1" */
void word_piece(const struct piece *piece, struct text *text);
/* "asleep, until woken by config (232, priority 15)" */
void word_link(const struct link *link, struct text *text);
/* "events were lost" */
const char *blind_spot_brief(enum blind_spot spot);
/* What hides the cause, and what to record to see it. */
const char *blind_spot_advice(enum blind_spot spot);

#endif

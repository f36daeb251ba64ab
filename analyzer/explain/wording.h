/* A stall in plain words. Names stay raw, so whoever shows this text has to escape it. */
#ifndef ANALYZER_EXPLAIN_WORDING_H
#define ANALYZER_EXPLAIN_WORDING_H

#include "analyzer/explain/stall.h"

/* The shares of the culprit with the most time, on the thread where it has the most. Free `at`. */
struct shares main_cause(const struct stall *stall);

/* "servo (228) took 46.44 ms to respond, from 30.451562 s: a priority inversion." */
void word_headline(const struct stall *stall, struct text *text);
/* "It waited for config (232), which encoder (233) kept off CPU 1 for 44.52 ms." */
void word_main_cause(const struct stall *stall, struct text *text);
/* "Its deadline was 10.00 ms.", for a stall that was chosen for standing out. */
void word_standing(const struct stall *stall, struct text *text);

/* "preempted by encoder (233, priority 40) on CPU 1" */
void word_piece(const struct piece *piece, struct text *text);
/* "asleep, until woken by config (232, priority 15)" */
void word_link(const struct link *link, struct text *text);
/* What hides the cause, and what to record to see it. */
const char *blind_spot_advice(enum blind_spot spot);

#endif

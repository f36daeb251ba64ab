/* A stall in sentences. Names stay raw, so whoever shows this text has to escape it. */
#ifndef ANALYZER_EXPLAIN_WORDING_H
#define ANALYZER_EXPLAIN_WORDING_H

#include "analyzer/explain/stall.h"

/* "servo (228) took 46.44 ms to respond, from 30.451562 s: a priority inversion." */
void word_headline(const struct stall *stall, struct text *text);
/* "It waited for config (232), which encoder (233) kept off CPU 1 for 44.52 ms." */
void word_main_cause(const struct stall *stall, struct text *text);
/* The same, but it does not say why a cause is unknown if the advice for ADVISED will. */
void word_main_cause_before_advice(const struct stall *stall, enum blind_spot advised,
				   struct text *text);
/* "Its deadline was 10.00 ms.", for a stall that was chosen for standing out. */
void word_standing(const struct stall *stall, struct text *text);

#endif

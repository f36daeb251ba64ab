/* Words for the code that ran in parts of a stall. They append nothing if it is unknown. */
#ifndef ANALYZER_EXPLAIN_CODE_WORDS_H
#define ANALYZER_EXPLAIN_CODE_WORDS_H

#include "analyzer/explain/shares.h"

/* " in read()", " in a page fault" or " in schedule_timeout": where a thread slept. */
void word_sleep_place(const struct code *code, struct text *text);
/* " in one read()", or " (31 ms in user code, 29 ms in direct reclaim)"; then the function. */
void word_code(const struct shares *parts, struct text *text);
/* " in the span lookup, inside request", unless that is the stall itself. */
void word_span(const struct stall *stall, const struct shares *parts, struct text *text);
/* " It took 2,048 page faults.", if the thread of LINK took enough to matter. */
void word_faults(const struct stall *stall, uint32_t link, struct text *text);
/* What the running PARTS of a stall were: "one read(), which ran in the kernel throughout". */
void word_work(const struct stall *stall, const struct shares *parts, struct text *text);
/* What to record to see the code behind the running PARTS; NULL if that shows. */
const char *code_advice(const struct stall *stall, const struct shares *parts);

/* The span that has most of the time of PARTS, or NULL. */
const char *main_span(const struct shares *parts);
/* Whether the stalled thread itself is seen in SPAN. */
bool is_own_span(const struct stall *stall, const char *span);
/* The kind of activity that has most of the time of PARTS, or IN_NOTHING_KNOWN. */
enum activity_kind main_activity(const struct shares *parts);

#endif

/*
 * Follows a stall's critical path. While a thread sleeps, the path is that of the thread which woke
 * it, and so on down; while it waits for a CPU, the culprit is whoever has that CPU.
 */
#ifndef ANALYZER_EXPLAIN_PATH_H
#define ANALYZER_EXPLAIN_PATH_H

#include "analyzer/explain/history.h"

/*
 * Gives STALL its links and pieces. Returns false, and leaves it with none, if the path meets a
 * stay that has not ended yet; that cannot happen once the history is finished.
 */
bool path_follow(const struct history *history, struct stall *stall);
/* Adds the lanes of the first few threads on its path. */
void path_add_lanes(const struct history *history, struct stall *stall);

#endif

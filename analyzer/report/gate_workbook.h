/* A comparison or a history as a workbook: the conclusion, then its rows, then each run's values.
 */
#ifndef ANALYZER_REPORT_GATE_WORKBOOK_H
#define ANALYZER_REPORT_GATE_WORKBOOK_H

#include "analyzer/gate/show.h"

/* Refuses, before any trace is read, if this build cannot write a workbook or PATH names no file.
 */
struct error *gate_workbook_check(const char *path) MUST_CHECK;
struct error *gate_workbook_write(const struct showing *showing) MUST_CHECK;

#endif

/*
 * The series of a chart. It first sees every row, then settles which keys get a series of their
 * own, so that only those need room for a value in every step.
 */
#ifndef ANALYZER_REPORT_ROSTER_H
#define ANALYZER_REPORT_ROSTER_H

#include "analyzer/report/chart_rows.h"
#include "util/map.h"

struct roster {
	const struct chart_outline *outline;
	struct names *names;
	struct map candidates;
	/* Once it is settled: */
	VECTOR(struct series) series; /* with no values yet; the unknown one is last */
	char *note; /* NULL, or what was folded */
};

struct roster *roster_create(const struct chart_outline *outline);
void roster_destroy(struct roster *roster);
DEFINE_SCOPED(roster)

/* ROW has a value. */
void roster_count(struct roster *roster, const struct chart_row *row);
void roster_settle(struct roster *roster, const struct document_limits *limits);
/* The index of the series for a row that was counted. */
size_t roster_find(struct roster *roster, const struct chart_row *row);

#endif

/* Dates in ISO 8601, as ns since 1970 in UTC. */
#ifndef UTIL_DATE_H
#define UTIL_DATE_H

#include "util/number.h"

/* "2027-01-04T09:30:00.250000000Z" */
struct short_text date_text(int64_t ns);
/* The same, with a space or a T. Seconds may be left out. A time with no zone is in UTC. */
struct error *date_parse(const char *text, int64_t *ret) MUST_CHECK;

#endif

/*
 * With options that name events, a table takes their fields as keys and measures. A query then
 * works with its own copy of the analysis, which grows by one of those for each field that it
 * names.
 */
#ifndef ANALYZER_TALLY_FIELD_COLUMNS_H
#define ANALYZER_TALLY_FIELD_COLUMNS_H

#include "analyzer/declare/analysis.h"

struct field_columns {
	struct analysis analysis;
	struct settings *settings;
	struct key keys[ALL_KEYS_MAX + 1];
	struct measure measures[MEASURES_MAX + 1];
	struct field_use uses[ALL_KEYS_MAX + MEASURES_MAX];
};

/* NULL unless SETTINGS, which may be NULL, give ANALYSIS fields. */
struct field_columns *field_columns_create(const struct analysis *analysis,
					   struct settings *settings);
void field_columns_destroy(struct field_columns *columns);

/* These append a key or a measure called TYPED. Whether the event has the field shows later. */
struct error *field_columns_add_key(struct field_columns *columns, const char *typed) MUST_CHECK;
struct error *field_columns_add_measure(struct field_columns *columns,
					const char *typed) MUST_CHECK;
/* The key KEY is compared with a number. It need not be a field. */
struct error *field_columns_need_number(struct field_columns *columns, unsigned int key) MUST_CHECK;

#endif

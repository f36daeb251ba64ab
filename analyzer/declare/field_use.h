/* A field of an event, as a query names it in a key or a value: "end.ret", "call_site.sym". */
#ifndef ANALYZER_DECLARE_FIELD_USE_H
#define ANALYZER_DECLARE_FIELD_USE_H

#include "util/error.h"

#include <stdint.h>

enum field_modifier {
	MODIFIER_NONE,
	MODIFIER_HEX,
	MODIFIER_SYM,
	MODIFIER_SYSCALL,
	MODIFIER_NAME,
	MODIFIER_LOG2,
	MODIFIER_BUCKETS,
};

struct field_use {
	char *typed; /* the name of its key or measure */
	char *field; /* the field's bare name */
	bool is_of_end; /* "end.F": it belongs to the event that ends a span */
	enum field_modifier modifier;
	int64_t bucket_size;
	bool is_measure; /* else it is a key */
	unsigned int index; /* among the analysis's keys or measures */
	bool needs_number; /* It is summed, compared or turned into something else. */
};

/* Reads "[end.][field.]NAME[.MODIFIER]". RET needs field_use_deinit() even after an error. */
struct error *field_use_parse(const char *typed, struct field_use *ret) MUST_CHECK;
void field_use_deinit(struct field_use *use);

/* Whether it shows as text, wherever the recording can tell. */
static inline bool field_use_is_text(const struct field_use *use)
{
	return use->modifier >= MODIFIER_HEX && use->modifier <= MODIFIER_NAME;
}

#endif

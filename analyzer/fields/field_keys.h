/* Makes the keys and samples that a query has added to its analysis from the fields of records. */
#ifndef ANALYZER_FIELDS_FIELD_KEYS_H
#define ANALYZER_FIELDS_FIELD_KEYS_H

#include "analyzer/declare/user_event.h"
#include "analyzer/fields/syscall_names.h"
#include "analyzer/tally/feed.h"

/* One for each analysis. */
struct field_keys {
	const struct context *context;
	struct name_cache names;
	struct syscall_names syscalls; /* only if a key needs them */
	bool lacks_symbols; /* a warning has said so */
};

void field_keys_init(struct field_keys *fields, const struct context *context);
/* For a USE that comes from an option, and not from a query. */
void field_keys_prepare(struct field_keys *fields, const struct field_use *use);
void field_keys_deinit(struct field_keys *fields);

/* The records of one user's event, and where they have each field that is used. */
struct field_source {
	struct user_record record;
	size_t key_count, count;
	struct placed_use {
		const struct field_use *use;
		unsigned int place, index;
		bool is_plain; /* A number goes into its key as it is. */
	} uses[ALL_KEYS_MAX + MEASURES_MAX]; /* the keys first */
};

/* With OF_END it has the uses that are written "end.F", and otherwise the others. */
void field_source_init(struct field_source *source, const struct context *context,
		       const struct user_event *event, bool of_end);

key_value field_key(struct field_keys *fields, const struct field_use *use, field_value value);
/* Ends the pass with an error, unless VALUE is unknown. */
void field_is_no_number(struct field_keys *fields, const struct field_use *use, field_value value);

/* Sets those of KEYS that come from SOURCE's record. */
ALWAYS_INLINE void field_keys_fill(struct field_keys *fields, const struct field_source *source,
				   key_value *keys)
{
	for (const struct placed_use *each = source->uses; each < source->uses + source->key_count;
	     each++) {
		field_value value = source->record.values[each->place];

		keys[each->index] = each->is_plain && value_stands_for_itself(value)
					    ? value
					    : field_key(fields, each->use, value);
	}
}

ALWAYS_INLINE void field_samples_feed(struct field_keys *fields, const struct field_source *source,
				      const key_value *keys, int64_t time)
{
	for (const struct placed_use *each = source->uses + source->key_count;
	     each < source->uses + source->count; each++) {
		field_value value = source->record.values[each->place];
		struct int128 sample;

		if (value_number(value, &sample))
			feed_sample(fields->context->feed, each->index, keys, time, sample);
		else
			field_is_no_number(fields, each->use, value);
	}
}

#endif

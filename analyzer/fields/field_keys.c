#include "analyzer/fields/field_keys.h"

#include <inttypes.h>
#include <stdio.h>

void field_keys_prepare(struct field_keys *fields, const struct field_use *use)
{
	if (use->modifier == MODIFIER_SYSCALL && !fields->syscalls.names)
		syscall_names_init(&fields->syscalls, fields->context->recording,
				   fields->context->warnings);
}

void field_keys_init(struct field_keys *fields, const struct context *context)
{
	const struct analysis *analysis = context->feed->analysis;

	fields->context = context;
	fields->names.names = context->recording->names;
	for (size_t i = 0; i < analysis->field_use_count; i++)
		field_keys_prepare(fields, &analysis->field_uses[i]);
}

void field_keys_deinit(struct field_keys *fields)
{
	if (fields->syscalls.names)
		syscall_names_deinit(&fields->syscalls);
}

void field_source_init(struct field_source *source, const struct context *context,
		       const struct user_event *event, bool of_end)
{
	const struct analysis *analysis = context->feed->analysis;

	user_record_init(&source->record, event, context->recording);
	for (int measures = 0; measures <= 1; measures++) {
		source->key_count = source->count;
		for (size_t i = 0; i < analysis->field_use_count; i++) {
			const struct field_use *use = &analysis->field_uses[i];

			if (use->is_of_end == of_end && use->is_measure == measures)
				source->uses[source->count++] = (struct placed_use){
					use,
					user_event_place(event, use->field, field_use_form(use)),
					use->index, use->modifier == MODIFIER_NONE
				};
		}
	}
}

void field_is_no_number(struct field_keys *fields, const struct field_use *use, field_value value)
{
	if (!value_text(value) || *fields->context->feed->failure)
		return;

	SCOPED(free) char *text = text_escaped(value_text(value));

	feed_fail(fields->context->feed,
		  error_new("the field %s is no number here: it holds '%.60s'", use->field, text));
}

/* As in the kernel's histograms: the least N for which 2^N is at least the number. */
static key_value log2_key(struct int128 number)
{
	if (number.high < 0)
		return KEY_UNKNOWN;
	return number.low > 1 ? 64 - __builtin_clzll(number.low - 1) : 0;
}

/* The lowest number of its bucket. */
static key_value bucket_key(struct name_cache *names, struct int128 number, int64_t size)
{
	int64_t rest = (int64_t)(int128_magnitude(number).low % size);
	struct int128 lowest =
		int128_add(number, int128_of(number.high < 0 && rest ? rest - size : -rest));

	return int128_fits_64_bits(lowest) ? value_of_number(names, lowest) : KEY_UNKNOWN;
}

static key_value hex_key(struct name_cache *names, struct int128 number)
{
	char text[NUMBER_ROOM];
	int length = snprintf(text, sizeof(text), "%s0x%" PRIx64, number.high < 0 ? "-" : "",
			      int128_magnitude(number).low);

	return value_of_text(name_cache_intern(names, text, length));
}

static void check_symbol(struct field_keys *fields, const struct field_use *use, const char *name)
{
	/* A null pointer has no symbol anywhere. */
	if (fields->lacks_symbols || !name || !text_after(name, "0x") || text_equal(name, "0x0"))
		return;
	fields->lacks_symbols = true;
	notes_add(fields->context->warnings,
		  "%s stays an address where no symbol is known for it; --kallsyms takes a copy of "
		  "/proc/kallsyms from the same boot",
		  use->typed);
}

key_value field_key(struct field_keys *fields, const struct field_use *use, field_value value)
{
	struct int128 number;
	const char *name;

	if (value == VALUE_ABSENT)
		return KEY_UNKNOWN;
	if (use->modifier == MODIFIER_SYM)
		check_symbol(fields, use, value_text(value));
	if (!use->needs_number)
		return value;
	if (!value_number(value, &number)) {
		/* Text may print a number in hex without showing that it is one, as "ff". */
		if (use->modifier != MODIFIER_HEX)
			field_is_no_number(fields, use, value);
		return value;
	}
	switch (use->modifier) {
	case MODIFIER_HEX:
		return hex_key(&fields->names, number);
	case MODIFIER_LOG2:
		return log2_key(number);
	case MODIFIER_BUCKETS:
		return bucket_key(&fields->names, number, use->bucket_size);
	case MODIFIER_SYSCALL:
		name = syscall_name(&fields->syscalls, number.low);
		return name ? value_of_text(name) : value;
	default:
		return value;
	}
}

#include "analyzer/declare/field_use.h"

#include "util/number.h"
#include "util/text.h"

static struct error *parse_modifier(struct field_use *use, const char *text)
{
	static const char *const names[] = {
		[MODIFIER_HEX] = "hex",	  [MODIFIER_SYM] = "sym",   [MODIFIER_SYSCALL] = "syscall",
		[MODIFIER_NAME] = "name", [MODIFIER_LOG2] = "log2",
	};
	const char *size = text_after(text, "buckets=");

	if (size) {
		use->modifier = MODIFIER_BUCKETS;
		return error_wrap(number_parse(size, 1, INT64_MAX, &use->bucket_size), "%s",
				  use->typed);
	}
	for (use->modifier = MODIFIER_HEX; use->modifier < COUNT_OF(names); use->modifier++) {
		if (text_equal(text, names[use->modifier]))
			return NULL;
	}
	return error_new("'%s' has no modifier '.%s'; a field takes one of .hex, .sym, .syscall, "
			 ".name, .log2, .buckets=N",
			 use->field, text);
}

struct error *field_use_parse(const char *typed, struct field_use *ret)
{
	const char *at = text_after(typed, "end.") ?: typed;

	*ret = (struct field_use){ xstrdup(typed), .is_of_end = at != typed };
	at = text_after(at, "field.") ?: at;

	size_t length = strcspn(at, ".");

	ret->field = xstrndup(at, length);
	if (!length)
		return error_new("'%s' names no field", typed);
	if (at[length])
		TRY(parse_modifier(ret, at + length + 1));
	ret->needs_number = ret->modifier != MODIFIER_NONE && ret->modifier != MODIFIER_SYM &&
			    ret->modifier != MODIFIER_NAME;
	return NULL;
}

void field_use_deinit(struct field_use *use)
{
	free(use->typed);
	free(use->field);
}

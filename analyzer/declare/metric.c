#include "analyzer/declare/metric.h"

#include <inttypes.h>

#include "util/text.h"
#include "util/uint128.h"

const char *stable_task_name(const char *name)
{
	static const char *const binders[] = { "binder:", "Binder:", "HwBinder:" };
	static const char *const stable[] = { "binder:*", "Binder:*", "HwBinder:*" };

	if (text_after(name, "kworker/") && !text_after(name, "kworker/R-"))
		return "kworker/*";
	for (size_t i = 0; i < COUNT_OF(binders); i++) {
		const char *rest = text_after(name, binders[i]);

		if (rest && is_digit(*rest))
			return stable[i];
	}
	return name;
}

char *metric_subject(const struct cell *keys, size_t count)
{
	struct text subject = { 0 };

	for (size_t i = 0; i < count; i++) {
		text_add(&subject, "/", i > 0);
		if (keys[i].text)
			text_add(&subject, keys[i].text, strlen(keys[i].text));
		else if (keys[i].is_negative)
			text_printf(&subject, "%" PRId64, keys[i].number);
		else if (keys[i].is_number)
			text_printf(&subject, "%" PRIu64, (uint64_t)keys[i].number);
		else
			text_printf(&subject, "unknown");
	}
	return count ? subject.at : xstrdup("all");
}

void metric_put(struct metric_rows *rows, int64_t value, const char *subject_format, ...)
{
	va_list arguments;

	va_start(arguments, subject_format);
	*VECTOR_PUSH(&rows->results) =
		(struct metric_result){ xvasprintf(subject_format, arguments), value };
	va_end(arguments);
}

void metric_narrow(struct metric_rows *rows, int64_t known)
{
	rows->known = MIN(rows->known, known);
}

int64_t metric_scale(int64_t amount, int64_t scale, int64_t divisor)
{
	uint64_t size = amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
	int64_t scaled = uint128_ratio(uint128_multiply(size, scale), divisor);

	return ORDER(amount, 0) * MIN(scaled, QUANTITY_MAX);
}

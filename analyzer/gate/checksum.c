/* Checksums that show whether a spreadsheet changed a metrics file on its way through. */
#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/stored_causes.h"

#define CHECKSUM_MODULUS 1000000000

int64_t checksum_add(int64_t seed, int64_t number)
{
	uint64_t mixed =
		((uint64_t)seed * 0x100000001b3 + (uint64_t)number + 1) * 0x9e3779b97f4a7c15;

	return (int64_t)((mixed ^ mixed >> 32) % CHECKSUM_MODULUS);
}

static int64_t checksum_text(int64_t sum, const char *text)
{
	for (; *text; text++)
		sum = checksum_add(sum, (unsigned char)*text);
	return checksum_add(sum, 0);
}

static void add_row(struct checksums *sums, int64_t name, int64_t value)
{
	sums->subjects = (sums->subjects + name) % CHECKSUM_MODULUS;
	sums->values = (sums->values + checksum_add(name, value)) % CHECKSUM_MODULUS;
}

/*
 * LIST is a number that differs for each list of readings. The meta rows are left out, because a
 * spreadsheet rounds a window of 100 s or more, and that does no harm.
 */
static void add_readings(struct checksums *sums, const struct readings *readings, int64_t list)
{
	VECTOR_EACH(reading, readings) {
		if (!metric_is_meta(reading->metric))
			add_row(sums,
				checksum_text(checksum_text(list, reading->metric->name),
					      reading->subject),
				reading->value);
	}
}

static void add_cause(void *sums, const struct cause_row *row)
{
	int64_t name = checksum_text(3, row->name);

	for (size_t i = 0; i < row->field_count; i++)
		name = checksum_text(name, row->fields[i] ?: "");
	add_row(sums, name, row->value);
}

struct checksums metrics_checksums(const struct metrics *metrics)
{
	struct checksums sums = { 0 };

	add_readings(&sums, &metrics->readings, 0);
	add_readings(&sums, &metrics->unfinished, 1);
	add_readings(&sums, &metrics->with_unfinished, 2);
	if (metrics->causes)
		causes_each_row(metrics->causes, add_cause, &sums);
	return sums;
}

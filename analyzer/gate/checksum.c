/* Checksums that show whether a spreadsheet changed a metrics file on its way through. */
#include "analyzer/gate/metrics_file.h"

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

/* LIST tells the lists apart. A spreadsheet rounds a window of 100 s or more, which does no harm.
 */
static void add_readings(struct checksums *sums, const struct readings *readings, int64_t list)
{
	VECTOR_EACH(reading, readings) {
		if (metric_is_meta(reading->metric))
			continue;

		int64_t name =
			checksum_text(checksum_text(list, reading->metric->name), reading->subject);

		sums->subjects = (sums->subjects + name) % CHECKSUM_MODULUS;
		sums->values =
			(sums->values + checksum_add(name, reading->value)) % CHECKSUM_MODULUS;
	}
}

struct checksums metrics_checksums(const struct metrics *metrics)
{
	struct checksums sums = { 0 };

	add_readings(&sums, &metrics->readings, 0);
	add_readings(&sums, &metrics->unfinished, 1);
	add_readings(&sums, &metrics->with_unfinished, 2);
	return sums;
}

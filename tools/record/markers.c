#include "tools/record/markers.h"

#include <stdio.h>
#include <unistd.h>

#include "util/number.h"

/* -1 if the file is missing or holds something else, such as "<unknown>". */
static int64_t read_cpu_number(unsigned int cpu, const char *file)
{
	SCOPED(free) char *path = xasprintf("/sys/devices/system/cpu/cpu%u/%s", cpu, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[NUMBER_ROOM];
	const char *at = text;
	uint64_t number;
	ssize_t size;

	if (fd < 0)
		return -1;
	size = read(fd, text, sizeof(text));
	close(fd);
	if (size <= 0 || !number_scan(&at, text + size, 10, &number) || number > UINT32_MAX)
		return -1;
	return (int64_t)number;
}

/* Not above 0 if it is unknown. An offline CPU still shows the frequency of its siblings. */
static int64_t frequency_of(unsigned int cpu)
{
	return read_cpu_number(cpu, "online") ? read_cpu_number(cpu, "cpufreq/scaling_cur_freq")
					      : 0;
}

bool frequencies_are_known(const struct tracing *tracing)
{
	VECTOR_EACH(cpu, &tracing->cpus)
		if (frequency_of(*cpu) > 0)
			return true;
	return false;
}

void mark_frequencies(const struct tracing *tracing, int fd)
{
	VECTOR_EACH(cpu, &tracing->cpus) {
		int64_t khz = frequency_of(*cpu);

		if (khz > 0)
			dprintf(fd, "cpu_frequency_devlib: state=%lld cpu_id=%u\n", (long long)khz,
				*cpu);
	}
}

struct error *mark(int fd, const char *text)
{
	if (dprintf(fd, "ftally-record: %s\n", text) < 0)
		return error_errno("cannot write to the instance's trace_marker");
	return NULL;
}

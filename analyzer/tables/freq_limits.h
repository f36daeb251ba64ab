/*
 * A CPU that is pinned to one frequency never logs it. cpu_frequency_limits then hints at that
 * frequency, but does not prove it: firmware may hold the CPU below. So it only goes into advice.
 */
#ifndef ANALYZER_TABLES_FREQ_LIMITS_H
#define ANALYZER_TABLES_FREQ_LIMITS_H

#include "analyzer/declare/analysis.h"

/* Starts zeroed; free `at`. */
struct freq_limits {
	struct cpu_limits {
		uint32_t first_khz; /* 0 until its frequency is known */
		int64_t known_from;
		/* The narrowest limits up to then. Only a cluster's first CPU logs any. */
		uint32_t min_khz, max_khz;
		bool leads_cluster;
	} * at;
	size_t count, capacity;
};

extern const struct subscription freq_limits_events[];

/* From TIME on, the frequency of CPU is known. */
void freq_limits_note_frequency(struct freq_limits *limits, unsigned int cpu, int64_t time,
				uint32_t khz);
/*
 * Appends a clause, with its --initial-freq, on the pinned clusters whose frequency is unknown
 * until after TIME. CPUS is the number that the recording has. False if there is no such cluster.
 */
bool freq_limits_advise(const struct freq_limits *limits, size_t cpus, int64_t time,
			struct text *text);

#endif

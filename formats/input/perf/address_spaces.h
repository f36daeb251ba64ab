/* What each process has mapped. A process is forgotten soon after its last thread has exited. */
#ifndef FORMATS_INPUT_PERF_ADDRESS_SPACES_H
#define FORMATS_INPUT_PERF_ADDRESS_SPACES_H

#include "formats/input/programs/program.h"
#include "util/map.h"

#define MAPPINGS_MAX 4000000
/* A process is still sampled for a moment after perf has logged its exit. */
#define ENDED_PROCESSES_KEPT 64

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start`, in the file */
	struct program program; /* with no path for memory that holds no file's code */
};

struct address_spaces {
	struct map processes; /* from a tgid to a struct address_space */
	struct map threads; /* from the tid of each that has not exited to its tgid */
	size_t mapping_count; /* of them all */
	int32_t ended[ENDED_PROCESSES_KEPT];
	size_t ended_count;
};

void address_spaces_init(struct address_spaces *spaces);
void address_spaces_deinit(struct address_spaces *spaces);

/* MAPPING replaces whatever it overlaps: the kernel logs no munmap(). */
void address_spaces_map(struct address_spaces *spaces, int32_t tgid, const struct mapping *mapping);
/* The process CHILD starts with PARENT's mappings. */
void address_spaces_fork(struct address_spaces *spaces, int32_t parent, int32_t child);
void address_spaces_exec(struct address_spaces *spaces, int32_t tgid);
void address_spaces_add_thread(struct address_spaces *spaces, int32_t tgid, int32_t tid);
void address_spaces_exit(struct address_spaces *spaces, int32_t tid);

/* NULL if nothing is known to be mapped there. The result holds until the next change. */
const struct mapping *address_spaces_find(const struct address_spaces *spaces, int32_t tgid,
					  uint64_t address);

#endif

/* What the fuzz targets share. Each of them defines LLVMFuzzerTestOneInput(). */
#ifndef TOOLS_FUZZ_HARNESS_HARNESS_H
#define TOOLS_FUZZ_HARNESS_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* These say what went wrong and abort, so that the fuzzer keeps the input. */
#define REQUIRE(condition) require(condition, #condition)
void require(bool holds, const char *what);
void require_success(struct error *error);

/* The path of a file in memory that holds DATA until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/*
 * Reads the trace at PATH, and aborts if its events break a promise that readers make. Then makes
 * every table of it and writes them to nowhere. VARIANT picks the options and the output format.
 */
void fuzz_path(const char *path, size_t variant);

static inline void fuzz_trace(const uint8_t *data, size_t size)
{
	fuzz_path(fuzz_file(data, size), size);
}

#endif

/* trace.dat: both versions, their recovery, guests, and the pages and records inside. */
#include <string.h>

#include "formats/input/ring/tracing_data.h"
#include "tools/fuzz/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= strlen(TRACING_MAGIC) &&
	    memcmp(data, TRACING_MAGIC, strlen(TRACING_MAGIC)) == 0)
		fuzz_trace(data, size);
	return 0;
}

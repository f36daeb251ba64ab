/* Perfetto's protobuf traces, with and without compressed packets. */
#include "tools/fuzz/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size && data[0] == '\n')
		fuzz_trace(data, size);
	return 0;
}

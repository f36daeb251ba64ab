/* perf.data, in file and in pipe mode. */
#include "tools/fuzz/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= 8 && (data[0] == 'P' || data[0] == '2'))
		fuzz_trace(data, size);
	return 0;
}

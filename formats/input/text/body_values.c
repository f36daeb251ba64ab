#include "formats/input/text/body_values.h"

bool body_array(struct scan text, uint8_t ret[ARRAY_BYTES])
{
	if (!scan_skip(&text, "ARRAY["))
		return false;
	for (int i = 0; i < ARRAY_BYTES; i++) {
		uint64_t byte;

		if (!scan_hex(&text, &byte) || !scan_skip(&text, i < ARRAY_BYTES - 1 ? ", " : "]"))
			return false;
		ret[i] = byte;
	}
	return true;
}

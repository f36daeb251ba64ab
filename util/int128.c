#include "util/int128.h"

#include "util/number.h"

bool int128_scan(const char **at, const char *end, struct int128 *ret)
{
	bool is_negative = *at < end && **at == '-';
	const char *digits = *at + is_negative;
	bool is_hex = end - digits > 2 && digits[0] == '0' && digits[1] == 'x';
	uint64_t magnitude;

	digits += is_hex ? 2 : 0;
	if (!number_scan(&digits, end, is_hex ? 16 : 10, &magnitude))
		return false;
	*ret = int128_signed((struct uint128){ magnitude }, is_negative);
	*at = digits;
	return int128_fits_64_bits(*ret);
}

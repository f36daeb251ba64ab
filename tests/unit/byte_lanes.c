#include "util/byte_lanes.h"

#include "tests/unit/unit.h"
#include "util/text.h"

static void digits_are_counted_and_read_before_any_byte(UNUSED void **state)
{
	uint64_t seed = 1;

	for (size_t count = 0; count <= 8; count++) {
		for (unsigned int next = 0; next <= UINT8_MAX; next++) {
			char text[9];
			uint32_t expected = 0;

			if (is_digit((char)next))
				continue;
			for (size_t i = 0; i < sizeof(text); i++)
				text[i] = (char)(i < count ? '0' + next_random(&seed) % 10
							   : next_random(&seed));
			text[count] = (char)next;
			for (size_t i = 0; i < count; i++)
				expected = 10 * expected + (text[i] - '0');
			assert_int_equal(lanes_digit_count(lanes_at(text)), count);
			if (count)
				assert_int_equal(lanes_number(lanes_at(text), count), expected);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(digits_are_counted_and_read_before_any_byte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

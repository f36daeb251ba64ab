FUZZ_SEEDS_gate = $(wildcard tests/fixtures/gate/v[0-9]/*) tests/fixtures/gate/base/1.csv
# One seed has a limits file too. Its checksums are emptied: with them, any change to a file that
# looks like a spreadsheet's is refused before it is judged.
FUZZ_MAKE_SEEDS_gate = sh -c '{ sed -E "s/^(meta.checksum,[a-z]+),[0-9]+/\1,/" $$0/metrics.csv; \
	printf "\f"; cat $$0/limits.txt; } >$$1/both' tests/fixtures/gate/v1
# A seed that is cut loses its last rows, and is refused.
FUZZ_FLAGS_gate = -max_len=12288

FUZZ_SEEDS_gate = $(wildcard tests/fixtures/gate/v[0-9]/*) tests/fixtures/gate/base/1.csv
FUZZ_MAKE_SEEDS_gate = sh -c '{ cat $$0/metrics.csv; printf "\f"; cat $$0/limits.txt; } >$$1/both' \
	tests/fixtures/gate/v1
FUZZ_FLAGS_gate = -max_len=8192

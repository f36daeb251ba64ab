FUZZ_SEEDS_perf = $(wildcard tests/fixtures/perf/*.data)

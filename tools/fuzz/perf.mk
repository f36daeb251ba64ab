FUZZ_SEEDS_perf = tests/fixtures/perf/zstd.data
FUZZ_MAKE_SEEDS_perf = $(PYTHON) -B tools/fuzz/perf_seeds.py

FUZZ_SEEDS_perf = tests/fixtures/perf/zstd.data
FUZZ_MAKE_SEEDS_perf = PYTHONPATH=tests:tests/lib $(PYTHON) tools/fuzz/perf_seeds.py
FUZZ_FLAGS_perf = -max_len=16384

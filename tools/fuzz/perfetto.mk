FUZZ_MAKE_SEEDS_perfetto = PYTHONPATH=tests:tests/lib $(PYTHON) tools/fuzz/perfetto_seeds.py
FUZZ_FLAGS_perfetto = -max_len=8192

FUZZ_MAKE_SEEDS_causes = $(PYTHON) tools/fuzz/causes_seeds.py
FUZZ_FLAGS_causes = -max_len=4096

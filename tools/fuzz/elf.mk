FUZZ_MAKE_SEEDS_elf = PYTHONPATH=tests:tests/lib $(PYTHON) tools/fuzz/elf_seeds.py
FUZZ_FLAGS_elf = -max_len=4096

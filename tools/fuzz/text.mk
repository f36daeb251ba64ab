FUZZ_SEEDS_text = $(wildcard tests/fixtures/small/*.txt) tests/fixtures/text/function.txt
FUZZ_MAKE_SEEDS_text = $(PYTHON) tools/fuzz/text_seeds.py
FUZZ_FLAGS_text = -max_len=8192

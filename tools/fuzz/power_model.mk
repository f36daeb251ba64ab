FUZZ_SEEDS_power_model = tests/fixtures/energy/energy_model.txt tests/fixtures/energy/model.csv
FUZZ_FLAGS_power_model = -max_len=8192

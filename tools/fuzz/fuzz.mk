# `make fuzz` builds each tools/fuzz/NAME.c with libFuzzer, ASan and UBSan, and runs it for
# FUZZ_SECONDS, under a cap of FUZZ_MEMORY_MIB. FUZZ="NAME..." picks some, and FUZZ_FLAGS goes to
# libFuzzer. In a NAME.mk beside it, a target may set:
#   FUZZ_SEEDS_NAME       files and folders to start from
#   FUZZ_MAKE_SEEDS_NAME  a command that writes more of them into the folder given as its argument
#   FUZZ_FLAGS_NAME       libFuzzer flags, such as a larger -max_len: longer seeds are cut
# A NAME.dict is used as its dictionary.
FUZZ_TARGETS := $(sort $(basename $(notdir $(wildcard tools/fuzz/*.c))))
FUZZ ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 60
FUZZ_MEMORY_MIB ?= 1024
FUZZ_CC ?= clang
FUZZ_CFLAGS ?= -O1 -g
FUZZ_BUILD ?= $(BUILD)/fuzz

.PHONY: fuzz fuzz-programs $(FUZZ_TARGETS:%=fuzz-run-%)
fuzz: $(FUZZ:%=fuzz-run-%)

fuzz-programs:
	$(Q)$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		SANITIZE=fuzzer-no-link,address,undefined $(FUZZ:%=$(FUZZ_BUILD)/tools/fuzz/%)

$(FUZZ_TARGETS:%=$(BUILD)/tools/fuzz/%): %: %.o $(BUILD)/tools/fuzz/harness/harness.o $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -fsanitize=fuzzer -o $@ $^ $(OUR_LIBS) $(LDLIBS)

# What a run finds stays in corpus/ for the next; an input that fails is kept in findings/.
$(FUZZ_TARGETS:%=fuzz-run-%): fuzz-run-%: fuzz-programs
	$(SAY) FUZZ $*
	$(Q)rm -rf $(FUZZ_BUILD)/seeds/$*
	$(Q)mkdir -p $(FUZZ_BUILD)/seeds/$* $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/findings
	$(if $(FUZZ_SEEDS_$*),$(Q)cp -RL --parents --no-preserve=mode $(FUZZ_SEEDS_$*) $(FUZZ_BUILD)/seeds/$*)
	$(if $(FUZZ_MAKE_SEEDS_$*),$(Q)$(FUZZ_MAKE_SEEDS_$*) $(FUZZ_BUILD)/seeds/$*)
	$(Q)$(FUZZ_BUILD)/tools/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -max_len=65536 -timeout=60 \
		-rss_limit_mb=$(FUZZ_MEMORY_MIB) -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/findings/$*- \
		$(addprefix -dict=,$(wildcard tools/fuzz/$*.dict)) $(FUZZ_FLAGS_$*) $(FUZZ_FLAGS) \
		$(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/seeds/$*

# `make test-musl` builds both programs against musl, which many boards use, and runs the suites on
# them. MUSL_CC names the gcc that musl-gcc runs.
MUSL := $(BUILD)/musl
MUSL_CC ?= gcc
MUSL_TESTS ?= cli.test_descriptors cli.test_usage engine.test_threads gate.test_compare \
	input.test_stored_recordings input.test_wrappers output tables tools.test_record
MUSL_COMPILER := env REALGCC=$(MUSL_CC) musl-gcc

# The system's folders hold glibc too, so the other headers and archives get a folder of links.
$(MUSL)/links:
	@mkdir -p $@
	$(Q)ln -s $(addprefix /usr/include/,zlib.h zconf.h zstd.h zstd_errors.h linux asm-generic \
		$(shell gcc -print-multiarch)/asm) \
		$(foreach name,traceevent tracefs zstd z,$(shell gcc -print-file-name=lib$(name).a)) $@

$(MUSL)/glibc_names.o: tools/musl/glibc_names.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(Q)$(MUSL_COMPILER) -I. -D_GNU_SOURCE $(OUR_CFLAGS) -c -o $@ $<

# gcc 14 refuses code that gcc 12 only warns about. Debian 12 lacks it, and conda-forge has it.
CONDA_GCC_14 := $(abspath $(BUILD))/gcc-14/bin/$(shell uname -m)-conda-linux-gnu-gcc
$(CONDA_GCC_14):
	$(Q)micromamba create --quiet --yes --prefix $(abspath $(BUILD))/gcc-14 --channel conda-forge \
		"gcc_impl_linux-$(subst x86_,,$(shell uname -m))=14"

.PHONY: test-musl test-musl-gcc-14
test-musl-gcc-14: $(CONDA_GCC_14)
	$(Q)$(MAKE) test-musl MUSL_CC=$<

test-musl: $(MUSL)/links $(MUSL)/glibc_names.o $(filter $(BUILD)/tests/helpers/%,$(TEST_PROGRAMS))
	@# The helpers work out the expected values, and stay those of the usual build.
	$(Q)ln -sfn ../tests $(MUSL)/tests
	$(Q)$(MAKE) all BUILD=$(MUSL) CC="$(MUSL_COMPILER)" SANITIZE= WITHOUT="$(STATIC_WITHOUT)" \
		PKG_CONFIG="$(PKG_CONFIG) --static" CPPFLAGS="-isystem $(MUSL)/links" \
		LDFLAGS="-static $(MUSL)/glibc_names.o -L$(MUSL)/links"
	$(Q)FTALLY_BUILD=$(abspath $(MUSL)) FTALLY_WITHOUT="$(STATIC_WITHOUT)" $(PYTHON) tests/run.py $(MUSL_TESTS)

# Settings: PREFIX, DESTDIR, CROSS_COMPILE, V=1, and your own CFLAGS, CPPFLAGS and LDFLAGS.
# BUILD=DIR builds elsewhere, SANITIZE=address,undefined instruments, WERROR=1 stops at a warning,
# and WITHOUT="libarchive ..." leaves out optional libraries that are installed.
VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= python3
MAKEFLAGS += --no-print-directory

INSTALL_GOALS := $(filter deps deps-ci,$(MAKECMDGOALS))
ifneq ($(INSTALL_GOALS),)

# pkg-config can only answer after the install, so the other goals go to a second make.
OTHER_GOALS := $(filter-out $(INSTALL_GOALS),$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS) after-deps
deps:
	@tools/deps.sh build
deps-ci: $(filter deps,$(INSTALL_GOALS))
	@tools/deps.sh build ci
after-deps: $(INSTALL_GOALS)
	@$(MAKE) $(OTHER_GOALS)
$(OTHER_GOALS): after-deps
	@:

else

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
Q := $(if $(filter 1,$(V)),,@)
SAY := $(if $(Q),@printf '  %-4s %s\n',@:)

found = $(if $(filter $1,$(WITHOUT)),,$(shell $(or $(PROBE_$1),$(PKG_CONFIG) --exists $1) >/dev/null 2>&1 && echo $1))
# libiberty has no file for pkg-config.
PROBE_libiberty = $(CC) $(CPPFLAGS) $(CFLAGS) -E -include libiberty/demangle.h -x c /dev/null
REQUIRED := libtraceevent libzstd zlib
OPTIONAL := babeltrace2 libarchive libelf libiberty libisal libseccomp libtracecmd xlsxwriter
MISSING := $(foreach library,$(REQUIRED),$(if $(call found,$(library)),,$(library)))
LIBRARIES := $(filter-out $(MISSING),$(REQUIRED)) \
	$(foreach library,$(OPTIONAL),$(call found,$(library)))
DYGRAPHS ?= $(if $(filter dygraphs,$(WITHOUT)),,$(wildcard /usr/share/javascript/dygraphs))
FEATURES := $(shell echo $(filter-out $(REQUIRED),$(LIBRARIES)) $(if $(DYGRAPHS),dygraphs) | tr a-z A-Z)

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
OUR_CPPFLAGS := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFTALLY_VERSION='"$(VERSION)"' \
	$(FEATURES:%=-DHAVE_%) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(filter-out libiberty,$(LIBRARIES)) 2>/dev/null))
# No fused multiply-add: the gate's statistics must round alike on every host.
OUR_CFLAGS := -std=gnu11 -pthread -ffp-contract=off $(WARNINGS) $(SANITIZERS)
OUR_LIBS := $(shell $(PKG_CONFIG) --libs $(filter-out libiberty,$(LIBRARIES)) 2>/dev/null) \
	$(if $(filter libiberty,$(LIBRARIES)),-liberty) -lm
COMPILE = $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(OUR_CFLAGS) $(CFLAGS)
LINK = $(CC) $(OUR_CFLAGS) $(CFLAGS) $(LDFLAGS)

MAIN := analyzer/cli/main.c
SOURCES := $(filter-out $(MAIN),$(sort $(shell find util formats analyzer -name '*.c')))
LIBRARY := $(BUILD)/libftally.a
# No table's loop over events is in these, so a static build makes them small and not fast.
COLD_FOLDERS := $(addsuffix /%,analyzer/cli analyzer/declare analyzer/diff analyzer/gate analyzer/report \
	formats/export formats/input/programs formats/input/tracefs formats/output/page formats/power formats/sheet)
# tests/unit/NAME.c is a cmocka suite; tests/helpers/NAME.c is a program that the tests run.
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c tests/helpers/*.c))
C_FILES = $(sort $(shell find util formats analyzer tools tests -name '*.[ch]'))
SCRIPTS = .ci/run $(sort $(shell find formats tools tests -name '*.sh' -o -name '*.bash'))
PYTHON_FILES = $(sort $(shell find tools tests -name '*.py'))
JAVASCRIPT_FILES = $(sort $(shell find analyzer formats tools tests -name '*.js'))
# Debian's ESLint keeps its modules where only Debian's own Node.js looks for them unasked.
ESLINT ?= NODE_PATH=/usr/share/nodejs eslint
LINTERS := lint-format lint-shell lint-python lint-javascript lint-c

.PHONY: all test test-bare demo lint $(LINTERS) format clean always
.SECONDARY:
.DELETE_ON_ERROR:
all: $(BUILD)/ftally

# Changes when the flags or the list of sources do, so that nothing stale is linked.
$(BUILD)/settings: export SETTINGS = $(COMPILE) $(COLD_CFLAGS) $(LDFLAGS) $(OUR_LIBS) $(LDLIBS)
$(BUILD)/sources: export SETTINGS = $(SOURCES)
$(BUILD)/settings $(BUILD)/sources: always
	$(if $(strip $(MISSING)),$(error pkg-config does not find $(strip $(MISSING)): run 'make deps'))
	@mkdir -p $(@D)
	@printf '%s\n' "$$SETTINGS" | cmp -s - $@ || printf '%s\n' "$$SETTINGS" >$@

$(BUILD)/%.o: %.c $(BUILD)/settings
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(Q)$(COMPILE) $(EXTRA_CPPFLAGS) $(if $(filter $(COLD_FOLDERS),$<),$(COLD_CFLAGS)) -MMD -MP -c -o $@ $<

$(LIBRARY): $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/sources
	$(SAY) AR $@
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/ftally: $(BUILD)/$(MAIN:.c=.o) $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ $(OUR_LIBS) $(LDLIBS)

$(TEST_PROGRAMS): %: %.o $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ $(OUR_LIBS) $(LDLIBS) -lcmocka

test: all $(TEST_PROGRAMS)
	$(Q)FTALLY_BUILD=$(abspath $(BUILD)) FTALLY_SANITIZE=$(SANITIZE) $(PYTHON) tests/run.py $(TESTS)

# A test may skip only for a library that was left out on purpose.
export FTALLY_WITHOUT = $(WITHOUT)

# These are the suites that an optional library makes a difference to.
BARE_TESTS := tables.test_field_recipes \
	cli.test_build input.test_ctf input.test_guest input.test_reader input.test_symfs \
	input.test_perfetto_samples input.test_tracefs input.test_wrappers output.test_export.Text report tools.test_install
test-bare:
	$(Q)$(MAKE) test BUILD=$(BUILD)/bare TESTS='$(BARE_TESTS)' WITHOUT='$(OPTIONAL) dygraphs libtracefs'

demo: all
	@tools/demo.sh $(BUILD)

format:
	$(Q)clang-format -i $(C_FILES)

lint: $(LINTERS)

lint-format:
	$(Q)clang-format --dry-run -Werror $(C_FILES)

lint-shell:
	$(Q)shellcheck $(SCRIPTS)

# mypy takes all but the tests themselves. Those of page_checks.py run once in each browser.
TEST_SUITES = $(wildcard tests/*/test_*.py) tests/browser/page_checks.py

lint-python:
	$(Q)flake8 $(PYTHON_FILES)
	$(Q)mypy --cache-dir $(BUILD)/mypy $(filter tools/%,$(PYTHON_FILES))
	$(Q)mypy --cache-dir $(BUILD)/mypy --explicit-package-bases \
		$(filter-out tools/% $(TEST_SUITES),$(PYTHON_FILES))

# The page's scripts share one scope, so undefined and unused names show only once they are joined.
lint-javascript:
	$(Q)$(ESLINT) --rule 'no-undef: off' --rule 'no-unused-vars: [error, {vars: local}]' $(JAVASCRIPT_FILES)
	$(Q)cat $(PAGE_SCRIPTS) | $(ESLINT) --stdin --stdin-filename joined-page-scripts.js

# The static analyser gives up on a function after this many steps. Its own default is 225000, with
# which it takes longer than all other checks together.
ANALYZER_STEPS ?= 20000

lint-c:

	$(Q)printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -n 1 \
		sh -c 'clang-tidy --quiet "$$@" -- $$0' "$(subst ",\",$(subst ',,$(OUR_CPPFLAGS))) -std=gnu11 \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)"

clean:
	$(Q)rm -rf $(BUILD)

# Each part with goals or rules of its own keeps them beside its sources.
include $(sort $(shell find analyzer formats tools -name '*.mk'))
-include $(shell find $(wildcard $(addprefix $(BUILD)/,util formats analyzer tools tests)) /dev/null -name '*.d')

endif

# Static builds for boards, and the tests that run them under QEMU.
#
# `make static CROSS_COMPILE=aarch64-linux-gnu-` builds into $(BUILD)/static/arm64. The libraries
# come from SYSROOT, which for Debian's cross compilers is fetched if it is not given.
DEBIAN_TOOLCHAINS := arm64:aarch64-linux-gnu armhf:arm-linux-gnueabihf armel:arm-linux-gnueabi \
	s390x:s390x-linux-gnu amd64:x86_64-linux-gnu i386:i686-linux-gnu \
	ppc64el:powerpc64le-linux-gnu mipsel:mipsel-linux-gnu
toolchain_of = $(patsubst $1:%,%,$(filter $1:%,$(DEBIAN_TOOLCHAINS)))
architecture_of = $(patsubst %:$1,%,$(filter %:$1,$(DEBIAN_TOOLCHAINS)))

# The optional libraries, which a build for a board does without.
STATIC_WITHOUT := babeltrace2 libarchive libelf libiberty libisal libseccomp libtracecmd xlsxwriter dygraphs

.PHONY: static test-cross test-device
ifneq ($(filter static,$(MAKECMDGOALS)),)
TRIPLET := $(shell $(CC) -dumpmachine 2>/dev/null)
$(if $(TRIPLET),,$(error there is no $(CC): install the cross compiler, or mend CROSS_COMPILE))
DEBIAN_ARCHITECTURE := $(call architecture_of,$(TRIPLET))
STATIC := $(BUILD)/static/$(or $(DEBIAN_ARCHITECTURE),$(TRIPLET))

ifneq ($(CROSS_COMPILE),)
SYSROOT ?= $(if $(DEBIAN_ARCHITECTURE),$(BUILD)/sysroot/$(DEBIAN_ARCHITECTURE), \
	$(error no libraries are known for $(TRIPLET): set SYSROOT to a folder that has them))
endif
ifneq ($(SYSROOT),)
ROOT := $(abspath $(SYSROOT))
ROOT_LIBRARIES := $(ROOT)/usr/lib/$(shell $(CC) -print-multiarch)
STATIC_PKG_CONFIG := env PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(ROOT) \
	PKG_CONFIG_LIBDIR=$(ROOT_LIBRARIES)/pkgconfig:$(ROOT)/usr/lib/pkgconfig:$(ROOT)/usr/share/pkgconfig
STATIC_CFLAGS := --sysroot=$(ROOT)
# With -B the start-up files come from the same C library as the rest.
STATIC_LDFLAGS := -B$(ROOT_LIBRARIES) -L$(ROOT_LIBRARIES)
endif

# libtraceevent calls dlopen() only for plugins, of which we load none, and glibc warns about it.
NO_DLOPEN := -Wl,--wrap=dlopen,--undefined=abort,--defsym=__wrap_dlopen=abort

# Nothing unwinds the stack of a stripped C program, so it needs no tables for that.
NO_UNWINDING := -fno-asynchronous-unwind-tables -fno-unwind-tables

static: | $(SYSROOT)
	$(Q)$(MAKE) all BUILD=$(STATIC) SANITIZE= WITHOUT="$(STATIC_WITHOUT)" \
		PKG_CONFIG="$(STATIC_PKG_CONFIG) $(PKG_CONFIG) --static" \
		CFLAGS="$(CFLAGS) -g0 -fno-pie -ffunction-sections -fdata-sections $(NO_UNWINDING) $(STATIC_CFLAGS)" \
		COLD_CFLAGS=-Os LDFLAGS="$(LDFLAGS) -static -s -Wl,--gc-sections $(NO_DLOPEN) $(STATIC_LDFLAGS)"
	@wc -c $(STATIC)/ftally* | sed '/ total$$/d'
endif

$(BUILD)/sysroot/%:
	$(Q)tools/sysroot.sh $* $@ libc6-dev libtraceevent-dev libtracefs-dev libzstd-dev zlib1g-dev

static-for-%: always
	$(Q)$(MAKE) static CROSS_COMPILE=$(call toolchain_of,$*)-

RUN_TESTS = FTALLY_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py

test-cross: all static-for-armhf static-for-s390x
	$(Q)$(RUN_TESTS) device.test_cross.Armhf device.test_cross.S390x

# The two boards differ in word size, in kernel (6.12 and 6.1) and in shell (BusyBox's and dash).
BOARDS ?= arm64 armhf
$(BUILD)/kernel/arm64:
	$(Q)tools/sysroot.sh arm64 $@ busybox-static linux-image-6.12-arm64
$(BUILD)/kernel/armhf:
	$(Q)tools/sysroot.sh armhf $@ busybox-static dash linux-image-armmp

define BUILD_FOR_GUEST
$(SAY) CC $<
@mkdir -p $(@D)
$(Q)$(call toolchain_of,$*)-gcc -D_GNU_SOURCE -O2 $(WARNINGS) -static -pthread -o $@ $<
endef
$(BUILD)/guest/%/workload: tests/device/workload.c
	$(BUILD_FOR_GUEST)
$(BUILD)/guest/%/unlinks: tests/device/unlinks.c
	$(BUILD_FOR_GUEST)

$(BUILD)/guest/%/rare_stall: tests/device/rare_stall.c
	$(BUILD_FOR_GUEST)

run-guest-%: static-for-% $(BUILD)/kernel/% $(BUILD)/guest/%/workload $(BUILD)/guest/%/unlinks
	$(Q)tools/device/boot.sh $* $(BUILD)/kernel/$* $(BUILD)/guest/$*/out tests/device/scene.sh \
		$(BUILD)/static/$*/ftally $(BUILD)/static/$*/ftally-record tools/capture.sh \
		$(BUILD)/guest/$*/workload $(BUILD)/guest/$*/unlinks tests/device/cases.sh

run-flight-%: static-for-% $(BUILD)/kernel/% $(BUILD)/guest/%/rare_stall
	$(Q)tools/device/boot.sh $* $(BUILD)/kernel/$* $(BUILD)/guest/$*/flight tests/device/flight.sh \
		$(BUILD)/static/$*/ftally-record $(BUILD)/guest/$*/rare_stall tests/device/cases.sh

# The guest's clock skips its idle time, so its ten minutes take fewer of ours.
.PHONY: run-soak
run-soak: static-for-arm64 $(BUILD)/kernel/arm64 $(BUILD)/guest/arm64/rare_stall
	$(Q)COUNT_INSTRUCTIONS=1 tools/device/boot.sh arm64 $(BUILD)/kernel/arm64 \
		$(BUILD)/guest/arm64/soak tests/device/soak.sh $(BUILD)/static/arm64/ftally-record \
		$(BUILD)/guest/arm64/rare_stall

# A 32-bit board writes a table of many rows in little memory.
$(BUILD)/guest/million.dat: tools/bench/tiling.py tests/fixtures/arm64/mixed.dat
	@mkdir -p $(@D)
	$(Q)$(PYTHON) $^ 1000000 $@
.PHONY: run-memory-cap
run-memory-cap: static-for-armhf $(BUILD)/kernel/armhf $(BUILD)/guest/million.dat
	$(Q)tools/device/boot.sh armhf $(BUILD)/kernel/armhf $(BUILD)/guest/armhf/memory-cap \
		tests/device/memory_cap.sh $(BUILD)/static/armhf/ftally $(BUILD)/guest/million.dat

# Prints what each --for costs, which docs/reference/recording.md gives.
$(BUILD)/guest/%/cost_load: tools/device/cost_load.c
	$(BUILD_FOR_GUEST)
.PHONY: recording-cost
recording-cost: static-for-arm64 $(BUILD)/kernel/arm64 $(BUILD)/guest/arm64/cost_load
	$(Q)COUNT_INSTRUCTIONS=1 tools/device/boot.sh arm64 $(BUILD)/kernel/arm64 \
		$(BUILD)/guest/arm64/cost tools/device/cost.sh $(BUILD)/static/arm64/ftally-record \
		tools/capture.sh $(BUILD)/guest/arm64/cost_load
	@cat $(BUILD)/guest/arm64/cost/table

.PHONY: deps-device
deps-device:
	@tools/deps.sh build ci-device emulator

test-device: all $(BUILD)/tests/helpers/stored_facts $(BOARDS:%=run-guest-%) \
		$(BOARDS:%=run-flight-%) run-soak run-memory-cap
	$(Q)$(RUN_TESTS) $(foreach board,$(BOARDS),device.test_guest.Record_$(board) \
		device.test_guest.Capture_$(board) device.test_flight.Flight_$(board)) \
		device.test_flight.Soak device.test_memory_cap.MemoryCap

# ftally-record is built where libtracefs is found; WITHOUT=libtracefs leaves it out.
LIBTRACEFS_MIN := 1.6
RECORDER :=
ifneq ($(call found,libtracefs),)
ifeq ($(shell $(PKG_CONFIG) --atleast-version=$(LIBTRACEFS_MIN) libtracefs && echo yes),yes)
RECORDER := $(BUILD)/ftally-record
else
$(warning ftally-record is left out: it needs libtracefs $(LIBTRACEFS_MIN), and this is \
	$(shell $(PKG_CONFIG) --modversion libtracefs))
endif
endif
RECORDER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/record/*.c))

ifneq ($(RECORDER),)
all: $(RECORDER)
# Not only for its own objects: `make lint` uses the same flags for every file.
OUR_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracefs))

$(RECORDER): $(RECORDER_OBJECTS) $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ -Wl,--as-needed $(shell $(PKG_CONFIG) --libs libtracefs) $(OUR_LIBS) $(LDLIBS)
endif

# ftally-record is built where libtracefs is found; WITHOUT=libtracefs leaves it out.
RECORDER := $(if $(call found,libtracefs),$(BUILD)/ftally-record)
RECORDER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/record/*.c))

ifneq ($(RECORDER),)
all: $(RECORDER)
# Not only for its own objects: `make lint` uses the same flags for every file.
OUR_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracefs))

$(RECORDER): $(RECORDER_OBJECTS) $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ -Wl,--as-needed $(shell $(PKG_CONFIG) --libs libtracefs) $(OUR_LIBS) $(LDLIBS)
endif

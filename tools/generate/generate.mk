# capture.sh runs on boards that have no ftally, so it holds a copy of the tables' event lists.
# `make generate` rewrites that copy, and a test fails while it is out of date.
.PHONY: generate
CAPTURE_EVENTS := $(BUILD)/tools/generate/capture_events

$(CAPTURE_EVENTS): %: %.o $(BUILD)/tools/record/table_events.o $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ $(OUR_LIBS) $(LDLIBS)

generate: $(CAPTURE_EVENTS)
	$(Q)$(CAPTURE_EVENTS) >$(BUILD)/capture-events.sh
	$(Q)sed -i -e '/^# Begin of what .make generate. writes/r $(BUILD)/capture-events.sh' \
		-e '/^# Begin of what .make generate. writes/,/^# End of what/{/^# \(Begin\|End\) of/!d}' tools/capture.sh

test: $(CAPTURE_EVENTS)

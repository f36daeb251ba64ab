# capture.sh runs on boards that have no ftally, so it holds a copy of the tables' event lists. The
# manual lists their keys, values and metrics. `make generate` rewrites both from the declarations,
# and a test fails while either is out of date.
.PHONY: generate
CAPTURE_EVENTS := $(BUILD)/tools/generate/capture_events

$(CAPTURE_EVENTS): %: %.o $(BUILD)/tools/record/table_events.o $(LIBRARY)
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ $(OUR_LIBS) $(LDLIBS)

generate: $(CAPTURE_EVENTS) $(BUILD)/ftally
	$(Q)$(PYTHON) tools/generate/manual.py $(BUILD)/ftally docs/reference/*.md
	$(Q)$(CAPTURE_EVENTS) >$(BUILD)/capture-events.sh
	$(Q)sed -i -e '/^# Begin of what .make generate. writes/r $(BUILD)/capture-events.sh' \
		-e '/^# Begin of what .make generate. writes/,/^# End of what/{/^# \(Begin\|End\) of/!d}' tools/capture.sh

test: $(CAPTURE_EVENTS)

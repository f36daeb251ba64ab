# The page's style sheet and scripts, and dygraphs with its licence, are built into the program.
PAGE := formats/output/page
PAGE_SCRIPTS := $(addprefix $(PAGE)/,format.js data.js draw.js legend.js range_tables.js lane.js \
	chain.js toolbar.js timeline.js)
DYGRAPHS_LICENCE ?= $(firstword $(wildcard $(DYGRAPHS)/LICENSE.txt $(DYGRAPHS)/../LICENSE.txt) \
	/usr/share/doc/libjs-dygraphs/copyright)
DYGRAPHS_FILES := $(if $(DYGRAPHS),$(DYGRAPHS)/dygraph.min.js $(DYGRAPHS_LICENCE))

$(BUILD)/$(PAGE)/assets.c: $(PAGE)/embed.sh $(PAGE)/page.css $(PAGE_SCRIPTS) $(DYGRAPHS_FILES) \
		$(BUILD)/settings
	$(SAY) GEN $@
	@mkdir -p $(@D)
	$(Q)exec >$@ && echo '#include "$(PAGE)/assets.h"' && \
		$< page_style $(PAGE)/page.css && $< page_script $(PAGE_SCRIPTS) \
		$(if $(DYGRAPHS),&& $< dygraphs_script $(word 1,$(DYGRAPHS_FILES)) \
			&& $< dygraphs_licence $(word 2,$(DYGRAPHS_FILES)))

$(BUILD)/$(PAGE)/assets.o: $(BUILD)/$(PAGE)/assets.c
	$(SAY) CC $<
	$(Q)$(COMPILE) -c -o $@ $<

$(LIBRARY): $(BUILD)/$(PAGE)/assets.o

.PHONY: test-page
test-page: all
	$(Q)FTALLY_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py browser

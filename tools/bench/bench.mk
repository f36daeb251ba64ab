# make bench [EVENTS=10000000] [RUNS=5] [ROWS="targets growth ..."] [AGAINST=another/ftally]
# ROWS=--help lists the rows.
BENCH_PROGRAMS := $(addprefix $(BUILD)/tools/bench/,measure inflate_only \
	$(if $(filter libtracecmd,$(LIBRARIES)),tracecmd_loop))

$(BENCH_PROGRAMS): %: %.o
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ $(OUR_LIBS) $(LDLIBS)

.PHONY: bench
bench: all $(BENCH_PROGRAMS)
	$(Q)PYTHONPATH=tests:tests/lib $(PYTHON) tools/bench/bench.py --build $(BUILD) \
		$(EVENTS:%=--events %) $(RUNS:%=--runs %) $(AGAINST:%=--against %) $(ROWS)

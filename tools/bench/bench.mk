# make bench [EVENTS=20000000] [RUNS=5] [ROWS="zstd v6 ..."]; `tools/bench/bench.py --help` lists the rows.
BENCH_PROGRAMS := $(addprefix $(BUILD)/tools/bench/,measure inflate_only \
	$(if $(filter libtracecmd,$(LIBRARIES)),tracecmd_loop))

$(BENCH_PROGRAMS): %: %.o
	$(SAY) LD $@
	$(Q)$(LINK) -o $@ $^ $(OUR_LIBS) $(LDLIBS)

.PHONY: bench
bench: all $(BENCH_PROGRAMS)
	$(Q)PYTHONPATH=tests $(PYTHON) tools/bench/bench.py --build $(BUILD) \
		$(EVENTS:%=--events %) $(RUNS:%=--runs %) $(ROWS)
